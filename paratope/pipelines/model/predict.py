"""Labelling a file with an exported model."""

import sys
from pathlib import Path

import pandas as pd

from paratope.datasets import read_for_model, write_table
from paratope.errors import InputError
from paratope.pipelines.model import Model
from paratope.read_options import ReadOptions


def predict_file(model_folder: Path, source: Path, out: Path, options: ReadOptions) -> int:
    """Write a `prediction` for each row of `source`, and return how many there are."""
    if not (model_folder / "data" / "model.json").exists():
        below = [str(file.parents[1]) for file in sorted(model_folder.glob("*/*/model/data/model.json"))]
        hint = f"Try {' or '.join(below[:3])}." if below else "`paratope export` writes one as DATASET/ALGORITHM/model."
        raise InputError(f"{model_folder} is not a model's folder. {hint}")
    if out.exists() and source.exists() and out.samefile(source):
        raise InputError(f"--out would overwrite {source}. Choose another file.")
    sys.path.append(str(Path.cwd()))  # for users' own classes
    model = Model.load(model_folder / "data")
    predictions = model.predict(read_for_model(source, model.schema, options))
    write_table(pd.DataFrame({"prediction": predictions}), out)
    return len(predictions)
