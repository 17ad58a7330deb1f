"""Makes the imports of a short command cheaper: they are most of its time."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import Any

# scikit-learn imports them at its start, for functions that a prediction seldom calls.
_SELDOM_USED = ("scipy.stats", "scipy.special")


@contextmanager
def quick_imports() -> Iterator[None]:
    """Keep the collector from going over the modules that the block imports, and put off what is seldom used."""
    stand_ins = [_Deferred(name) for name in _SELDOM_USED]
    for stand_in in stand_ins:
        sys.modules.setdefault(stand_in.__name__, stand_in)
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
        for stand_in in stand_ins:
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
