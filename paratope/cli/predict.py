"""`paratope predict`."""

from pathlib import Path

from paratope.cli.common import Reading, console
from paratope.read_options import DEFAULT_OPTIONS


def predict(model: Path, file: Path, /, *, out: Path, options: Reading = DEFAULT_OPTIONS) -> None:
    """Label each row of a file with an exported model. Columns are matched by name.

    Parameters
    ----------
    model
        A model's folder from `paratope export`.
    file
        The rows to label.
    out
        The CSV or Parquet file to write, with a `prediction` column.
    """
    from paratope.pipelines.model.predict import predict_file

    console.print(f"Wrote {predict_file(model, file, out, options):,} predictions to {out}.")
