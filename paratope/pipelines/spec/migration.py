"""From study store 1 to 2. A study goes on with the defaults, spaces and splits that it was started with."""

import json
import sqlite3
import zlib
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from paratope.errors import InputError
from paratope.tracking.store import OldFormatError, StudyStore, damage
from paratope.tracking.store_writer import locked
from paratope.workspace import STORE_FILE, Workspace

_DEFAULTS: dict[str, Any] = {
    "search": {"pruner": "none", "portfolio": False, "ties": "earliest"},
    "validation": {"folds": 10, "group": "none"},
    "decision": "none",
    "ensemble": False,
}
_DEFAULT_OBJECTIVES = {"classification": ["accuracy"]}

# Version 1 kept a winner's evidence as that of trial −1, and left a winner in place when its trials changed.
_TABLES = """
CREATE TEMP TABLE stale AS SELECT search FROM winners WHERE
    json_extract(record, '$.trials_seen') != (SELECT count(*) FROM trials WHERE trials.search = winners.search);
ALTER TABLE trials ADD COLUMN proper REAL;
ALTER TABLE trials ADD COLUMN seconds REAL;
DROP INDEX ranking;
CREATE INDEX ranking ON trials (search, state, loss, number, proper, seconds);
ALTER TABLE evidence ADD COLUMN rules BLOB;
CREATE TABLE splits (dataset TEXT PRIMARY KEY, content BLOB NOT NULL);
CREATE TABLE probabilities (search INTEGER, number INTEGER, loss REAL, content BLOB, PRIMARY KEY (search, number));
CREATE TABLE looks (dataset TEXT, subject TEXT, PRIMARY KEY (dataset, subject));
CREATE TABLE winner_evidence (
    search INTEGER, part TEXT, record TEXT NOT NULL, predictions BLOB, detectors BLOB, rules BLOB, probabilities BLOB,
    PRIMARY KEY (search, part));
INSERT INTO winner_evidence SELECT search, 'test', record, predictions, detectors, NULL, NULL FROM evidence
    WHERE number = -1;
DELETE FROM evidence WHERE number = -1;
PRAGMA user_version = 2
"""


def open_study(workspace: Workspace, name: str) -> StudyStore:
    """A study of any format. One that cannot be upgraded in place, being read-only or running, is read from a copy."""
    folder = workspace.existing_study(name)
    with suppress(OldFormatError):
        return StudyStore(folder)
    with suppress(InputError, OSError):
        upgrade(workspace, name)
        return StudyStore(folder)
    copy = sqlite3.connect(":memory:", check_same_thread=False)
    with closing(sqlite3.connect(folder / STORE_FILE)) as original:
        original.backup(copy)
    _migrate(copy, workspace, folder)
    return StudyStore(folder, copy)


def upgrade(workspace: Workspace, name: str) -> None:
    """Bring a stored study to the present format, whole or not at all."""
    folder = workspace.existing_study(name)
    with suppress(OldFormatError), StudyStore(folder):
        return
    with locked(folder), closing(sqlite3.connect(folder / STORE_FILE, timeout=60)) as database:
        _migrate(database, workspace, folder)


def _migrate(database: sqlite3.Connection, workspace: Workspace, folder: Path) -> None:
    try:
        with database:
            database.execute("BEGIN IMMEDIATE")
            if database.execute("PRAGMA user_version").fetchone()[0] != 1:  # another process was first
                return
            for statement in _TABLES.split(";"):
                database.execute(statement)
            for (record,) in database.execute("SELECT record FROM study").fetchall():
                study = _migrate_study(database, workspace, json.loads(record))
                _migrate_searches(database, study)
    except sqlite3.OperationalError as error:
        raise InputError(f"Cannot upgrade {folder / STORE_FILE}: {error}.") from None
    except sqlite3.DatabaseError as error:
        raise damage(folder, error) from None


def _migrate_study(database: sqlite3.Connection, workspace: Workspace, study: dict[str, Any]) -> dict[str, Any]:
    from paratope.pipelines.spec import catalog
    from paratope.pipelines.spec.released_splits import released_data

    spec, task = study["spec"], study["task"]
    objectives = {"objectives": _DEFAULT_OBJECTIVES.get(task, [])}
    test = {"method": "none" if task == "selection" else "holdout"}
    study["defaults"] = _DEFAULTS | {"search": _DEFAULTS["search"] | objectives, "test": test}
    spec["search"] |= {"portfolio": False, "ties": "earliest"}
    spec["validation"]["group"] = spec["validation"]["group"] or "none"
    spec |= {"decision": "none", "ensemble": False}

    study["pinned"] = {}
    for name, space in spec["algorithms"].items():
        if (source := space.get("class", name)) in catalog.names():
            study["pinned"][name] = catalog.entries(source)[task].released
    for section in spec["datasets"]:
        name = section["name"]
        study["datasets"][name], splits = released_data(workspace, study, section)
        database.execute("INSERT INTO splits VALUES (?, ?)", (name, splits))
    database.execute("UPDATE study SET record = ?", (json.dumps(study),))
    return study


def _migrate_searches(database: sqlite3.Connection, study: dict[str, Any]) -> None:
    searches = [json.loads(record) for (record,) in database.execute("SELECT record FROM searches")]
    winners = {search: json.loads(record) for search, record in database.execute("SELECT * FROM winners")}
    stale = {search for (search,) in database.execute("SELECT search FROM stale")}
    for search in searches:
        source = study["spec"]["algorithms"][search["algorithm"]].get("class", search["algorithm"])
        # Nothing is known of a user's code, so its search takes the making that it is next run with.
        search["making"] = f"{source}, revision 1" if search["algorithm"] in study["pinned"] else ""
        database.execute("UPDATE searches SET record = ? WHERE id = ?", (json.dumps(search), search["id"]))

    for dataset in study["datasets"]:
        own = [search for search in searches if search["dataset"] == dataset]
        kept = [s["id"] for s in own if s["id"] in winners and _is_current(s, own, winners, stale, database)]
        for search in own:
            if search["id"] not in kept:
                for table in ("winners", "winner_evidence", "model_files"):
                    database.execute(f"DELETE FROM {table} WHERE search = ?", (search["id"],))
        if kept:
            _recommend(database, study, [winners[search] for search in kept])
            database.execute("INSERT INTO looks VALUES (?, '')", (dataset,))


def _is_current(
    search: dict[str, Any], siblings: list[dict[str, Any]], winners: dict[int, Any], stale: set[int], database: Any
) -> bool:
    """Whether a main search's winner follows from all its trials, and its nested test from the outer folds' winners."""
    outer = [s["id"] for s in siblings if s["algorithm"] == search["algorithm"] and s["outer_fold"] is not None]
    if search["outer_fold"] is not None or stale & {search["id"], *outer} or not winners.keys() >= set(outer):
        return False
    return not outer or _test_labels(database, [search["id"]]) == _test_labels(database, outer)


def _test_labels(database: sqlite3.Connection, searches: list[int]) -> bytes:
    query = "SELECT predictions FROM winner_evidence WHERE search = ?"
    packed = (database.execute(query, (search,)).fetchone()[0] for search in searches)
    return b"".join(zlib.decompress(labels) for labels in packed if labels)


def _recommend(database: sqlite3.Connection, study: dict[str, Any], winners: list[dict[str, Any]]) -> None:
    choose = max if next(iter(study["objectives"].values())) == "maximize" else min
    best = choose(winners, key=lambda winner: winner["search_score"])
    record = json.dumps(best | {"recommended": True})
    database.execute("UPDATE winners SET record = ? WHERE search = ?", (record, best["search"]))
