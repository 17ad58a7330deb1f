"""From a study's `datasets` entry to a table with its splits, and from the stored record to the same table again."""

import re
from dataclasses import replace
from pathlib import Path

import pandas as pd

from paratope.datasets import Dataset, DatasetStore
from paratope.datasets.raw import match_name
from paratope.errors import InputError, suggestion
from paratope.pipelines.spec.relatives import find_relatives, find_subjects
from paratope.pipelines.spec.study_file import DataSection, DecisionSection, StudyFile
from paratope.pipelines.spec.tables import stored_rows, table_of
from paratope.pipelines.spec.validation import check_validation, design_of, make_splits
from paratope.pipelines.tasks import TASKS, Task
from paratope.pipelines.tasks.metrics import LABEL_METRICS
from paratope.pipelines.tasks.packing import unpack_splits
from paratope.pipelines.tasks.table import Table
from paratope.read_options import ReadOptions
from paratope.records import DataRecord
from paratope.workspace import Workspace


def prepare_data(
    section: DataSection, study: StudyFile, task: str, folder: Path, workspace: Workspace, *, is_hurried: bool = False
) -> tuple[str, DataRecord, Table]:
    """Store the data set and split it. With little time, `test: auto` is a holdout."""
    check_validation(study.validation, TASKS[task])
    for source in (section.source, *([] if section.test is None else [section.test])):
        if not isinstance(source, str | Path | pd.DataFrame):
            raise InputError(f"datasets: a source is a name, a path or a DataFrame; got {source!r:.60}.")
    store = DatasetStore(workspace.datasets)
    dataset, group = _add(store, section, study, TASKS[task], folder)
    try:
        record = _record(store, dataset, group, section, study, folder)
        return dataset.name, *_split(workspace, record, study, TASKS[task], is_hurried)
    except InputError as error:
        raise _about(dataset, error) from None


def load_table(workspace: Workspace, record: DataRecord, packed_splits: bytes, study: StudyFile, task: str) -> Table:
    splits, groups = unpack_splits(packed_splits)
    table = table_of(*stored_rows(workspace, record), record, study, TASKS[task])
    return replace(table, splits=splits, groups=groups)


def _add(
    store: DatasetStore, section: DataSection, study: StudyFile, task: Task, folder: Path
) -> tuple[Dataset, str | None]:
    """The stored table, with every column that the study uses, and the one that names its subjects."""
    source, name, validation = section.source, section.name, study.validation
    if isinstance(source, str) and source.startswith("random-tests:"):
        source, name = _random_tests(source, study.search.seed), name or source.partition(":")[2]

    def keeping(*columns: str) -> ReadOptions:
        return replace(section.options, keep=(*section.options.keep, *columns))

    def add(*columns: str) -> Dataset:
        return store.add(source, keeping(*columns), name=name, base=folder, need_target=task.needs_labels)

    def peek(columns: list[str]) -> pd.DataFrame:
        return store.peek(source, keeping(*columns), base=folder, need_target=False).filter(columns)

    group = None if validation.group in ("auto", "none") else validation.group
    used = [column for column in (group, section.weight, validation.order, validation.column) if column]
    dataset = add(*used)
    if validation.group != "auto" or not task.has_test:
        return dataset, group
    try:
        group = find_subjects(dataset, used, [str(column) for column in section.options.keep], peek)
    except InputError as error:
        raise _about(dataset, error) from None
    return (dataset if group is None or group in dataset.features else add(*used, group)), group


def _record(
    store: DatasetStore, dataset: Dataset, group: str | None, section: DataSection, study: StudyFile, folder: Path
) -> DataRecord:
    """All that can be said before the table is split."""
    group = _feature(group, "validation.group", dataset)
    weight = _feature(section.weight, "weight", dataset)
    order = _feature(study.validation.order, "validation.order", dataset)
    fold = _feature(study.validation.column, "validation.column", dataset)
    no_features = [column for column in (group, weight, order, fold) if column]
    features = [column for column in dataset.features if column not in no_features]
    if not features:
        raise InputError(f"it has no features besides {', '.join(no_features)}")
    test = None
    if section.test is not None:
        test = store.add_like(section.test, dataset, section.options, base=folder, optional=no_features)
    identifiers = [*dataset.reading.get("identifiers", []), *([group] if group else [])]
    # The study has its own word on repeated rows and on its subjects.
    notes = [note for note in dataset.notes if not note.startswith(("Duplicate rows", f"Column {group!r} alone"))]
    return DataRecord(
        file=dataset.path.relative_to(store.root).as_posix(),
        fingerprint=dataset.fingerprint,
        target=dataset.target,
        features=features,
        rows=dataset.rows,
        classes=dataset.classes,
        class_counts=dataset.class_counts,
        missing_values=dataset.missing_values,
        reading={**dataset.reading, "identifiers": list(dict.fromkeys(identifiers))},
        notes=[*notes, *(test.notes if test else [])],
        group=group,
        weight=weight,
        normal=section.normal,
        positive=section.positive,
        test_file=test.path.relative_to(store.root).as_posix() if test else None,
    )


def _split(
    workspace: Workspace, record: DataRecord, study: StudyFile, task: Task, is_hurried: bool
) -> tuple[DataRecord, Table]:
    frame, test_file_rows = stored_rows(workspace, record)
    table = table_of(frame, test_file_rows, record, study, task)
    is_apart = study.validation.group == "none" or not task.has_test
    relatives = find_relatives(table, None if record.group is None else frame[record.group], is_apart=is_apart)
    table.groups = relatives.groups
    design = design_of(study, task, table, frame, is_hurried)
    table.splits = task.checked_splits(table, make_splits(design, study.validation, task, table, frame, relatives))

    notes = [*record.notes, *relatives.notes, *task.notes(table)]
    if task.has_probabilities:
        positive = table.classes.tolist()[table.positive]
        if record.positive is None and _has_use_for_positive(table, study):
            notes.append(f"The positive class is the rarest, {positive!r}; `positive` names another.")
        record = replace(record, positive=positive)
    return replace(
        record, classes=table.classes.tolist(), notes=notes, copies=relatives.copies, test=design.test
    ), table


def _has_use_for_positive(table: Table, study: StudyFile) -> bool:
    objectives = [LABEL_METRICS[name] for name in study.search.objectives if name in LABEL_METRICS]
    aims_at_recall = isinstance(study.decision, DecisionSection) and study.decision.min_recall is not None
    return len(table.classes) == 2 or aims_at_recall or any(metric.is_of_positive for metric in objectives)


def _feature(written: str | None, key: str, dataset: Dataset) -> str | None:
    if written is None:
        return None
    if column := match_name(written, dataset.features):
        return column
    raise InputError(f"{key} must name a column other than the target. {suggestion(written, dataset.features)}")


def _about(dataset: Dataset, error: InputError) -> InputError:
    reason = str(error)
    return InputError(f"Data set {dataset.name}: {reason}{'' if reason.endswith(('.', '?')) else '.'}")


def _random_tests(source: str, seed: int) -> pd.DataFrame:
    from paratope.algorithms.bbdt import random_tests

    if not (shape := re.fullmatch(r"random-tests:(\d+)x(\d+)", source)):
        raise InputError(f"A generated matrix is written random-tests:TESTSxFEATURES, such as 1000x50; got {source!r}.")
    matrix = random_tests(int(shape[1]), int(shape[2]), seed=seed)
    return pd.DataFrame(matrix.astype("int8"), columns=[f"z{n + 1}" for n in range(matrix.shape[1])])
