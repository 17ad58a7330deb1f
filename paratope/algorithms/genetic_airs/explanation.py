"""The detectors behind predictions."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from paratope.algorithms.genetic_airs.boxes.rules import Rules, blocks
from paratope.algorithms.genetic_airs.repertoire import Reaction
from paratope.algorithms.shared.rows import places_within

_NO_RULE = -1


class Lines(NamedTuple):
    """A detector's vote on a row, for each line of an explanation."""

    rows: NDArray[np.int64]
    detectors: NDArray[np.int64]
    votes: NDArray[np.float64]
    is_box: NDArray[np.bool_]

    def part(self, chosen: NDArray[np.int64] | NDArray[np.bool_]) -> "Lines":
        return Lines(self.rows[chosen], self.detectors[chosen], self.votes[chosen], self.is_box[chosen])


def strongest_spheres(reactions: Iterable[Reaction], n: int) -> Lines:
    return _strongest((reaction.votes for reaction in reactions), n, is_box=False)


def backing_spheres(
    votes: Iterable[NDArray[np.floating]],
    classes: NDArray[np.int64],
    winners: NDArray[np.int64],
    n_classes: int,
    n: int,
) -> Lines:
    """`votes` come in batches of rows. A vote for another class than the row's winner is spread over the losers."""

    def backing() -> Iterable[NDArray[np.floating]]:
        start = 0
        for batch in votes:
            own = winners[start : start + len(batch), None] == classes
            yield np.where(own, batch, -batch / max(n_classes - 1, 1))
            start += len(batch)

    return _strongest(backing(), n, is_box=False)


def backing_boxes(rules: Rules, values: NDArray[np.float64], winners: NDArray[np.int64], n: int) -> Lines:
    """Of the rules that a row meets: the vote for its winner, less the mean of those for the losers."""
    n_classes = len(rules.biases)
    leads = rules.votes.T * n_classes / max(n_classes - 1, 1)  # A rule's votes add up to 0.
    backing = (
        np.where(rules.matches(block).T, leads[own], -np.inf)
        for block, own in zip(blocks(values), blocks(winners), strict=True)
    )
    lines = _strongest(backing, n, is_box=True)
    return lines.part(np.isfinite(lines.votes))


def in_turn(spheres: Lines, boxes: Lines, n_rows: int, n: int) -> Lines:
    """Up to `n` lines for each row, from each shape in turn: a shape's votes may be slight, but many."""
    bare = np.setdiff1d(np.arange(n_rows), np.union1d(spheres.rows, boxes.rows))
    no_rule = Lines(bare, np.full(len(bare), _NO_RULE), np.zeros(len(bare)), np.ones(len(bare), bool))
    lines = Lines._make(map(np.concatenate, zip(spheres, boxes, no_rule, strict=True)))
    turns = places_within(2 * lines.rows + lines.is_box)
    lines = lines.part(np.lexsort((-lines.votes, turns, lines.votes <= 0, lines.rows)))
    lines = lines.part(places_within(lines.rows) < n)
    return lines.part(np.lexsort((-lines.votes, lines.rows)))


def table(lines: Lines, predictions: NDArray[Any], spheres: pd.DataFrame, rules: pd.DataFrame) -> pd.DataFrame:
    """From the lines of `detector_table()` and `rule_table()`."""
    shown = spheres.reindex(np.where(lines.is_box, -1, lines.detectors)).reset_index(drop=True)
    met = rules.reindex(np.where(lines.is_box, lines.detectors, -1)).reset_index(drop=True)
    labels = predictions[lines.rows]
    is_rule = lines.is_box & (lines.detectors != _NO_RULE)
    labels[is_rule] = rules["label"].to_numpy()[lines.detectors[is_rule]]
    labels[~lines.is_box] = spheres.iloc[:, -1].to_numpy()[lines.detectors[~lines.is_box]]
    more = {
        "label": labels,
        "shape": np.where(lines.is_box, "box", "sphere"),
        "rule": met["rule"].mask(lines.detectors == _NO_RULE, "no rule applies"),
        "vote": lines.votes,
    }
    shown = shown.iloc[:, : -1 if len(spheres) else 0]
    for name, column in more.items():
        while name in shown:
            name += "_"
        shown = shown.assign(**{name: column})
    return shown


def _strongest(batches: Iterable[NDArray[np.floating]], n: int, is_box: bool) -> Lines:
    """Each row's `n` largest votes. A batch has a row for each row, and a column for each detector."""
    rows, detectors, votes, start = [np.empty(0, np.int64)], [np.empty(0, np.int64)], [np.empty(0)], 0
    for batch in batches:
        chosen = np.argsort(-batch, axis=1, kind="stable")[:, :n]
        rows.append(np.repeat(start + np.arange(len(batch)), chosen.shape[1]))
        detectors.append(chosen.ravel())
        votes.append(np.take_along_axis(batch, chosen, axis=1).ravel().astype(np.float64))
        start += len(batch)
    all_rows = np.concatenate(rows)
    return Lines(all_rows, np.concatenate(detectors), np.concatenate(votes), np.full(len(all_rows), is_box))
