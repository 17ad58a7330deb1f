"""A stored study, as Python sees it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from paratope.errors import InputError
from paratope.pipelines.results.status import leaderboard
from paratope.tracking.mirror import register_winner
from paratope.tracking.store import StudyStore
from paratope.workspace import DEFAULT_WORKSPACE, Workspace

if TYPE_CHECKING:
    import pandas as pd

    from paratope.pipelines.results.findings import Findings


class StudyResult:
    """The study `name` in `workspace`, as it stands whenever it is asked."""

    def __init__(self, name: str, workspace: str | os.PathLike[str] = DEFAULT_WORKSPACE) -> None:
        self.name = name
        self.workspace = Workspace(Path(workspace).absolute())
        self._folder = self.workspace.existing_study(name)

    def __repr__(self) -> str:
        return f"StudyResult({self.name!r}, {str(self.workspace.root)!r})"

    @property
    def summary(self) -> list[dict[str, Any]]:
        """For each data set and algorithm: the best parameters, the search score and the test score."""
        with StudyStore(self._folder) as store:
            return leaderboard(store.standings(), store.study().score_name)

    @property
    def trials(self) -> "pd.DataFrame":
        """A row for each trial, with `params.NAME` and `metrics.NAME` columns."""
        from paratope.pipelines.results.findings import trial_table

        with StudyStore(self._folder) as store:
            return trial_table(store)

    def export(self, folder: str | os.PathLike[str], *, trial: int | None = None, optuna: bool = True) -> Path:
        """Write the tables, and each winner's best.yaml and model. `trial` adds those of that trial too."""
        from paratope.pipelines.results.export import export_study

        with self._findings() as findings:
            export_study(findings, Path(folder), trial, optuna)
        return Path(folder)

    def report(self, path: str | os.PathLike[str] | None = None) -> Path:
        """Write the HTML report: to the study's folder, from where it is mirrored to MLflow, and to `path`."""
        from paratope.datasets.writing import atomically
        from paratope.pipelines.results.report import render_report

        with self._findings() as findings:
            page = render_report(findings)
        for target in (own := self._folder / "report.html", *([Path(path)] if path else [])):
            with atomically(target) as draft:
                draft.write_text(page, encoding="utf-8")
        return Path(path or own)

    def register(self, name: str, tracking_uri: str | None = None) -> list[str]:
        """Put the winner in MLflow's model registry; several get their data set and algorithm added to `name`."""
        with StudyStore(self._folder) as store:
            ended = [
                s for s in store.standings() if s.search.outer_fold is None and s.winner and store.model_files(s.winner)
            ]
        if not ended:
            raise InputError(f"The study {self.name!r} has no refitted winner to register yet.")
        names = [f"{name}-{s.search.dataset}-{s.search.algorithm}" for s in ended] if ended[1:] else [name]
        return [
            register_winner(self.workspace, self.name, s.search, n, tracking_uri)
            for s, n in zip(ended, names, strict=True)
        ]

    @contextmanager
    def _findings(self) -> Iterator["Findings"]:
        from paratope.pipelines.results.findings import Findings

        with StudyStore(self._folder) as store, store.snapshot():
            yield Findings(self.workspace, store)
