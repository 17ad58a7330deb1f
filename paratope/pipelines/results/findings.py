"""What a stored study found, gathered for exports and reports."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from paratope.errors import InputError, StudyError
from paratope.pipelines.execution.concurrency import run_to_end, together
from paratope.pipelines.execution.executor import open_executor
from paratope.pipelines.file_system import refuse_network
from paratope.pipelines.results.comparison import Comparison, Entrants, compare
from paratope.pipelines.results.summary import Row, leaderboard, matching
from paratope.pipelines.search.evidence import folds_of
from paratope.pipelines.search.fits import Fits
from paratope.pipelines.selection.finalists import Selection
from paratope.pipelines.selection.verdict import count_look, store_finalists
from paratope.pipelines.spec.lineup import Objects
from paratope.pipelines.spec.migration import open_study
from paratope.pipelines.spec.plan import reopen_plan
from paratope.pipelines.spec.study_file import ClusterSection
from paratope.pipelines.tasks.predictions import Predictions
from paratope.records import Evidence, Finalist, SearchRecord, Winner
from paratope.tracking.store import StudyStore
from paratope.tracking.store_writer import StudyWriter, write_study
from paratope.workspace import Workspace


@dataclass(frozen=True)
class Entry:
    """An algorithm's winner on a data set, the data set's ensemble, or a trial picked by hand."""

    search: SearchRecord
    winner: Winner
    tested: Evidence
    searched: Evidence
    model_files: dict[str, bytes]


class Findings:
    """Winners that the driver has not chosen yet are chosen here, and stored if the study is not running."""

    def __init__(self, workspace: Workspace, store: StudyStore, objects: Objects) -> None:
        self.workspace, self.store = workspace, store
        self.plan = reopen_plan(workspace, store, objects)
        self._standings = {standing.search.id: standing for standing in store.standings()}
        self._looks = {dataset: store.looks(dataset) for dataset in self.plan.tables}
        if not any(self._standings[search.id].best for search in self.plan.searches if search.outer_fold is None):
            raise InputError(f"The study {self.plan.record.name!r} has no complete trial yet.")

    @cached_property
    def entries(self) -> list[Entry]:
        """In the study's order."""
        stored = [self.store.finalist(s.winner) for s in self._standings.values() if s.winner and not s.search.retired]
        decided = {self._standings[finalist.winner.search].search.dataset for finalist in stored}
        undecided = [dataset for dataset in self.plan.tables if dataset not in decided or self._lacks_winner(dataset)]
        fresh = self._computed(undecided, lambda selection, _: selection.finalists()) if undecided else {}
        with self._writer(needed=bool(fresh)) as writer:
            for dataset, finalists in fresh.items():
                if writer and not any(finalist.winner.problem for finalist in finalists):
                    store_finalists(writer, dataset, finalists)
                    self._looks[dataset] = writer.looks(dataset)
        latest = {f.winner.search: f for f in (*stored, *(f for own in fresh.values() for f in own))}
        return [self._entry(latest[search.id]) for search in self.plan.all_searches if search.id in latest]

    @cached_property
    def summary(self) -> list[Row]:
        winners = {entry.search.id: entry.winner for entry in self.entries}
        standings = [replace(standing, winner=winners.get(search)) for search, standing in self._standings.items()]
        return leaderboard(self.plan.record, standings, self._looks)

    @cached_property
    def comparison(self) -> Comparison:
        record = self.plan.record
        entrants = {dataset: self._entrants(dataset) for dataset in self.plan.tables}
        return compare(self.plan.task, record.score_name, record.objectives[record.score_name], entrants)

    def select(self, dataset: str | None, algorithm: str | None) -> list[Entry]:
        """The entries of that data set and algorithm; None stands for any."""
        wanted = matching([entry.search for entry in self.entries], dataset, algorithm)
        return [entry for entry in self.entries if entry.search in wanted]

    def by_hand(self, number: int, searches: list[SearchRecord]) -> list[Entry]:
        """The trial of that number, from each of the searches in which it did not fail. A pruned one is completed."""
        trials = {search: self.store.trial(search.id, number) for search in searches}
        complete = {
            search: trial for search, trial in trials.items() if trial and trial.state != "failed" and trial.metrics
        }
        if not complete:
            raise InputError(f"The study has no trial {number} with a result.")

        def refit(selection: Selection, dataset: str) -> Awaitable[list[Finalist]]:
            return together(selection.by_hand(s, trial) for s, trial in complete.items() if s.dataset == dataset)

        fresh = self._computed(list(dict.fromkeys(search.dataset for search in complete)), refit)
        with self._writer(needed=True) as writer:
            for dataset, finalists in fresh.items() if writer else ():
                count_look(writer, dataset, finalists)  # type: ignore[arg-type]
        return [self._entry(finalist) for finalists in fresh.values() for finalist in finalists]

    def folds(self, entry: Entry, part: Literal["search", "test"]) -> list[Predictions]:
        """Its predictions of rows that it was not trained on. Empty if it has no such part."""
        table = self.plan.tables[entry.search.dataset]
        evidence = entry.searched if part == "search" else entry.tested
        splits = table.split_ids("validation", None) if part == "search" else table.test_ids()
        return folds_of(evidence, table, splits) if evidence.predictions else []

    def predictions(self, entry: Entry) -> pd.DataFrame:
        table, frames = self.plan.tables[entry.search.dataset], []
        for part in ("search", "test"):
            for position, fold in enumerate(self.folds(entry, part)):
                columns = {"part": part, "fold": np.int64(position), "row": table.file_rows(fold.rows)}
                columns |= {"actual": table.classes[table.truth[fold.rows]]} if len(table.classes) else {}
                columns["prediction"] = self.plan.task.answer_names(table, fold.labels)
                if fold.probabilities is not None:
                    columns |= {f"probability.{c}": p for c, p in zip(table.classes, fold.probabilities.T, strict=True)}
                frames.append(pd.DataFrame(columns))
        return pd.concat(frames, ignore_index=True)

    def _lacks_winner(self, dataset: str) -> bool:
        standings = (self._standings[entry.id] for entry in self.plan.entries(dataset))
        return any(standing.best and not standing.winner for standing in standings)

    def _entry(self, finalist: Finalist) -> Entry:
        standing, searched = self._standings[finalist.winner.search], finalist.searched
        if searched is None:
            trial = self.store.trial(standing.search.id, finalist.winner.trial or 0)
            searched = self.store.evidence(trial, with_probabilities=True) if trial else None
        assert searched is not None
        return Entry(standing.search, finalist.winner, finalist.tested, searched, finalist.model_files)

    def _entrants(self, dataset: str) -> Entrants:
        is_tested, name = self.plan.record.datasets[dataset].test != "none", self.plan.record.score_name
        scores, folds, fold_scores = {}, {}, {}
        for entry in self.entries:
            score = entry.winner.test_score if is_tested else entry.winner.search_score
            if entry.search.dataset == dataset and score is not None:
                algorithm = entry.search.algorithm
                scores[algorithm] = score
                folds[algorithm] = self.folds(entry, "test" if is_tested else "search")
                fold_scores[algorithm] = (entry.tested if is_tested else entry.searched).fold_metrics.get(name, [])
        return Entrants(self.plan.tables[dataset], is_tested, scores, folds, fold_scores)

    def _computed(
        self, datasets: list[str], work: Callable[[Selection, str], Awaitable[list[Finalist]]]
    ) -> dict[str, list[Finalist]]:
        """On this machine, whatever the study's cluster was."""
        recipes = self.plan.recipes
        is_timed = self.plan.study.search.trial_timeout is not None

        async def compute() -> list[list[Finalist]]:
            await executor.start(recipes, lambda _: None)
            fits = Fits(self.plan, executor)
            return await together(work(Selection(self.store, fits, dataset), dataset) for dataset in datasets)

        with open_executor(ClusterSection(), recipes, address="local", is_timed=is_timed) as executor:
            return dict(zip(datasets, run_to_end(compute()), strict=True))

    @contextmanager
    def _writer(self, needed: bool) -> Iterator[StudyWriter | None]:
        """None if the study is running or read-only, or has gone on since it was read."""
        with ExitStack() as stack:
            writer = None
            if needed and not self.store.is_copy:
                with suppress(InputError, StudyError, OSError):
                    refuse_network(self.workspace.root)
                    writer = stack.enter_context(write_study(self.store.folder))
            is_same = writer is not None and _progress(writer) == _progress(self.store)
            yield writer if is_same else None


@contextmanager
def open_findings(workspace: Workspace, name: str, objects: Objects) -> Iterator[Findings]:
    with open_study(workspace, name) as store, store.snapshot():
        yield Findings(workspace, store, objects)


def _progress(store: StudyStore) -> list[tuple[SearchRecord, int]]:
    return [(standing.search, standing.finished) for standing in store.standings()]
