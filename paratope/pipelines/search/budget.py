"""A study's time: which search gets the next free place, and when searching must end for the refits to be in time."""

import math
import time
from dataclasses import dataclass

from paratope.pipelines.execution.executor import Executor
from paratope.pipelines.search.scoring import PROPER_SCORE
from paratope.pipelines.spec.plan import Plan
from paratope.records import SearchRecord, Trial

_HALVING_GAP = 0.05  # an algorithm that is this much worse than the leader gets half of its time
_LEAST_PROMISE = 0.03
_PATIENCE = 12  # so many trials without a gain halve a search's promise
_LEAST_TRIAL_SECONDS = 0.2  # the driver and the mirror pay for a trial too
_FURTHER_MEMBERS = 4  # of an ensemble, beside the algorithms' winners
_REFIT_FACTOR = 1.3  # a refit has more rows than a fold
_CLOSING_SECONDS = 2.0


@dataclass
class _Account:
    seconds: float = 0.0
    trials: int = 0
    running: int = 0
    since_gain: int = 0
    best_loss: float = math.inf
    best_fit_seconds: float = 0.0


class Budget:
    """Without `search.timeout` it has no say: places go to the searches in turn."""

    def __init__(self, plan: Plan, executor: Executor, deadline: float | None) -> None:
        self._plan, self._executor, self.deadline = plan, executor, deadline
        self._timeout = plan.study.search.timeout or 0.0
        self.last_moment = deadline and deadline + max(5, self._timeout / 20)
        """When refits that took longer than foreseen are given up."""
        self._accounts = {search: _Account() for search in plan.searches}
        self._loss_name = "log_loss" if plan.record.score_name == "log_loss" else PROPER_SCORE
        self.most_trial_seconds = 0.4 * self._timeout if plan.record.is_open_ended else None

    def priority(self, search: SearchRecord) -> int:
        """The lowest goes first: the time that a search has had, over how likely more is to bring a gain."""
        if self.deadline is None:
            return 0
        account = self._accounts[search]
        typical = account.seconds / account.trials if account.trials else self._timeout / 20
        return round(1000 * (account.seconds + account.running * typical) / self._promise(search))

    def launch(self, search: SearchRecord, trials: int) -> None:
        self._accounts[search].running += trials

    def charge(self, search: SearchRecord, trial: Trial) -> None:
        account = self._accounts[search]
        account.seconds += max(trial.seconds, _LEAST_TRIAL_SECONDS)
        account.trials += 1
        account.running = max(0, account.running - (trial.duplicate_of is None))
        account.since_gain += 1
        if trial.state != "complete":
            return
        loss = trial.metrics.get(self._loss_name, trial.losses[0])
        if loss < account.best_loss:
            if not loss > account.best_loss - 0.002 * abs(loss):
                account.since_gain = 0
            account.best_loss, account.best_fit_seconds = loss, trial.metrics.get("fit_time", 0.0)

    def is_spent(self) -> bool:
        """Whether only the time for the winners' tests and refits is left."""
        if self.deadline is None:
            return False
        has_result = any(account.best_loss < math.inf for account in self._accounts.values())
        reserve = min(self._refit_seconds() + _CLOSING_SECONDS, self._timeout / 3) if has_result else 0
        return time.monotonic() + reserve >= self.deadline

    def affordable_fit_seconds(self) -> float:
        """How long the folds of a data set's models may have taken, together, if their refits are to end in time."""
        if self.deadline is None:
            return math.inf
        left = self.deadline - time.monotonic() - _CLOSING_SECONDS / 2
        return left * self._executor.places / (2 * _REFIT_FACTOR * len(self._plan.tables))

    def _promise(self, search: SearchRecord) -> float:
        account = self._accounts[search]
        if not account.trials:
            return 1.0
        leader = min(self._accounts[rival].best_loss for rival in self._rivals(search))
        gap = (account.best_loss - leader) / (abs(leader) + 1e-3) if account.best_loss > leader else 0.0
        return max(0.5 ** (gap / _HALVING_GAP), _LEAST_PROMISE) / (1 + account.since_gain / _PATIENCE)

    def _rivals(self, search: SearchRecord) -> list[SearchRecord]:
        """Never those of another outer fold, whose scores have seen this one's test rows."""
        return [s for s in self._accounts if (s.dataset, s.outer_fold) == (search.dataset, search.outer_fold)]

    def _refit_seconds(self) -> float:
        """Each winner is fitted for its test and again on all rows, as are some further trials like the leader."""
        seconds = 0.0
        for search, account in self._accounts.items():
            members = 1 + _FURTHER_MEMBERS * self._promise(search) / sum(map(self._promise, self._rivals(search)))
            fits = 2 if search.outer_fold is None else 1
            seconds += members * fits * _REFIT_FACTOR * account.best_fit_seconds
        longest = _REFIT_FACTOR * max(account.best_fit_seconds for account in self._accounts.values())
        return max(seconds / max(1, self._executor.places), longest)
