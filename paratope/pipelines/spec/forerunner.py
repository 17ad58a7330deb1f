"""Starting a study from the best points of another, whose search may have seen this one's test rows."""

from dataclasses import dataclass, replace

import numpy as np

from paratope.pipelines.spec.changes import row_hashes
from paratope.pipelines.spec.data import load_table
from paratope.pipelines.spec.study_file import parse_study
from paratope.pipelines.tasks.table import Table
from paratope.records import DataRecord, Params
from paratope.tracking.store import StudyStore
from paratope.workspace import Workspace

_POINTS = 3


@dataclass(frozen=True)
class Forerunner:
    workspace: Workspace
    store: StudyStore

    def points(self, dataset: str, algorithm: str) -> list[Params]:
        """The best of that algorithm, on the data set of that name or else on the first."""
        place = (self._namesake(dataset), algorithm, None, None)
        for search in self.store.searches():
            if (search.dataset, search.algorithm, search.outer_fold, search.retired) == place:
                best = self.store.best(search.id)
                return [trial.params for trial in (best, *self.store.leaders(search.id, _POINTS)) if trial]
        return []

    def marked(self, dataset: str, record: DataRecord, table: Table) -> DataRecord:
        """The record with a caveat, if its test rows may have helped to choose the points."""
        if record.test == "none":
            return record
        tested = np.unique(np.concatenate([table.splits[key].scored for key in table.test_ids()]))
        seen = self._seen(self._namesake(dataset), table)[tested].sum()
        if not seen:
            return record
        rows = f"up to {seen:,} of its {len(tested):,} test rows"
        caveat = (
            f"This score is tuned on {rows}, which helped to choose its first points in {self.store.study().name!r}."
        )
        return replace(record, caveat=caveat)

    def _seen(self, dataset: str, table: Table) -> np.ndarray:
        """For each row of the table, whether the other study's search had it, as far as can be told."""
        study = self.store.study()
        record = study.datasets[dataset]
        other = load_table(self.workspace, record, self.store.splits(dataset), parse_study(study.spec), study.task)
        shared = table.features.columns.intersection(other.features.columns)
        if shared.empty:
            return np.ones(len(table.truth), bool)
        ours, theirs = (row_hashes(side.features[shared]).to_numpy() for side in (table, other))
        if record.caveat or np.isin(theirs, ours).mean() < 0.5:  # they may be the same rows, recoded
            return np.ones(len(ours), bool)
        folds = [other.splits[key] for key in other.split_ids("validation", None)]
        searched = np.concatenate([rows for fold in folds for rows in (fold.train, fold.scored)])
        return np.isin(ours, theirs[np.unique(searched)])

    def _namesake(self, dataset: str) -> str:
        names = self.store.study().datasets
        return dataset if dataset in names else next(iter(names))
