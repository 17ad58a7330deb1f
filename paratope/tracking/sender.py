"""Puts each trial in MLflow exactly once, wherever an earlier attempt was cut short.

A run is tagged with its trial when it is created, and ended when all else is in it. Before a batch, the ledger notes
from which start time on it may be ignorant; after any fault, MLflow's runs from then on are looked up.
"""

import sqlite3
import tempfile
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from filelock import FileLock
from mlflow.entities import LifecycleStage, Metric, Param, Run, RunInfo, RunTag, ViewType

from paratope.records import SearchRecord, Standing
from paratope.tracking import contents, parents
from paratope.tracking.board import board_tags
from paratope.tracking.connection import Connection
from paratope.tracking.contents import PARENT, ROLE, SEARCH, TRIAL, Contents
from paratope.tracking.destination import Destination
from paratope.tracking.experiment import VISIT, open_experiment
from paratope.tracking.ledger import Ledger, TrialKey, ledger_path, parent_stamp
from paratope.tracking.model_folder import model_folder_files, write_files
from paratope.tracking.store import StudyStore
from paratope.workspace import Workspace

_BATCH = 64
_SERVER_THREADS = 4
_ON_FRONT = "pareto_front"
_IS_TRIAL = f"tags.`{ROLE}` = 'trial'"


class Sender:
    def __init__(self, workspace: Workspace, study_name: str, destination: Destination, audit: bool) -> None:
        self._folder, self._destination, self._is_audit_due = workspace.study(study_name), destination, audit
        self._store = StudyStore(self._folder)
        self._study = self._store.study()
        near = destination.database.parent if destination.database else workspace.root
        self._artifacts = None if destination.is_server else near / "artifacts" / self._study.uid
        self._lock = FileLock(ledger_path(self._folder, destination).with_suffix(".lock"))
        with self._lock:
            self._ledger = _open_ledger(self._folder, destination)
        self._token = ""
        self._is_settled = False
        self.sent = 0
        """Grows with all progress."""

    @cached_property
    def _mlflow(self) -> Connection:
        return Connection(self._destination)

    def catch_up(self, is_last: bool) -> None:
        """Send what the store holds now. Several processes may call this; they take turns."""
        self._mlflow.check_file()
        with self._lock:
            # Read first, so that a winner's trials are all among those sent.
            standings = self._store.standings()
            self._searches = {standing.search.id: standing.search for standing in standings}
            mains = [standing for standing in standings if standing.search.outer_fold is None]
            was_settled, self._is_settled = self._is_settled, False
            if is_last or not was_settled or self._ledger.visit().token != self._token or self._lacks_parent(mains):
                self._settle(mains)
            self._send_trials()
            for standing in mains:
                self._send_parent(standing)
            if is_last:
                self._delete_strays()
                self._mlflow.check_file()
            self._is_settled = True

    def register(self, search: int, name: str) -> str:
        """As a logged model of its own, which outlives the parent run if a later winner replaces that."""
        standing = self._store.standing(self._searches[search])
        assert standing.winner
        run = self._parent(standing.search).info.run_id
        model = self._mlflow.create_logged_model(self._experiment, "winner", run, model_type="paratope")
        with tempfile.TemporaryDirectory() as folder:
            write_files(model_folder_files(self._store.model_files(standing.winner)), Path(folder))
            self._mlflow.log_model_artifacts(model.model_id, folder)
        self._mlflow.finalize_logged_model(model.model_id, "READY")
        version = parents.add_version(self._mlflow, name, model, parents.summary(self._study, standing))
        return f"models:/{name}/{version}"

    def close(self) -> None:
        self._mlflow.close()

    def _settle(self, mains: list[Standing]) -> None:
        """Learn where things stand in MLflow."""
        experiment = open_experiment(self._mlflow, self._study, self._folder, self._artifacts)
        self._experiment, token = experiment.experiment_id, experiment.tags.get(VISIT)
        if self._is_audit_due or token is None or token != self._ledger.visit().token:
            self._ledger.forget()
            self._is_audit_due = False
        for key, value in board_tags(self._study).items() - experiment.tags.items():
            self._mlflow.set_experiment_tag(self._experiment, key, value)
        self._sign()
        self._position = 0
        self._unfinished: dict[TrialKey, RunInfo] = {}
        self._parents: dict[tuple[str, str], Run] = {}
        found = [run for page in self._mlflow.runs(self._experiment, f"tags.`{ROLE}` = 'search'") for run in page]
        for standing in mains:
            self._choose_parent(standing, [run for run in found if run.data.tags[SEARCH] == str(standing.search.id)])
        self._look_up()
        kept = {run.info.run_id for run in self._parents.values()}
        for run in found:
            if int(run.data.tags[SEARCH]) in self._searches and run.info.run_id not in kept:
                self._mlflow.delete_run(run.info.run_id)

    def _sign(self) -> None:
        """Renew the token, after what it vouches for and before the ledger records that."""
        self._token = uuid.uuid4().hex
        self._mlflow.set_experiment_tag(self._experiment, VISIT, self._token)
        self._ledger.set_visit(self._token, self._experiment)

    def _choose_parent(self, standing: Standing, candidates: list[Run]) -> None:
        """Parameters cannot change, so a new winner needs a new parent. `_look_up` then hands it the children."""
        search = standing.search
        fitting = [run for run in candidates if parents.can_hold(run, standing)]
        if len(candidates) != 1 or not fitting:
            self._ledger.doubt(0)
            self._ledger.set_stamp(search.id, None)
        if not fitting:
            first = self._store.trial(search.id, 0)
            started = contents.milliseconds(first.started if first else time.time())
            name = f"{search.algorithm} on {search.dataset}"
            fitting = [self._mlflow.create_run(self._experiment, started, contents.tags_of(search, "search"), name)]
            self.sent += 1
        self._parents[search.dataset, search.algorithm] = max(fitting, key=lambda run: len(run.data.params))

    def _lacks_parent(self, mains: list[Standing]) -> bool:
        known = ((self._parents.get((s.search.dataset, s.search.algorithm)), s) for s in mains)
        return not all(run and parents.can_hold(run, standing) for run, standing in known)

    def _parent(self, search: SearchRecord) -> Run:
        return self._parents[search.dataset, search.algorithm]

    def _look_up(self) -> None:
        if (since := self._ledger.visit().doubt_since) is None:
            return
        for page in self._mlflow.runs(self._experiment, f"{_IS_TRIAL} AND start_time >= {since}", ViewType.ALL):
            whole: dict[TrialKey, str] = {}
            for run in page:
                key, run_id = (int(run.data.tags[SEARCH]), int(run.data.tags[TRIAL])), run.info.run_id
                is_deleted = run.info.lifecycle_stage == LifecycleStage.DELETED
                if key[0] not in self._searches or (is_deleted and run.info.status == "RUNNING"):
                    continue
                if (whole.get(key) or self._ledger.run(key) or run_id) != run_id:
                    if not is_deleted:
                        self._mlflow.delete_run(run_id)
                    continue
                if is_deleted:
                    self._mlflow.restore_run(run_id)
                if run.data.tags.get(PARENT) != (parent := self._parent(self._searches[key[0]]).info.run_id):
                    self._mlflow.set_tag(run_id, PARENT, parent, synchronous=True)
                if run.info.status == "RUNNING":
                    self._unfinished[key] = run.info
                else:
                    whole[key] = run_id
            self._ledger.add(whole.items())
        self._ledger.doubt(None)

    def _send_trials(self) -> None:
        end = self._ledger.end()
        with ThreadPoolExecutor(_SERVER_THREADS if self._destination.is_server else 1) as threads:
            while batch := self._ledger.backlog(self._position, end, _BATCH):
                runs = {key: self._trial_contents(key) for key in batch.values()}
                self._ledger.doubt(min(run.started for run in runs.values()))
                run_ids = list(threads.map(self._send_trial, runs, runs.values()))
                self._sign()
                self._ledger.add(zip(runs, run_ids, strict=True))
                self._ledger.doubt(None)
        self._position = end

    def _trial_contents(self, key: TrialKey) -> Contents:
        search, trial = self._searches[key[0]], self._store.trial(*key)
        assert trial
        return contents.of_trial(
            self._study, search, trial, self._store.evidence(trial), self._parent(search).info.run_id
        )

    def _send_trial(self, key: TrialKey, run: Contents) -> str:
        info = self._unfinished.pop(key, None)
        if info is None or info.start_time != run.started:  # a trial computed again may differ from what that holds
            info = self._mlflow.create_run(self._experiment, run.started, run.tags, run.name).info
        self._fill(info, run, [])
        return str(info.run_id)

    def _send_parent(self, standing: Standing) -> None:
        search, stamp = standing.search, parent_stamp(self._folder, standing)
        if self._ledger.stamps().get(search.id) == stamp:
            return
        parent = self._parent(search)
        run, front = parents.of_search(self._store, self._study, standing)
        self._mlflow.log_inputs(parent.info.run_id, [parents.dataset_input(self._folder, self._study, search)])
        if front:
            self._mark_front(search, {self._ledger.run((search.id, trial.number)) for trial in front})
        self._fill(parent.info, run, [RunTag(*tag) for tag in run.tags.items()])
        parent.data.params.update(run.params)
        self._sign()
        self._ledger.set_stamp(search.id, stamp)

    def _mark_front(self, search: SearchRecord, front: set[str | None]) -> None:
        condition = f"tags.`{SEARCH}` = '{search.id}' AND tags.{_ON_FRONT} = 'true'"
        marked = {run.info.run_id for page in self._mlflow.runs(self._experiment, condition) for run in page}
        for run in marked - front:
            self._mlflow.delete_tag(run, _ON_FRONT)
        for run in front - marked - {None}:
            self._mlflow.set_tag(run, _ON_FRONT, "true", synchronous=True)

    def _fill(self, info: RunInfo, run: Contents, tags: list[RunTag]) -> None:
        # With a trial's own timestamp, metrics that are sent twice are merged.
        metrics = [Metric(key, value, run.ended, step) for key, step, value in run.metrics]
        params = [Param(*param) for param in run.params.items()]
        self._mlflow.log_batch(info.run_id, metrics, params, tags, synchronous=True)
        if (location := urlsplit(info.artifact_uri)).scheme == "file":
            write_files(run.files, Path(url2pathname(location.path)))
        else:
            with tempfile.TemporaryDirectory() as folder:
                write_files(run.files, Path(folder))
                for name in run.files:  # one by one, so that a fault repeats only one
                    self._mlflow.log_artifact(info.run_id, Path(folder, name), name.rpartition("/")[0] or None)
        if run.status == "RUNNING":
            self._mlflow.update_run(info.run_id, run.status)
        else:
            self._mlflow.set_terminated(info.run_id, run.status, run.ended)
        self.sent += 1

    def _delete_strays(self) -> None:
        """A `create_run` that timed out can still take effect after its trial was sent again."""
        for page in list(self._mlflow.runs(self._experiment, f"{_IS_TRIAL} AND status = 'RUNNING'")):
            for run in page:
                self._mlflow.delete_run(run.info.run_id)


def _open_ledger(folder: Path, destination: Destination) -> Ledger:
    try:
        return Ledger(folder, destination, writable=True)
    except sqlite3.DatabaseError:
        ledger_path(folder, destination).unlink()
        return Ledger(folder, destination, writable=True)
