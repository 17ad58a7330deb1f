"""What a running study shows: a live bar on a terminal, plain lines anywhere else."""

import time
from datetime import timedelta
from typing import Self

import rich.progress
from rich.console import Console

from paratope.records import SearchRecord, Standing, Trial

_LINE_SECONDS = 5
_MOST_FAILURES_SHOWN = 3


class Progress:
    def __init__(self, quiet: bool = False) -> None:
        self._console = Console(stderr=True, quiet=quiet, markup=False, highlight=False, emoji=False, soft_wrap=True)
        self._bar = rich.progress.Progress(
            rich.progress.BarColumn(20),
            rich.progress.TextColumn("{task.description}", markup=False),
            console=self._console,
            transient=True,
            refresh_per_second=4,
            disable=not self._console.is_terminal or quiet,
        )
        self._task = self._bar.add_task("", total=None)
        self._began = self._last_line = time.monotonic()
        self._score_name = ""
        self._planned = self._done = self._new = self._failed = 0
        self._best: Trial | None = None

    def __enter__(self) -> Self:
        if not self._bar.disable:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def say(self, message: str) -> None:
        self._console.print(message)

    def show(self, activity: str) -> None:
        """What is going on now; off a terminal, it is printed only now and then."""
        self._bar.update(self._task, description=activity)
        if self._bar.disable and time.monotonic() - self._last_line >= _LINE_SECONDS:
            self._last_line = time.monotonic()
            self.say(activity)

    def expect(self, standings: list[Standing], score_name: str) -> None:
        self._score_name = score_name
        self._planned = sum(standing.search.planned for standing in standings)
        self._done = sum(standing.finished for standing in standings)
        for standing in standings:
            self._consider(standing.search, standing.best)
        if 0 < self._done < self._planned:
            self.say(f"Resuming: {self._done:,} of {self._planned:,} trials are already stored.")

    def begin(self) -> None:
        self._began = time.monotonic()
        self._bar.update(self._task, total=self._planned, completed=self._done, description=self._summary())

    def trial_ended(self, search: SearchRecord, trial: Trial) -> None:
        self._done, self._new = self._done + 1, self._new + 1
        if trial.state == "failed":
            self._failed += 1
            if self._failed <= _MOST_FAILURES_SHOWN:
                self.say(f"Trial {trial.number} of {search.algorithm} on {search.dataset} failed: {trial.reason}")
        self._consider(search, trial)
        self._bar.update(self._task, completed=self._done)
        if self._done == self._planned:
            self._last_line -= _LINE_SECONDS
        self.show(self._summary())

    def _consider(self, search: SearchRecord, trial: Trial | None) -> None:
        if trial and trial.state == "complete" and search.outer_fold is None:
            self._best = min(self._best or trial, trial, key=lambda t: t.losses)

    def _summary(self) -> str:
        parts = [f"{self._done:,}/{self._planned:,} trials"]
        if self._failed:
            parts.append(f"{self._failed:,} failed")
        if self._best:
            parts.append(f"best search {self._score_name} {self._best.metrics[self._score_name]:.4f}")
        if self._new:
            rate = self._new / (time.monotonic() - self._began)
            parts += [f"{rate:.3g} trials/s", f"{timedelta(seconds=round((self._planned - self._done) / rate))} left"]
        return ", ".join(parts)
