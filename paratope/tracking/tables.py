"""The CSV files of a run, which MLflow's UI displays."""

import csv
import io
from collections.abc import Iterable, Sequence

from pyarrow import BufferReader, parquet

from paratope.records import Confusion, StudyRecord, Trial
from paratope.spreadsheet import escape_cell
from paratope.tracking.names import as_text

_FIRST_COLUMNS, _LAST_COLUMNS = 25, 5  # a detector's label comes last


def confusion_table(matrix: Confusion) -> bytes:
    rows = [[actual, *counts] for actual, counts in zip(matrix.actual, matrix.counts, strict=True)]
    return _csv(["actual \\ predicted", *matrix.predicted], rows)


def fold_table(fold_metrics: dict[str, list[float]]) -> bytes:
    folds = max(map(len, fold_metrics.values()))
    return _csv(["metric", *map("fold {}".format, range(folds))], [[name, *row] for name, row in fold_metrics.items()])


def front_table(study: StudyRecord, front: list[Trial]) -> bytes:
    params = list(dict.fromkeys(name for trial in front for name in trial.params))
    rows = []
    for trial in front:
        scores = [trial.metrics[name] for name in study.objectives]
        values = [as_text(trial.params.get(name, "")) for name in params]
        rows.append([trial.number, *scores, *values])
    return _csv(["trial", *(f"search {name}" for name in study.objectives), *params], rows)


def preview(content: bytes, most_rows: int) -> bytes:
    """The corner of a Parquet file, which the UI cannot display. A last line says what is left out."""
    file = parquet.ParquetFile(BufferReader(content))
    names = file.schema_arrow.names
    shown = names[:_FIRST_COLUMNS] + names[_FIRST_COLUMNS:][-_LAST_COLUMNS:]
    corner = file.read(shown, use_threads=False).slice(0, most_rows)
    columns = [map(_rounded, column.to_pylist()) for column in corner.columns]
    rows = list(zip(*columns, strict=True))
    if corner.shape != (file.metadata.num_rows, len(names)):
        rows.append((f"The Parquet file has all {file.metadata.num_rows:,} rows and {len(names):,} columns.",))
    return _csv(corner.column_names, rows)


def _rounded(cell: object) -> object:
    return float(f"{cell:.6g}") if isinstance(cell, float) else cell


def _csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    file = io.StringIO()
    writer = csv.writer(file)
    for row in (header, *rows):
        writer.writerow([escape_cell(cell) if isinstance(cell, str) else cell for cell in row])
    return file.getvalue().encode(errors="replace")
