"""A search's trials, with one measure by which all of them can be compared."""

import math
from dataclasses import dataclass
from statistics import fmean

from paratope.pipelines.search.ranking import partial_losses
from paratope.pipelines.search.scoring import PROPER_SCORE
from paratope.pipelines.spec.plan import Plan
from paratope.pipelines.spec.space import Space, parse_dimension
from paratope.records import SearchRecord, Trial
from paratope.tracking.store import StudyStore


@dataclass(frozen=True)
class Measure:
    name: str
    values: dict[int, float]
    """By trial number."""
    is_partial: bool
    """Whether it is of the first step alone."""
    is_maximized: bool


@dataclass(frozen=True)
class History:
    search: SearchRecord
    space: Space
    trials: list[Trial]
    """Those that lie in the present space."""
    measure: Measure

    @property
    def complete(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.state == "complete"]

    @property
    def measured(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.number in self.measure.values]


def history_of(plan: Plan, store: StudyStore, search: SearchRecord) -> History:
    outside = set(search.outside)
    trials = [trial for trial in store.trials(search.id) if trial.number not in outside]
    return History(search, space_of(plan, search.algorithm), trials, _measure(plan, trials))


def space_of(plan: Plan, algorithm: str) -> Space:
    """As it was stored, if the algorithm's class cannot be imported here."""
    if algorithm in plan.algorithms:
        return plan.algorithms[algorithm].space
    written = plan.record.spec["algorithms"][algorithm]
    return Space({name: parse_dimension(values) for name, values in written.items() if name != "class"}, {})


def _measure(plan: Plan, trials: list[Trial]) -> Measure:
    """The score. Where trials were pruned, those that are left would be a biased few, but all ran the first step."""
    name = plan.record.score_name
    is_maximized = plan.record.objectives[name] == "maximize"
    complete = [trial for trial in trials if trial.state == "complete"]
    begun = [trial for trial in trials if partial_losses(trial)]
    if not any(trial.state == "pruned" for trial in begun):
        return Measure(name, {trial.number: trial.metrics[name] for trial in complete}, False, is_maximized)

    begun = [trial for trial in begun if trial.race] or begun
    if any(map(_raced_by_proper_score, complete)):
        name, is_maximized = PROPER_SCORE, False
    has_sample = any(len(trial.race) > len(trial.fold_losses) for trial in begun)
    sign = -1 if is_maximized else 1
    firsts = {trial.number: sign * partial_losses(trial)[0] for trial in begun}
    finite = {number: value for number, value in firsts.items() if math.isfinite(value)}
    return Measure(f"{name} {'on a sample' if has_sample else 'in the first fold'}", finite, True, is_maximized)


def _raced_by_proper_score(trial: Trial) -> bool:
    in_folds = trial.race[-len(trial.fold_losses) :]
    return bool(in_folds) and math.isclose(fmean(in_folds), trial.metrics.get(PROPER_SCORE, math.nan))
