"""A stored study, as Python sees it."""

import os
import sys
from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from paratope.errors import InputError
from paratope.pipelines.results.status import summary_of
from paratope.pipelines.results.summary import Row, matching
from paratope.pipelines.spec.migration import open_study
from paratope.records import SearchRecord
from paratope.tracking.mirror import register_winner
from paratope.workspace import DEFAULT_WORKSPACE, Workspace

if TYPE_CHECKING:
    import pandas as pd

    from paratope.pipelines.results.findings import Findings


class Summary(list[Row]):
    """A list that a notebook shows as a table."""

    def _repr_html_(self) -> str:
        from paratope.pipelines.results.tables import to_html

        return to_html(self)


class StudyResult:
    """The study `name` in `workspace`, as it stands whenever it is asked.

    `objects` has, by algorithm, the classes and estimators that `paratope.run` was given.
    """

    def __init__(
        self,
        name: str,
        workspace: str | os.PathLike[str] = DEFAULT_WORKSPACE,
        *,
        objects: Mapping[str, Any] | None = None,
    ) -> None:
        self.name = name
        self.workspace = Workspace(Path(workspace).absolute())
        self._folder = self.workspace.existing_study(name)
        self._objects = objects or {}

    def __repr__(self) -> str:
        return f"StudyResult({self.name!r}, {str(self.workspace.root)!r})"

    def _repr_html_(self) -> str:
        return self.summary._repr_html_()

    @property
    def summary(self) -> Summary:
        """For each data set, each algorithm's winner and then the ensemble: its parameters and scores."""
        with open_study(self.workspace, self.name) as store, store.snapshot():
            return Summary(summary_of(store))

    @property
    def trials(self) -> "pd.DataFrame":
        """A row for each trial, with `params.NAME` and `metrics.NAME` columns."""
        return self._trials(retired=False)

    @property
    def retired_trials(self) -> "pd.DataFrame":
        """Likewise for trials that were made by earlier code, or that the study no longer names."""
        return self._trials(retired=True)

    def best_estimator(self, dataset: str | None = None, algorithm: str | None = None) -> Any:
        """The recommended model, or an algorithm's winner, refitted on all rows. It is a scikit-learn estimator."""
        from paratope.pipelines.model import Model, as_estimator

        models = self._models(dataset, algorithm)
        if len(models) > 1:
            raise InputError(f"Name one of the study's data sets: {', '.join(search.dataset for search in models)}.")
        (files,) = models.values()
        return as_estimator(Model.from_files(files))

    def export(
        self,
        folder: str | os.PathLike[str],
        *,
        dataset: str | None = None,
        algorithm: str | None = None,
        trial: int | None = None,
        with_data: bool = False,
        optuna: bool = True,
        figures: bool = True,
    ) -> Path:
        """Write the tables, and each winner's best.yaml and model. `trial` adds those of that trial too."""
        from paratope.pipelines.results.export import ExportOptions, export_study

        options = ExportOptions(
            dataset=dataset, algorithm=algorithm, trial=trial, with_data=with_data, optuna=optuna, figures=figures
        )
        with self._findings() as findings:
            notes = export_study(findings, Path(folder), options)
        for note in dict.fromkeys(notes):
            print(note, file=sys.stderr)
        return Path(folder)

    def report(self, path: str | os.PathLike[str] | None = None) -> Path:
        """Write the HTML report: to the study's folder, from where it is mirrored to MLflow, and to `path`."""
        from paratope.datasets.writing import atomically
        from paratope.pipelines.results.report import render_report

        with self._findings() as findings:
            page = render_report(findings)
        own = self._folder / "report.html"
        for target in (own, Path(path)) if path else (own,):
            with atomically(target) as draft:
                draft.write_text(page, encoding="utf-8")
        return Path(path or own)

    def register(
        self, name: str, tracking_uri: str | None = None, *, dataset: str | None = None, algorithm: str | None = None
    ) -> list[str]:
        """Put the recommended model in MLflow's registry. With several data sets, each one's is added to `name`."""
        searches = list(self._models(dataset, algorithm))
        names = [f"{name}-{search.dataset}" for search in searches] if searches[1:] else [name]
        return [
            register_winner(self.workspace, self.name, search, model_name, tracking_uri)
            for search, model_name in zip(searches, names, strict=True)
        ]

    def _models(self, dataset: str | None, algorithm: str | None) -> dict[SearchRecord, dict[str, bytes]]:
        """On each data set or on that one, the files of the algorithm's model, or else of the recommended."""
        with open_study(self.workspace, self.name) as store, store.snapshot():
            mains = [s for s in store.standings() if s.search.outer_fold is None and not s.search.retired]
            models = {s.search: (s.winner, store.model_files(s.winner)) for s in mains if s.winner}
        if not models or any(standing.best and not standing.winner for standing in mains):
            with self._findings() as findings:
                models = {entry.search: (entry.winner, entry.model_files) for entry in findings.entries}
        searches = [s for s in matching(list(models), dataset, algorithm) if algorithm or models[s][0].recommended]
        for search in searches:
            winner, files = models[search]
            if not files:
                reason = winner.problem or "Its task has none."
                raise InputError(f"{search.algorithm} on {search.dataset} has no model. {reason}")
        return {search: models[search][1] for search in searches}

    def _trials(self, retired: bool) -> "pd.DataFrame":
        from paratope.pipelines.results.trials import trial_table

        with open_study(self.workspace, self.name) as store, store.snapshot():
            return trial_table(store, retired)

    def _findings(self) -> AbstractContextManager["Findings"]:
        from paratope.pipelines.results.findings import open_findings

        return open_findings(self.workspace, self.name, self._objects)
