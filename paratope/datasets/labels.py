"""Chooses the target column and reads its labels."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from paratope.datasets import limits
from paratope.datasets.columns import texts
from paratope.datasets.raw import TARGET_NAMES, RawTable, split_commas
from paratope.errors import InputError, suggestion
from paratope.read_options import ReadOptions
from paratope.values.categories import meaning
from paratope.values.cells import Cells
from paratope.values.numbers import MISSING_NUMBERS, is_number, is_word

Label = int | bool | str


def choose_target(raw: RawTable, names: list[str], options: ReadOptions, needed: bool) -> str | None:
    """The column that is named, else declared, else evident among `names`."""
    if options.target is not None:
        if (target := raw.find(options.target)) not in names:
            raise InputError(f"Column {target!r} cannot be both the target and dropped.")
        return target
    if raw.declared_target in names:
        return raw.declared_target
    if raw.settled and not needed:
        return None
    evident = [name for name in names if name.casefold() in TARGET_NAMES]
    if len(evident) == 1:
        return evident[0]
    # A last column that the format declares as nominal is the class by Weka's convention.
    if not evident and (needed or names[-1] in raw.declared_text) and _last_is_evident(raw, names):
        raw.notes.append(f"The last column, {names[-1]!r}, is taken as the target; --target names another.")
        return names[-1]
    if not (needed or evident):
        return None
    candidates = evident or [name for name in names if _has_few_values(raw, name)] or names
    shown = candidates if len(candidates) <= 20 else [*candidates[:10], "…", *candidates[-10:]]
    raise InputError(f"{raw.source} has no evident target. Name it with --target; candidates: {', '.join(shown)}.")


def _last_is_evident(raw: RawTable, names: list[str]) -> bool:
    if not _has_few_values(raw, names[-1]):
        return False
    if not raw.has_header or len(names) < 3:
        return True
    # In "diagnosis, F1, …, F22" the last column is only one more feature.
    first, previous, last = (re.sub(r"\d+", "", names[index]) for index in (0, -2, -1))
    return not (first != previous == last and _has_few_values(raw, names[0]))


def _has_few_values(raw: RawTable, name: str) -> bool:
    with raw.locating(name):
        cells = Cells.of(raw.columns[name])
    values = cells.spellings.filter(~cells.among(["", "?"]))
    rows = len(cells.codes)
    if not 0 < len(values) <= min(limits.MAX_CLASSES, max(3, rows // 2)):
        return False
    if any(map(is_word, values.to_pylist())):
        return True
    fractional = pc.any(pc.match_substring_regex(values, r"[.,]0*[1-9]")).as_py()
    return not fractional and len(values) <= min(100, max(3, rows**0.5))


def read_labels(raw: RawTable, target: str, options: ReadOptions) -> pd.Categorical:
    """The labels as text, missing where a row has none."""
    with raw.locating(target):
        cells = Cells.of(raw.columns[target])
    labels = texts(raw, target, cells, options)
    if target not in raw.literal or (raw.settled and target != raw.declared_target):
        labels = _tidied(raw, target, cells, labels, options)
    elif options.similar_labels == "merge":
        labels = _merge_similar(raw, target, cells, labels, allowed=True)
    count, rows = len(set(labels) - {None}), len(cells.codes)
    if count > limits.MAX_CLASSES or (count > max(20, rows / 2) and not raw.settled):
        raise InputError(
            f"{raw.source}: {target!r} has {count:,} different values in {rows:,} rows, too many for classes "
            f"(at most {limits.MAX_CLASSES:,}, and half the rows). Name another column with --target."
        )
    return cells.categorical(labels)


def _tidied(
    raw: RawTable, target: str, cells: Cells, labels: list[str | None], options: ReadOptions
) -> list[str | None]:
    if len(labels) > 2 * limits.MAX_CLASSES:
        return labels  # too many in any case
    # Among numbered classes NA is a missing number. "None" and "-" are names that people do give to a class.
    gaps = {label for label in labels if label and label.lower() in set(MISSING_NUMBERS) - {"none", "-"}}
    others = set(labels) - gaps - {None}
    numbered = len(others) > 1 and all(label and is_number(label) for label in others)
    if numbered and target not in raw.find_all(options.text):
        labels = [None if label in gaps else label for label in labels]
    if options.similar_labels != "keep":
        labels = _merge_similar(raw, target, cells, labels, allowed=options.similar_labels == "merge")
    return labels


def _merge_similar(
    raw: RawTable, target: str, cells: Cells, labels: list[str | None], allowed: bool
) -> list[str | None]:
    """Give labels that differ only in spelling the commonest one, or stop if the user has not asked for that."""
    commonest: dict[object, str] = {}
    merged = list(labels)
    for index in np.argsort(-cells.counts, kind="stable"):
        if (label := labels[index]) is None:
            continue
        merged[index] = usual = commonest.setdefault(meaning(label), label)
        if usual != label and not allowed:
            raise InputError(
                f"{raw.locate(int((cells.codes == index).argmax()), target)}: the label {label!r} differs from "
                f"{usual!r} only in case or spelling. Correct it, or set --similar-labels to merge or keep."
            )
    return merged


def rows_of_classes(labels: pd.Categorical, options: ReadOptions, source: str) -> np.ndarray:
    """Which rows belong to the classes that the user asked for."""
    known = list(labels.categories)
    by_meaning = defaultdict(list)
    for label in known:
        by_meaning[meaning(label)].append(label)
    chosen: list[str] = []
    for wanted in split_commas(options.classes, known):
        matches = [wanted] if wanted in known else by_meaning[meaning(wanted)]
        if len(matches) != 1:
            raise InputError(f"{source} has no class {wanted!r}. {suggestion(wanted, known)}")
        chosen += matches
    return labels.isin(chosen)


def typed_labels(labels: pd.Categorical) -> np.ndarray | pd.Categorical:
    """Integers or booleans if they would be written back exactly as they were read, else text."""
    names = list(labels.categories)
    if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", name) for name in names):
        return np.array([int(name) for name in names])[labels.codes]
    if set(names) <= {"True", "False"}:
        return np.array([name == "True" for name in names])[labels.codes]
    return labels
