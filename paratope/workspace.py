"""Where things are kept."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from paratope.errors import InputError, suggestion

DEFAULT_WORKSPACE = Path("paratope-workspace")
STORE_FILE = "study.db"


def checked_name(name: str) -> str:
    """Refuse a name that could not be a folder's on every system."""
    name = unicodedata.normalize("NFC", name)  # macOS writes accents apart from their letters
    if not re.fullmatch(r"\w([\w .+-]{0,98}[\w+-])?", name):
        raise InputError(
            f"{name!r} cannot be a name: use up to 100 letters, digits, spaces and . _ + -, from a letter or digit."
        )
    return name


@dataclass(frozen=True)
class Workspace:
    root: Path

    @property
    def datasets(self) -> Path:
        return self.root / "datasets"

    def study(self, name: str) -> Path:
        return self.root / "studies" / checked_name(name)

    def study_names(self) -> list[str]:
        return sorted(store.parent.name for store in self.root.glob(f"studies/*/{STORE_FILE}"))

    def existing_study(self, name: str) -> Path:
        if name not in (names := self.study_names()):
            raise InputError(f"{self.root} has no study {name!r}. {suggestion(name, names)}")
        return self.study(name)
