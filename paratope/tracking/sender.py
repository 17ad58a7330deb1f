"""Sends what MLflow lacks, so that it has each trial exactly once, wherever an earlier attempt was cut short.

A round opens the experiment, looks for runs that the ledger has missed, updates the parents and sends the backlog.
The ledger is believed while it and the experiment hold the same token, which is renewed with every entry.
"""

import uuid
from functools import cached_property

from filelock import FileLock
from mlflow.entities import RunInfo

from paratope.records import Standing, Trial
from paratope.tracking import contents, experiment, models, parents, runs
from paratope.tracking.connection import Connection
from paratope.tracking.destination import Destination
from paratope.tracking.family import Family, key_of, main_searches, update_family
from paratope.tracking.lanes import LARGEST_BATCH, Lanes, Parcel
from paratope.tracking.ledger import Ledger, TrialKey, ledger_path, parent_stamp
from paratope.tracking.names import IS_TRIAL
from paratope.tracking.store import StudyStore
from paratope.workspace import Workspace

_TOKEN = "paratope.visit"


class Sender:
    def __init__(self, workspace: Workspace, study_name: str, destination: Destination, audit: bool) -> None:
        self._workspace, self._destination = workspace, destination
        self._store = StudyStore(workspace.study(study_name))
        self._lock = FileLock(ledger_path(self._store.folder, destination).with_suffix(".lock"))
        with self._lock:
            self._ledger = Ledger(self._store.folder, destination, writable=True)
        self._is_audit_due = audit
        self._stamps: dict[int, str] = {}
        self._families: dict[int, Family] = {}
        self._unfinished: dict[TrialKey, RunInfo] = {}
        self.progress = 0
        """Grows whenever MLflow is found to have more."""

    @cached_property
    def _mlflow(self) -> Connection:
        return Connection(self._destination)

    def catch_up(self, is_last: bool) -> None:
        """Send what the store holds now. Several processes may call this; they take turns."""
        self._mlflow.check_file()
        with self._lock:
            backlog = self._ledger.backlog()
            self._read_store()
            if is_last:
                self._stamps.clear()  # someone may have deleted a parent meanwhile
            if not (backlog or self._changed_standings()):
                return
            self._open_experiment()
            self._look_up()
            self._update_parents()
            self._send_trials()
            if is_last:
                self._discard_strays()
                self._mlflow.check_file()

    def register(self, search: int, name: str) -> str:
        description = parents.summary(self._study, self._standings[search])
        return models.register(self._mlflow, self._experiment, search, name, description)

    def close(self) -> None:
        self._mlflow.close()

    def _read_store(self) -> None:
        with self._store.snapshot():
            self._study = self._store.study()
            self._standings = {standing.search.id: standing for standing in self._store.standings()}
        self._mains = main_searches([standing.search for standing in self._standings.values()])

    def _changed_standings(self) -> list[tuple[Standing, str]]:
        """Those whose parent run may be out of date, with their stamps."""
        mains = [standing for standing in self._standings.values() if standing.search.outer_fold is None]
        stamped = [(standing, parent_stamp(self._store.folder, self._study, standing)) for standing in mains]
        return [(standing, stamp) for standing, stamp in stamped if stamp != self._stamps.get(standing.search.id)]

    def _open_experiment(self) -> None:
        found = experiment.open_experiment(self._mlflow, self._workspace, self._study, self._destination)
        self._experiment = found.experiment_id
        if self._is_audit_due or self._ledger.visit() != (found.tags.get(_TOKEN), self._experiment):
            self._ledger.forget()
            self._stamps.clear()
            self._is_audit_due = False

    def _look_up(self) -> None:
        """The ledger can only have missed runs of the backlog's first batch, unless it is empty."""
        is_empty = self._ledger.visit() == (None, None)
        doubtful = [self._trial(key).started for key in self._ledger.backlog()[:LARGEST_BATCH]]
        if not (is_empty or doubtful):
            return
        since = 0 if is_empty else contents.milliseconds(min(doubtful))
        whole: dict[TrialKey, str] = {}
        unfinished, twins = {}, []
        for run in self._mlflow.runs(self._experiment, IS_TRIAL, f"start_time >= {since}"):
            key = key_of(run)
            known = whole.get(key) or self._ledger.run(key)
            if run.info.status == "RUNNING":
                unfinished[key] = run.info
            elif known is None:
                whole[key] = run.info.run_id
            elif known != run.info.run_id:
                twins.append(run)
        for twin in twins:
            runs.discard(self._mlflow, twin)
        self.progress += len(unfinished.keys() - self._unfinished.keys())
        self._unfinished = unfinished
        if whole or is_empty:
            self._record(whole)

    def _update_parents(self) -> None:
        known = self._ledger.stamps()
        for standing, stamp in self._changed_standings():
            search = standing.search.id
            if family := update_family(self._mlflow, self._experiment, self._store, self._study, standing):
                self._families[search] = family
            self._stamps[search] = stamp
            if known.get(search) != stamp:
                self._ledger.set_stamp(search, stamp)
                self.progress += 1

    def _send_trials(self) -> None:
        backlog = [key for key in self._ledger.backlog() if key[0] in self._standings]
        with Lanes(self._mlflow, self._destination, self._experiment) as lanes:
            while backlog:
                batch, backlog = backlog[: lanes.batch_size], backlog[lanes.batch_size :]
                run_ids = lanes.send([self._parcel(key) for key in batch])
                self._record(dict(zip(batch, run_ids, strict=True)))

    def _parcel(self, key: TrialKey) -> Parcel:
        trial = self._trial(key)
        run = contents.of_trial(self._study, self._standings[trial.search].search, trial, self._store.evidence(trial))
        run.tags |= self._families[self._mains[trial.search]].tags(key)
        begun = self._unfinished.get(key)
        is_same = begun and begun.start_time == run.started  # not if a power cut had the trial computed again
        return Parcel(run, begun if is_same else None)

    def _trial(self, key: TrialKey) -> Trial:
        trial = self._store.trial(*key)
        assert trial
        return trial

    def _record(self, whole: dict[TrialKey, str]) -> None:
        token = uuid.uuid4().hex
        self._mlflow.set_experiment_tag(self._experiment, _TOKEN, token)
        self._ledger.add(whole, token, self._experiment)
        self.progress += len(whole)

    def _discard_strays(self) -> None:
        """A `create_run` that timed out can still take effect after its trial was sent again."""
        for run in list(self._mlflow.runs(self._experiment, IS_TRIAL, "status = 'RUNNING'")):
            runs.discard(self._mlflow, run)
