"""Writing a study's results as files that need neither the workspace nor MLflow's database."""

import io
import json
import shutil
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from paratope.datasets import write_table
from paratope.pipelines.model.joining import why_unloadable
from paratope.pipelines.results.best_file import best_study
from paratope.pipelines.results.export_folder import replacing_export
from paratope.pipelines.results.findings import Entry, Findings
from paratope.pipelines.results.tables import write_tables
from paratope.pipelines.results.trials import trial_table
from paratope.pipelines.spec.restating import Restatement
from paratope.pipelines.spec.study_file import as_yaml
from paratope.tracking.model_folder import write_model


@dataclass(frozen=True, kw_only=True)
class ExportOptions:
    dataset: str | None = None
    algorithm: str | None = None
    trial: int | None = None
    with_data: bool = False
    optuna: bool = True
    figures: bool = True


def export_study(findings: Findings, folder: Path, options: ExportOptions) -> list[str]:
    """Returns what the user should know of it."""
    with replacing_export(folder, findings.plan.record) as draft:
        entries = findings.select(options.dataset, options.algorithm)
        places = {Path(entry.search.dataset, entry.search.algorithm): entry for entry in entries}
        if options.trial is not None:
            for entry in findings.by_hand(options.trial, [entry.search for entry in entries]):
                places[Path(entry.search.dataset, entry.search.algorithm, f"trial-{options.trial}")] = entry
        copies = _copy_data(findings, entries, draft) if options.with_data else {}
        copies = {file: folder / copy for file, copy in copies.items()}
        restatement = Restatement(findings.workspace, findings.plan.record, folder, copies)
        for place, entry in places.items():
            _write_entry(findings, entry, draft / place, replace(restatement, folder=folder / place))
        (draft / "study.yaml").write_text(as_yaml(restatement.whole(findings.plan.all_searches)), encoding="utf-8")
        _write_results(findings, entries, draft, options)
    return [note for place, entry in places.items() for note in _notes(findings, entry, folder / place)]


def _copy_data(findings: Findings, entries: list[Entry], draft: Path) -> dict[str, Path]:
    """By the workspace's file, its place in the export."""
    copies = {}
    for dataset in dict.fromkeys(entry.search.dataset for entry in entries):
        data = findings.plan.record.datasets[dataset]
        (draft / dataset).mkdir()
        for file, name in ((data.file, "data.parquet"), (data.test_file, "test.parquet")):
            if file:
                copies[file] = Path(dataset, name)
                shutil.copyfile(findings.workspace.datasets / file, draft / dataset / name)
    return copies


def _write_entry(findings: Findings, entry: Entry, folder: Path, restatement: Restatement) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "best.yaml").write_text(as_yaml(best_study(findings.plan, entry, restatement)), encoding="utf-8")
    scores = asdict(entry.winner) | {"caveat": findings.plan.record.datasets[entry.search.dataset].caveat}
    del scores["traceback"]  # it has the user's paths
    _write_json(scores, folder / "scores.json")
    findings.predictions(entry).to_parquet(folder / "predictions.parquet", index=False)
    for name, parquet in (("detectors", entry.tested.detectors), ("rules", entry.tested.rules)):
        if parquet:
            write_table(pd.read_parquet(io.BytesIO(parquet)), folder / f"{name}.csv")
    if entry.model_files and not why_unloadable(entry.model_files):
        write_model(entry.model_files, folder / "model")


def _write_results(findings: Findings, entries: list[Entry], draft: Path, options: ExportOptions) -> None:
    def is_wanted(dataset: str, algorithm: str) -> bool:
        return options.dataset in (None, dataset) and options.algorithm in (None, algorithm)

    summary = [row for row in findings.summary if is_wanted(row["dataset"], row["algorithm"])]
    _write_json(summary, draft / "summary.json")
    comparison = findings.comparison
    pairs = [pair for pair in comparison.pairs if options.dataset in (None, pair.dataset)]
    _write_json(asdict(replace(comparison, pairs=pairs)), draft / "comparison.json")
    write_tables(summary, comparison, draft)
    for name, retired in (("trials", False), ("retired_trials", True)):
        trials = trial_table(findings.store, retired)
        trials = trials.loc[list(map(is_wanted, trials["dataset"], trials["algorithm"]))]
        if len(trials) or not retired:
            trials.to_parquet(draft / f"{name}.parquet", index=False)
    if options.figures:
        from paratope.pipelines.results.report.files import write_figures

        write_figures(findings, entries, draft / "figures")
    if options.optuna:
        from paratope.pipelines.results.optuna_export import write_optuna_database

        searches = [search for search in findings.plan.searches if is_wanted(search.dataset, search.algorithm)]
        write_optuna_database(findings.plan, findings.store, searches, draft / "optuna.db")


def _notes(findings: Findings, entry: Entry, folder: Path) -> Iterator[str]:
    description = entry.tested.description
    if caveat := findings.plan.record.datasets[entry.search.dataset].caveat:
        yield f"{entry.search.dataset}: {caveat}"
    if entry.winner.problem:
        yield f"The winner of {entry.search.algorithm} on {entry.search.dataset}: {entry.winner.problem}"
    if entry.model_files and (reason := why_unloadable(entry.model_files)):
        yield f"{folder} has no model, since {reason}."
    elif entry.model_files and (rows := description.get("training_rows_kept")):
        yield f"{folder / 'model'} holds {rows}. Share it only where you may share the data."


def _write_json(content: Any, path: Path) -> None:
    path.write_text(json.dumps(content, indent=2) + "\n")
