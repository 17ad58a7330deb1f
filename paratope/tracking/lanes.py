"""Sending a batch of trials side by side: on threads, which hide the network, and in processes, which share the CPU."""

import functools
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, wait
from typing import NamedTuple, Self

from mlflow.entities import RunInfo

from paratope.tracking import runs
from paratope.tracking.connection import Connection, time_for
from paratope.tracking.contents import Contents
from paratope.tracking.destination import Destination

_TRIALS_PER_LANE = 64
_MOST_LANES = 8
_THREADS = 4
LARGEST_BATCH = _TRIALS_PER_LANE * _MOST_LANES


class Parcel(NamedTuple):
    contents: Contents
    unfinished: RunInfo | None
    """The run that an earlier attempt began."""


class Lanes:
    """The first lane is this process. Their number doubles after each batch, so a weak server is not swamped."""

    def __init__(self, mlflow: Connection, destination: Destination, experiment: str) -> None:
        self._mlflow, self._destination, self._experiment = mlflow, destination, experiment
        self._count = 1
        self._most = 1 if destination.database else min(_MOST_LANES, os.cpu_count() or 1)  # SQLite has one writer
        self._pool: ProcessPoolExecutor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown()

    @property
    def batch_size(self) -> int:
        return self._count * _TRIALS_PER_LANE

    def send(self, parcels: list[Parcel]) -> list[str]:
        """The runs' ids, in order. Nothing is still on its way when this raises."""
        shares = [parcels[start : start + _TRIALS_PER_LANE] for start in range(0, len(parcels), _TRIALS_PER_LANE)]
        others = [self._processes().submit(_send_apart, self._destination, self._experiment, s) for s in shares[1:]]
        try:
            own = _send(self._mlflow, self._destination, self._experiment, shares[0])
        finally:
            wait(others)
        self._count = min(2 * self._count, self._most)
        return own + [run for other in others for run in other.result()]

    def _processes(self) -> ProcessPoolExecutor:
        if self._pool is None:
            context = multiprocessing.get_context("forkserver")
            context.set_forkserver_preload([__name__])  # so that MLflow is imported once for all of them
            self._pool = ProcessPoolExecutor(self._most - 1, context)
        return self._pool


_connect = functools.cache(Connection)


def _send_apart(destination: Destination, experiment: str, parcels: list[Parcel]) -> list[str]:
    return _send(_connect(destination), destination, experiment, parcels)


def _send(mlflow: Connection, destination: Destination, experiment: str, parcels: list[Parcel]) -> list[str]:
    def send_one(parcel: Parcel) -> str:
        info = parcel.unfinished or runs.create(mlflow, experiment, parcel.contents).info
        runs.fill(mlflow, info, parcel.contents)
        return str(info.run_id)

    largest = max(runs.size(parcel.contents) for parcel in parcels)
    with time_for(largest), ThreadPoolExecutor(1 if destination.database else _THREADS) as threads:
        return list(threads.map(send_one, parcels))
