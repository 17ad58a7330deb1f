"""Writing a study's results as files that need neither the workspace nor MLflow's database."""

import io
import json
import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from paratope.datasets import write_table
from paratope.errors import InputError
from paratope.pipelines.results.comparison import compare
from paratope.pipelines.results.findings import Finalist, Findings, trial_table
from paratope.pipelines.results.tables import results_table, to_latex, to_markdown
from paratope.pipelines.spec.space import Choice, write_dimension
from paratope.pipelines.spec.study_file import write_study_file
from paratope.tracking.model_folder import write_model


def export_study(findings: Findings, folder: Path, trial: int | None, with_optuna: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and an export needs a folder.")
    chosen = [] if trial is None else findings.chosen(trial)
    for finalist in findings.finalists:
        _write_finalist(findings, finalist, folder, "")
    for finalist in chosen:
        _write_finalist(findings, finalist, folder, f"trial-{trial}")
    _write_json(findings.summary, folder / "summary.json")
    _write_json(asdict(compare(findings)), folder / "comparison.json")
    _one_type_per_column(trial_table(findings.store)).to_parquet(folder / "trials.parquet", index=False)
    table = results_table(findings.summary)
    write_table(table, folder / "results.csv")
    (folder / "results.md").write_text(to_markdown(table), encoding="utf-8")
    (folder / "results.tex").write_text(to_latex(table), encoding="utf-8")
    if with_optuna:
        from paratope.pipelines.search.samplers.optuna_export import write_optuna_database

        write_optuna_database(findings.plan, findings.store, folder / "optuna.db")


def _write_finalist(findings: Findings, finalist: Finalist, root: Path, subfolder: str) -> None:
    dataset = finalist.search.dataset
    folder = root / dataset / finalist.search.algorithm / subfolder
    folder.mkdir(parents=True, exist_ok=True)
    data = root / dataset / "data.parquet"
    shutil.copyfile(findings.workspace.datasets / findings.plan.record.datasets[dataset].file, data)
    source = f"{'../../' if subfolder else '../'}{data.name}"
    write_study_file(_fixed_study(findings, finalist, source), folder / "best.yaml")
    _write_json(asdict(finalist.winner), folder / "scores.json")
    findings.predictions(finalist).to_parquet(folder / "predictions.parquet", index=False)
    if finalist.evidence.detectors:
        write_table(pd.read_parquet(io.BytesIO(finalist.evidence.detectors)), folder / "detectors.csv")
    if finalist.model_files:
        if (folder / "model" / "MLmodel").exists():
            shutil.rmtree(folder / "model")
        write_model(finalist.model_files, folder / "model")


def _fixed_study(findings: Findings, finalist: Finalist, source: str) -> dict[str, Any]:
    """A study of one trial, on the same folds with the same seeds."""
    record, search = findings.plan.record, finalist.search
    algorithm = findings.plan.algorithms[search.algorithm]
    section = next(section for section in findings.plan.study.datasets if section.name == search.dataset)
    stored = record.datasets[search.dataset]
    data = {"source": source, "name": search.dataset, "target": stored.target, "missing": stored.missing_values or None}
    # Parameters whose condition did not hold were left at their defaults.
    params = {name: algorithm.space.defaults[name] for name in algorithm.space.dimensions} | finalist.trial.params
    fixed = {name: write_dimension(Choice(choices=[json.loads(json.dumps(value))])) for name, value in params.items()}
    return {
        "name": f"{record.name[:40]}-{search.dataset[:20]}-{search.algorithm[:20]}-trial-{finalist.trial.number}",
        "task": record.task,
        "datasets": [{key: value for key, value in (data | {"normal": section.normal}).items() if value is not None}],
        "algorithms": {
            search.algorithm: ({} if algorithm.source == algorithm.name else {"class": algorithm.source}) | fixed
        },
        "search": {"trials": 1, "objectives": list(record.objectives), "seed": findings.plan.study.search.seed},
        "validation": record.spec["validation"],
        "test": record.spec["test"],
    } | ({"python_path": record.spec["python_path"]} if "." in algorithm.source else {})


def _one_type_per_column(table: pd.DataFrame) -> pd.DataFrame:
    """Parquet needs it. A parameter that is now a word and now a number, or a list, becomes text."""
    for name in table.columns[table.dtypes == "object"]:
        if pd.api.types.infer_dtype(table[name]) not in ("boolean", "string", "empty"):
            table[name] = table[name].map(lambda v: v if isinstance(v, str) else json.dumps(v), na_action="ignore")
    return table


def _write_json(content: Any, path: Path) -> None:
    path.write_text(json.dumps(content, indent=2) + "\n")
