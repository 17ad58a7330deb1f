"""What a running study shows: a live bar on a terminal or in a notebook, plain lines anywhere else. And its log."""

import time
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, Self

import rich.progress
from rich.console import Console

from paratope.records import SearchRecord, Standing, StudyRecord, Trial

LOG_FILE = "study.log"

_LINE_SECONDS = 5
_REDRAW_SECONDS = 0.25
_MOST_FAILURES_SHOWN = 3
_MOST_BESTS_SHOWN = 3


class Progress:
    def __init__(self, quiet: bool = False) -> None:
        self._console = Console(stderr=True, quiet=quiet, markup=False, highlight=False, emoji=False, soft_wrap=True)
        self._bar = rich.progress.Progress(
            rich.progress.BarColumn(20),
            rich.progress.TextColumn("{task.description}", markup=False),
            console=self._console,
            transient=True,
            refresh_per_second=1 / _REDRAW_SECONDS,
            disable=quiet or self._console.is_jupyter or not self._console.is_terminal,
        )
        self._task = self._bar.add_task("", total=None)
        self._cell: Any = None
        """A notebook's output that shows the bar. rich's own would need ipywidgets."""
        self.log_file: Path | None = None
        self._began = self._last_shown = time.monotonic()
        self._deadline: float | None = None
        self._score_name = ""
        self._planned = self._done = self._new = self._failed = 0
        self._best: dict[str, Trial] = {}

    def __enter__(self) -> Self:
        if self._console.is_jupyter and not self._console.quiet:
            from IPython.display import display

            self._cell = display(self._drawn(), display_id=True)
        elif not self._bar.disable:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._cell:
            self._cell.update(self._drawn())
        elif not self._bar.disable:
            self._bar.stop()

    def log_in(self, folder: Path) -> None:
        self.log_file = folder / LOG_FILE

    def say(self, message: str) -> None:
        self._console.print(message)
        self.log(message)

    def log(self, message: str) -> None:
        if self.log_file:
            # A full disk is the store's to report.
            with suppress(OSError), self.log_file.open("a", encoding="utf-8", errors="replace") as file:
                print(datetime.now().isoformat(" ", "seconds"), message.rstrip(), file=file)

    def show(self, activity: str, at_once: bool = False) -> None:
        """What is going on now; off a terminal, it is printed only now and then."""
        self._bar.update(self._task, description=activity)
        pause = _REDRAW_SECONDS if self._cell else _LINE_SECONDS
        if self._bar.disable and (at_once or time.monotonic() - self._last_shown >= pause):
            self._last_shown = time.monotonic()
            if self._cell:
                self._cell.update(self._drawn())
            else:
                self._console.print(activity)

    def begin(self, study: StudyRecord, standings: list[Standing], deadline: float | None) -> None:
        self._began, self._deadline, self._score_name = time.monotonic(), deadline, study.score_name
        self._planned = 0 if study.is_open_ended else sum(standing.search.planned for standing in standings)
        self._done = sum(standing.finished for standing in standings)
        for standing in standings:
            self._consider(standing.search, standing.best)
        if 0 < self._done < self._planned:
            self.say(f"Resuming: {self._done:,} of {self._planned:,} trials are already stored.")
        self._bar.update(self._task, total=self._planned or None, completed=self._done, description=self._summary())

    def trial_ended(self, search: SearchRecord, trial: Trial, traceback: str = "") -> None:
        self._done, self._new = self._done + 1, self._new + 1
        if trial.state == "failed":
            self._failed += 1
            fold = "" if search.outer_fold is None else f", outer fold {search.outer_fold},"
            failure = f"Trial {trial.number} of {search.algorithm} on {search.dataset}{fold} failed: {trial.reason}"
            self.log(f"{failure}\n{traceback}")
            if self._failed <= _MOST_FAILURES_SHOWN:
                self._console.print(failure)
        self._consider(search, trial)
        self._bar.update(self._task, completed=self._done)
        self.show(self._summary(), at_once=self._done == self._planned)

    def _drawn(self) -> Any:
        return self._bar.make_tasks_table(self._bar.tasks)

    def _consider(self, search: SearchRecord, trial: Trial | None) -> None:
        if trial and trial.state == "complete" and search.outer_fold is None:
            best = self._best.get(search.dataset, trial)
            self._best[search.dataset] = min(best, trial, key=lambda one: one.losses)

    def _summary(self) -> str:
        parts = [f"{self._done:,}/{self._planned:,} trials" if self._planned else f"{self._done:,} trials"]
        if self._failed:
            parts.append(f"{self._failed:,} failed")
        if 0 < len(self._best) <= _MOST_BESTS_SHOWN:
            bests = (f"{trial.metrics[self._score_name]:.4f} on {dataset}" for dataset, trial in self._best.items())
            parts.append(f"best search {self._score_name} {', '.join(bests)}")
        if self._new:
            rate = self._new / (time.monotonic() - self._began)
            parts += [f"{rate:.3g} trials/s", f"{timedelta(seconds=round(self._seconds_left(rate)))} left"]
        return ", ".join(parts)

    def _seconds_left(self, rate: float) -> float:
        ends = [(self._planned - self._done) / rate] if self._planned else []
        ends += [self._deadline - time.monotonic()] if self._deadline else []
        return max(0, min(ends, default=0))
