"""What a stored study found, gathered for exports and reports."""

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from paratope.errors import InputError, StudyError
from paratope.pipelines.execution.evaluation import evaluate, unpack_codes
from paratope.pipelines.results.status import leaderboard
from paratope.pipelines.search.scoring import Scorer
from paratope.pipelines.spec.plan import reopen_plan
from paratope.records import Evidence, SearchRecord, Standing, Trial, Winner
from paratope.tracking.pareto import pareto_front
from paratope.tracking.store import StudyStore
from paratope.workspace import Workspace


@dataclass(frozen=True)
class Finalist:
    """A trial with its test, refitted on all rows."""

    search: SearchRecord
    trial: Trial
    winner: Winner
    evidence: Evidence
    model_files: dict[str, bytes]


class Findings:
    def __init__(self, workspace: Workspace, store: StudyStore) -> None:
        self.workspace, self.store = workspace, store
        self.plan = reopen_plan(workspace, store)
        self._standings = store.standings()
        if not any(standing.best for standing in self._standings if standing.search.outer_fold is None):
            raise InputError(f"The study {self.plan.record.name!r} has no complete trial yet.")

    @cached_property
    def finalists(self) -> list[Finalist]:
        """The best trial of each data set and algorithm. That of a search which has not ended is refitted here."""
        return [self._finalist(s) for s in self._standings if s.search.outer_fold is None and s.best]

    @cached_property
    def summary(self) -> list[dict[str, Any]]:
        winners = {finalist.search: finalist.winner for finalist in self.finalists}
        standings = [dataclasses.replace(s, winner=winners.get(s.search)) for s in self._standings]
        return leaderboard(standings, self.plan.record.score_name)

    def chosen(self, number: int) -> list[Finalist]:
        """The trial of that number, from each search in which it is complete."""
        trials = ((s, self.store.trial(s.search.id, number)) for s in self._standings if s.search.outer_fold is None)
        complete = [dataclasses.replace(s, best=t) for s, t in trials if t and t.state == "complete"]
        if not complete:
            raise InputError(f"The study has no complete trial {number}.")
        return [self._refit(standing, is_winner=False) for standing in complete]

    def predictions(self, finalist: Finalist) -> pd.DataFrame:
        """Each row's answer from a model that was not trained on it: in the search's folds, and in the test."""
        table, task = self.plan.tables[finalist.search.dataset], self.plan.task
        parts = {
            "search": (table.split_ids("validation", None), self.store.evidence(finalist.trial)),
            "test": (table.test_ids(), finalist.evidence),
        }
        frames = []
        for part, (keys, evidence) in parts.items():
            if evidence and evidence.predictions:
                rows = np.concatenate(scored := [table.splits[key].scored for key in keys])
                columns = {"part": part, "fold": np.repeat(range(len(keys)), list(map(len, scored))), "row": rows}
                columns |= {"actual": table.classes[table.truth[rows]]} if len(table.classes) else {}
                predicted = task.answer_names(table, unpack_codes(evidence.predictions))
                frames.append(pd.DataFrame(columns | {"prediction": predicted}))
        return pd.concat(frames, ignore_index=True)

    def _finalist(self, standing: Standing) -> Finalist:
        if (winner := standing.winner) is None:
            return self._refit(standing, is_winner=True)
        assert standing.best is not None
        return Finalist(
            standing.search, standing.best, winner, self.store.winner_evidence(winner), self.store.model_files(winner)
        )

    def _refit(self, standing: Standing, is_winner: bool) -> Finalist:
        search, trial = standing.search, standing.best
        assert trial is not None
        scorer = Scorer(self.plan, search)
        try:
            results = evaluate(
                self.plan.tables[search.dataset], self.plan.job(search, [trial.params]), scorer.winner_splits
            )
        except Exception as error:
            raise StudyError(f"Trial {trial.number} of {search.algorithm} could not be refitted: {error}") from error
        # A nested test scores the search's way of choosing, so it says nothing of a trial picked by hand.
        outer = scorer.outer_results(self.store) if is_winner else {}
        return Finalist(
            search, trial, *scorer.winner(trial, standing.finished, [result for (result,) in results], outer)
        )


def trial_table(store: StudyStore) -> pd.DataFrame:
    searches, several = store.searches(), len(store.study().objectives) > 1
    is_nested = any(search.outer_fold is not None for search in searches)
    rows = []
    for search in searches:
        trials = list(store.trials(search.id))
        front = {trial.number for trial in pareto_front(trials)} if several else set()
        rows += [
            {"dataset": search.dataset, "algorithm": search.algorithm}
            | ({"outer_fold": search.outer_fold} if is_nested else {})
            | {"number": t.number, "state": t.state, "duplicate_of": t.duplicate_of, "reason": t.reason}
            | ({"pareto": t.number in front} if several else {})
            | {f"params.{name}": value for name, value in t.params.items()}
            | {f"metrics.{name}": value for name, value in t.metrics.items()}
            for t in trials
        ]
    table = pd.DataFrame(rows)
    table = table[sorted(table.columns, key=lambda name: (name.startswith("metrics."), name.startswith("params.")))]
    kinds = {"outer_fold": "Int64", "duplicate_of": "Int64", "reason": "str"}
    return table.astype({name: kind for name, kind in kinds.items() if name in table})
