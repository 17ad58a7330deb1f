"""`paratope predict`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from paratope import workspace as places
from paratope.cli.common import Reading, Workspace, console
from paratope.cli.imports import quick_imports
from paratope.errors import InputError, suggestion
from paratope.read_options import DEFAULT_OPTIONS

if TYPE_CHECKING:
    from paratope.pipelines.model import Model

_MOST_NOTES = 40


def predict(
    model: str,
    file: Path,
    /,
    *,
    out: Path,
    explain: Annotated[bool, Parameter(negative="")] = False,
    dataset: str | None = None,
    algorithm: str | None = None,
    options: Reading = DEFAULT_OPTIONS,
    workspace: Workspace = places.DEFAULT_WORKSPACE,
) -> None:
    """Label each row of a file. Columns are matched by name, and read as in training.

    Parameters
    ----------
    model
        A model's folder from `paratope export`, or a study's name.
    file
        The rows to label.
    out
        The CSV, TSV or Parquet file to write: the identifier columns and those of --keep, `prediction`, and
        `probability.LABEL` for each class.
    explain
        Add an `explanation` of each prediction.
    dataset
        Of a study with several data sets, the one whose model to use.
    algorithm
        Of a study, use this algorithm's model instead of the recommended one.
    """
    with quick_imports():
        from paratope.pipelines.model.predict import predict_file

        chosen = _chosen_model(model, dataset, algorithm, workspace)
    labelled = predict_file(chosen, file, out, options, explain)
    for note in labelled.notes[:_MOST_NOTES]:
        console.print(note)
    if more := labelled.notes[_MOST_NOTES:]:
        console.print(f"… and {len(more):,} more such notes.")
    console.print(f"Wrote {labelled.rows:,} predictions to {out}.")
    if score := labelled.score:
        console.print(
            f"On the {score.rows.total():,} rows with a label: accuracy {score.accuracy:.3f}, balanced accuracy "
            f"{score.balanced_accuracy:.3f}. That is a fair score only of rows that the model was not trained on."
        )


def _chosen_model(model: str, dataset: str | None, algorithm: str | None, workspace: Path) -> "Model":
    from paratope.pipelines.model.predict import open_model

    folder, studies = Path(model), places.Workspace(workspace).study_names()
    if model in studies and not (folder / "data" / "model.json").exists():
        from paratope.pipelines.results.result import StudyResult

        return StudyResult(model, workspace).best_estimator(dataset, algorithm).model_
    if not folder.exists():
        raise InputError(f"{model} is not a model's folder, nor a study in {workspace}. {suggestion(model, studies)}")
    if dataset or algorithm:
        raise InputError("--dataset and --algorithm choose among a study's models, and a folder holds only one.")
    return open_model(folder)
