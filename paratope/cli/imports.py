"""Makes the imports of a short command cheaper: they are most of its time."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import Any

# scikit-learn imports it at its start, for functions that a prediction seldom calls.
_SELDOM_USED = "scipy.stats"


@contextmanager
def quick_imports() -> Iterator[None]:
    """Keep the collector from going over the modules that the block imports, and put off what is seldom used."""
    stand_in = _Deferred(_SELDOM_USED)
    sys.modules.setdefault(_SELDOM_USED, stand_in)
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
        stand_in.withdraw()


class _Deferred(ModuleType):
    """Stands in for a module, and imports it once something is asked of it."""

    def __getattr__(self, name: str) -> Any:
        if name == "__file__":  # `inspect` asks every module
            raise AttributeError(name)
        self.withdraw()
        return getattr(import_module(self.__name__), name)

    def withdraw(self) -> None:
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]
