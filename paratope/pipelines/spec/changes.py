"""What may change between two runs of one study: anything that leaves its stored trials comparable to new ones."""

import dataclasses
import json
from collections.abc import Iterator
from typing import Any

from paratope.errors import InputError
from paratope.records import SearchRecord, StudyRecord
from paratope.tracking.store import StudyStore

_FREE_KEYS = {"search.trials", "search.timeout", "search.trial_timeout"}


def merge_studies(stored: StudyRecord, new: StudyRecord) -> StudyRecord:
    """Refuse changes, take additions, and keep what this run leaves out."""
    if changes := list(_changes(stored, new)):
        raise InputError(
            f"The study {new.name!r} cannot be resumed, since {'; '.join(changes[:4])}. "
            "Change it back, or give the study a new name."
        )
    spec = new.spec | {
        "algorithms": stored.spec["algorithms"] | new.spec["algorithms"],
        "datasets": list((_sections(stored) | _sections(new)).values()),
        "search": new.spec["search"] | {"queue": stored.spec["search"]["queue"] | new.spec["search"]["queue"]},
    }
    merged = {"spec": spec, "written": stored.written | new.written, "datasets": stored.datasets | new.datasets}
    return dataclasses.replace(stored, **merged)  # type: ignore[arg-type]


def merge_searches(store: StudyStore | None, wanted: list[tuple[str, str, int | None, int]]) -> list[SearchRecord]:
    """A record for each (data set, algorithm, outer fold, trials). A search keeps its id and all its trials."""
    ids = {(s.dataset, s.algorithm, s.outer_fold): s.id for s in (store.searches() if store else [])}
    searches = []
    for dataset, algorithm, outer_fold, trials in wanted:
        number = ids.setdefault((dataset, algorithm, outer_fold), len(ids))
        planned = max(trials, store.next_number(number) if store else 0)
        searches.append(
            SearchRecord(id=number, dataset=dataset, algorithm=algorithm, outer_fold=outer_fold, planned=planned)
        )
    return searches


def _changes(stored: StudyRecord, new: StudyRecord) -> Iterator[str]:
    for name in sorted(stored.datasets.keys() & new.datasets.keys()):
        was, now = stored.datasets[name], new.datasets[name]
        if was.target != now.target:
            yield f"the target of the data set {name} changed from {was.target} to {now.target}"
        elif was.fingerprint != now.fingerprint:
            shapes = (f"{data.rows} × {len(data.features)}" for data in (was, now))
            yield f"the contents of the data set {name} changed (it was {next(shapes)}, and is {next(shapes)})"
        yield from _differences(
            f"datasets.{name}.normal", _sections(stored)[name]["normal"], _sections(new)[name]["normal"]
        )
    for name in sorted(stored.written.keys() & new.written.keys()):
        spaces, queues = zip(
            *((s.spec["algorithms"][name], s.spec["search"]["queue"].get(name)) for s in (stored, new)), strict=True
        )
        yield from _differences(f"algorithms.{name}", *spaces)
        yield from _differences(f"search.queue.{name}", *queues)
    for key in ("task", "search", "validation", "test"):
        yield from _differences(key, stored.spec[key], new.spec[key])


def _differences(key: str, was: Any, now: Any) -> Iterator[str]:
    if key in _FREE_KEYS or key == "search.queue":
        return
    if isinstance(was, dict) and isinstance(now, dict):
        for name in was | now:
            yield from _differences(f"{key}.{name}", was.get(name), now.get(name))
    elif was != now:
        yield f"{key} changed from {json.dumps(was)} to {json.dumps(now)}"


def _sections(study: StudyRecord) -> dict[str, Any]:
    return {section["name"]: section for section in study.spec["datasets"]}
