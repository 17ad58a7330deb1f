"""A stored study as a study file again."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from paratope.records import DataRecord, SearchRecord, StudyRecord
from paratope.workspace import Workspace


@dataclass(frozen=True)
class Restatement:
    """Writes study files whose paths are relative to `folder`."""

    workspace: Workspace
    record: StudyRecord
    folder: Path
    copies: Mapping[str, Path] = field(default_factory=dict)
    """By the workspace's file, a copy to use in place of the user's own."""

    def whole(self, searches: list[SearchRecord]) -> dict[str, Any]:
        present = sorted((s for s in searches if not s.retired and not s.is_ensemble), key=self.record.position)
        names = dict.fromkeys(search.algorithm for search in present)
        algorithms = {name: self.record.pinned.get(name, {}) | self.record.written[name] for name in names}
        written = {
            "name": self.record.name,
            "datasets": [self.dataset(name) for name in dict.fromkeys(search.dataset for search in present)],
            "algorithms": None if self.record.is_open_ended else algorithms,
            **self.settings(list(algorithms)),
            "start_from": self.record.spec.get("start_from"),
        }
        return without_gaps(written)

    def settings(self, algorithms: list[str]) -> dict[str, Any]:
        spec = self.record.spec
        sections = {key: without_gaps(spec[key]) for key in ("search", "validation", "test", "cluster")}
        own_code = any("." in self.record.written[name].get("class", name) for name in algorithms)
        own_code |= any("." in objective for objective in self.record.objectives)
        python_path = [self._relative(Path(path)) for path in spec["python_path"]] if own_code else None
        others = {"decision": spec["decision"], "ensemble": spec["ensemble"], "python_path": python_path}
        return {"task": self.record.task} | sections | others

    def dataset(self, name: str) -> dict[str, Any]:
        data = self.record.datasets[name]
        is_users = data.source is not None and data.file not in self.copies
        options = data.options if is_users else {"missing": data.reading.get("missing") or None}
        section: dict[str, Any] = {
            "source": self._find(data.file, data.source),
            "name": name,
            "fingerprint": data.fingerprint,
        }
        section |= options | {"target": data.target} | self._roles(data)
        return without_gaps(section | {"held_out": data.held_out})

    def _roles(self, data: DataRecord) -> dict[str, Any]:
        test = self._find(data.test_file, data.test_source) if data.test_file else None
        return {"positive": data.positive, "normal": data.normal, "weight": data.weight, "test": test}

    def _find(self, file: str, source: str | None) -> str:
        if file in self.copies:
            return self._relative(self.copies[file])
        return self._relative(Path(source) if source else self.workspace.datasets / file)

    def _relative(self, path: Path) -> str:
        return Path(os.path.relpath(path.resolve(), self.folder.resolve())).as_posix()


def without_gaps(section: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in section.items() if value is not None and value != {}}
