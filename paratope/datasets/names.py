"""The record that ties a name to a table, as JSON."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from paratope.datasets.dataset import DamagedError, Dataset
from paratope.datasets.formats.typed import FORMAT, check_format
from paratope.datasets.leaks import IDENTIFIES_ROWS
from paratope.datasets.writing import atomically
from paratope.errors import InputError


def read_record(path: Path, tables: Path) -> Dataset:
    try:
        record = json.loads(path.read_bytes())
        check_format(version := record.pop("format"), str(path))
        record = _upgraded(record) if version == 1 else record
        return Dataset(**record, name=path.stem, path=tables / f"{record['fingerprint']}.parquet")
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        raise DamagedError(path, path.stem) from None


def write_record(dataset: Dataset, path: Path) -> None:
    # Without paths, so that a workspace can be moved.
    record = {key: value for key, value in asdict(dataset).items() if key not in ("name", "path")}
    with atomically(path) as draft:
        draft.write_text(json.dumps({"format": FORMAT, **record}))


def _upgraded(record: dict[str, Any]) -> dict[str, Any]:
    """Version 1 had no dates or durations, and kept nothing of the notation but the missing values."""
    reading = {
        "missing": record["missing_values"],
        "classes": [str(label) for label in record["classes"]],
        "identifiers": [name for name, reason in record["left_out"].items() if reason == IDENTIFIES_ROWS],
    }
    target = {} if record["target"] is None else {"target": record["target"]}
    return record | {"reading": reading | target, "time_features": {}}
