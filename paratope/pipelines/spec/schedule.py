"""What one search is to run: how many trials, and which of them are given rather than sampled."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from paratope.pipelines.spec.algorithm import Algorithm
from paratope.pipelines.spec.designs import design, queued
from paratope.pipelines.spec.space import configuration_key
from paratope.pipelines.spec.study_file import DEFAULT_TRIALS, SearchSection
from paratope.records import GivenPoint, Origin, Params, Revision, SearchRecord, Trial

Retries = Literal["none", "first failures", "all failures"]


@dataclass(frozen=True)
class Scheduler:
    """Schedules the searches of one algorithm."""

    algorithm: Algorithm
    settings: SearchSection
    is_open_ended: bool
    retries: Retries

    def schedule(self, search: SearchRecord, trials: list[Trial], borrowed: Sequence[Params] = ()) -> SearchRecord:
        """The search as this run continues it after its `trials`. `borrowed` points come from another study."""
        revision = Revision(_next_number(trials), self.algorithm.written(), self._queue)
        if not search.revisions:
            search = replace(search, revisions=[replace(revision, start=0)], given=self._opening(borrowed))
        elif replace(search.revisions[-1], start=revision.start) != revision:
            search = self._revised(search, trials, revision)
        search = self._with_retries(search, trials)
        if self._design is not None and len(search.revisions) > 1:
            search = self._with_untried_design(search, trials)
        return replace(search, planned=max(self._planned(search), _next_number(trials)))

    def admits(self, params: Params) -> bool:
        """Whether the present space holds this configuration."""
        space = self.algorithm.space
        values = space.defaults | params
        point = space.with_values(values | {name: values.get(name) for name in space.dimensions})
        if not _same(space.defaults | point, values):
            return False
        if any(_same(point, hunch) for hunch in self._queue):
            return True
        return all(
            value in space.dimensions[name] or _same({name: value}, {name: self.algorithm.base[name]})
            for name, value in point.items()
        )

    @cached_property
    def _queue(self) -> list[Params]:
        return queued(self.algorithm, self.settings)

    @cached_property
    def _design(self) -> list[Params] | None:
        return design(self.algorithm, self.settings)

    def _opening(self, borrowed: Sequence[Params]) -> list[GivenPoint]:
        """The defaults, the user's queue, and what has worked elsewhere."""
        is_grid = self.settings.sampler == "grid"  # its first trial is its own point nearest the defaults
        points: list[tuple[Params, Origin]] = [(point, "queue") for point in self._queue]
        if self._design is None:
            points += [(point, "queue") for point in self._inside(borrowed)]
        if self.settings.portfolio and self.settings.sampler == "tpe":
            points += [(point, "portfolio") for point in self._inside(self.algorithm.entry.portfolio)]
        if is_grid:
            points = [(point, origin) for point, origin in points if self._design and point != self._design[0]]
        default = [] if is_grid else [GivenPoint(0, self.algorithm.queued({}), "default")]
        return default + [GivenPoint(number, point, origin) for number, (point, origin) in enumerate(points, 1)]

    def _inside(self, points: Sequence[Params]) -> list[Params]:
        """Those that lie in the space once its fixed values replace theirs, each once, and not the defaults."""
        whole = (self.algorithm.space.with_values(self.algorithm.base | point) for point in points)
        distinct = {configuration_key(point): point for point in whole if self.admits(point)}
        distinct.pop(configuration_key(self.algorithm.queued({})), None)
        return list(distinct.values())

    def _revised(self, search: SearchRecord, trials: list[Trial], revision: Revision) -> SearchRecord:
        ended = {trial.number for trial in trials}
        outside = [trial.number for trial in trials if not self.admits(trial.params)]
        search = replace(
            search,
            revisions=[*search.revisions, revision],
            given=[point for point in search.given if point.number in ended or self.admits(point.params)],
            outside=outside,
            extra=search.extra + len(outside) - len(search.outside),
        )
        hunches = self._untried(self._queue, search, trials)
        search = _with_given(search, trials, [GivenPoint(0, point, "queue") for point in hunches])
        return replace(search, extra=search.extra + len(hunches))

    def _with_retries(self, search: SearchRecord, trials: list[Trial]) -> SearchRecord:
        if self.retries == "none":
            return search
        passed_over = {point.retry_of for point in search.given} | set(search.outside)
        failed = [t for t in trials if t.state == "failed" and t.duplicate_of is None and t.number not in passed_over]
        if self.retries == "first failures":
            failed = [trial for trial in failed if trial.retry_of is None]
        search = _with_given(search, trials, [GivenPoint(0, t.params, "retry", t.number) for t in failed])
        return replace(search, extra=search.extra + len(failed))

    def _with_untried_design(self, search: SearchRecord, trials: list[Trial]) -> SearchRecord:
        """A revised grid or sweep no longer follows the trials' numbers, so its points are given one by one."""
        points = self._untried(self._design or [], search, trials)
        return _with_given(search, trials, [GivenPoint(0, point, "design") for point in points])

    def _untried(self, points: list[Params], search: SearchRecord, trials: list[Trial]) -> list[Params]:
        defaults = self.algorithm.space.defaults
        known = [*(trial.params for trial in trials), *(point.params for point in search.given)]
        tried = {_spelling(defaults | params) for params in known}
        distinct = {_spelling(defaults | point): point for point in points}
        return [point for spelling, point in distinct.items() if spelling not in tried]

    def _planned(self, search: SearchRecord) -> int:
        if self._design is None:
            usual = DEFAULT_TRIALS if self.algorithm.space.searched else 1
            return 0 if self.is_open_ended else (self.settings.trials or usual) + search.extra
        if len(search.revisions) == 1:
            size = len(search.given) + len(self._design)
        else:
            size = max((point.number + 1 for point in search.given), default=0)
        return min(size, self.settings.trials + search.extra) if self.settings.trials else size


def _with_given(search: SearchRecord, trials: list[Trial], points: list[GivenPoint]) -> SearchRecord:
    """The points take the first free numbers after the stored trials."""
    taken = {point.number for point in search.given}
    free = (number for number in itertools.count(_next_number(trials)) if number not in taken)
    added = [replace(point, number=number) for point, number in zip(points, free, strict=False)]
    return replace(search, given=[*search.given, *added])


def _next_number(trials: list[Trial]) -> int:
    return trials[-1].number + 1 if trials else 0


def _spelling(params: Params) -> str:
    """Unlike `==`, it tells 1 from 1.0 and True; unlike JSON, it takes any default."""
    return repr(sorted(params.items()))


def _same(first: Params, second: Params) -> bool:
    return _spelling(first) == _spelling(second)
