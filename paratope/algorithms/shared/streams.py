"""Random numbers for kernels: SplitMix64 (Steele, Lea and Flood, 2014), with its state in an array of one word.

A NumPy generator takes longer to pass into a kernel than a small generation takes to breed.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from paratope.algorithms.shared.compiled import OutVector

Stream = OutVector[np.uint64]

_STRIDE = np.uint64(0x9E3779B97F4A7C15)


def new_stream(rng: np.random.Generator) -> Stream:
    return rng.integers(2**64, size=1, dtype=np.uint64)


@njit
def random_word(stream: Stream) -> np.uint64:
    stream[0] += _STRIDE
    return _mix(stream[0])


@njit
def random_share(stream: Stream) -> float:
    """Uniform in [0, 1)."""
    return np.int64(random_word(stream) >> np.uint64(11)) * 2.0**-53


@njit
def random_below(stream: Stream, limit: int) -> int:
    return int(random_share(stream) * limit)


@njit
def fill_words(stream: Stream, words: NDArray[np.uint64]) -> None:
    """What `random_word` would give one by one. No word depends on the last, so the loop is vectorised."""
    state = stream[0]
    for i in range(len(words)):
        state += _STRIDE
        words[i] = _mix(state)
    stream[0] = state


@njit
def shuffle(stream: Stream, items: NDArray[np.int64]) -> None:
    for i in range(1, len(items)):
        j = random_below(stream, i + 1)
        items[i], items[j] = items[j], items[i]


@njit
def _mix(word: np.uint64) -> np.uint64:
    word = (word ^ word >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ word >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return word ^ word >> np.uint64(31)
