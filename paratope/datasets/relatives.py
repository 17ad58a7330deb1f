"""Finds the rows that belong together: those of one subject, and copies of one record."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from paratope.errors import InputError

Keys = NDArray[np.uint64]

_PEOPLE = "patient|participant|speaker|person|individual|respondent|volunteer|donor|proband|writer|signer"
# These may also head a column of categories, such as subject: history, or customer: retail.
_ROLES = "subject|subj|customer|cust|client|user|student|pupil|employee|player|author|actor|animal|mouse|rat"
# And these a column of counts.
_OTHERS = "member|doctor|physician|family|household|child|mother|twin|dog|cow|case|sample|specimen|recording|account"
_SUBJECT = f"{_PEOPLE}|{_ROLES}|{_OTHERS}"
_ID = "id|ids|uuid|guid|identifier"
_TAG = f"{_ID}|no|nr|nbr|num|number|code|key|name|ref|idx|index|hash"
_SUBJECT_ID = f"(.* )?({_SUBJECT}|pat|pt)( ?({_TAG}))+|({_ID}|code) ?({_SUBJECT})|{_ID}|[pu]id|mrn|usubjid"
_THING_ID = f".* ({_ID})|({_ID}) .*|name"
_CATEGORY = r"\b(type|category|class|kind|status|source|disposition|level|code|country|region|state|city)\b"
_MANY_VALUES = 20
_NOTHING, _THINGS, _SUBJECTS = range(3)

_FAR_MORE_OFTEN = 5
_NEAR_MISSES_PER_MATCH = 8


def subject_column(frame: pd.DataFrame, kept: Collection[str] = ()) -> str | None:
    """The column that names a repeating subject, such as a patient; or else a thing, unless it is to be `kept`."""
    named = {name: _what_it_names(name, frame[name]) for name in frame.columns if may_name_subjects(name)}
    subjects = [name for name in named if named[name] == _SUBJECTS]
    candidates = subjects or [name for name in named if named[name] == _THINGS and name not in kept]
    if len(candidates) > 1:
        raise InputError(
            f"the columns {' and '.join(map(repr, candidates))} each seem to name a subject with several rows. "
            "Say whose rows must stay together with --group COLUMN (validation.group), or give --group none"
        )
    return candidates[0] if candidates else None


def may_name_subjects(name: str) -> bool:
    return bool(re.fullmatch(f"{_SUBJECT_ID}|{_THING_ID}|{_SUBJECT}", _words(name)))


def row_keys(frame: pd.DataFrame) -> Keys:
    """A hash of each row's values, whatever the order of the columns and the types of their numbers."""
    keys = np.zeros(len(frame), np.uint64)
    for name in sorted(frame.columns):
        keys = pd.util.hash_array(keys + _cell_keys(frame[name]))
    return keys


def find_copies(features: pd.DataFrame, keys: Keys) -> NDArray[np.bool_]:
    """Which rows are copies of one another: equal, and far more often than their values could be by chance."""
    from scipy.stats import poisson

    _, first_rows, record_of_row, sizes = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    if sizes.max() == 1:
        return np.zeros(len(keys), bool)
    records = features.take(first_rows)
    matches = _chance_matches(records, sizes) + _near_misses(records, sizes) / _NEAR_MISSES_PER_MATCH

    # Go from the least likely record to the likeliest, as far as chance explains only a small part of the repeats.
    ranked = np.argsort(matches, kind="stable")
    repeated = np.cumsum(sizes[ranked] > 1)
    by_chance = np.cumsum(-np.expm1(-matches[ranked] / 2))
    is_unexplained = poisson.sf(repeated - 1, _FAR_MORE_OFTEN * by_chance) < 0.001
    most_matches = matches[ranked][is_unexplained].max(initial=-1)
    return ((sizes > 1) & (matches <= most_matches))[record_of_row]


def joined(*ties: NDArray[np.integer]) -> NDArray[np.int32]:
    """A code for each set of rows that any of the ties connect. A tie has a code for each row, or -1."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    rows, partners = [], []
    for codes in ties:
        tied = np.flatnonzero(codes >= 0)
        _, firsts, position = np.unique(codes[tied], return_index=True, return_inverse=True)
        rows.append(tied)
        partners.append(tied[firsts][position])
    edges = np.concatenate(rows), np.concatenate(partners)
    graph = coo_array((np.ones(len(edges[0])), edges), shape=(len(ties[0]),) * 2)
    return np.asarray(connected_components(graph, directed=False)[1], np.int32)


def _words(name: str) -> str:
    """`PatientID`, `patient_id` and `Patient #` all become `patient id`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).replace("#", " id")
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def _what_it_names(name: str, column: pd.Series) -> int:
    words, values = _words(name), pd.Series(np.asarray(column.dropna().unique()))
    is_measured = values.dtype.kind in "mMb" or (values.dtype.kind == "f" and (values % 1).any())
    if is_measured or not 1 < len(values) < column.count():
        return _NOTHING
    if re.fullmatch(_SUBJECT_ID, words):
        return _SUBJECTS
    if not re.fullmatch(_SUBJECT, words):
        return _THINGS if len(values) > _MANY_VALUES and not re.search(_CATEGORY, words) else _NOTHING
    are_codes = not values.astype(str).str.fullmatch(r"\D{3,}").all()
    is_plain = re.fullmatch(_PEOPLE, words) or (are_codes and re.fullmatch(_ROLES, words))
    return _SUBJECTS if len(values) > (2 if is_plain else _MANY_VALUES) else _NOTHING  # two are a yes and a no


def _cell_keys(column: pd.Series) -> Keys:
    if column.dtype.kind in "iuf" and column.abs().max() < 2**53:
        column = (column.astype(float) + 0.0).fillna(np.inf)  # one bit pattern for 0 and -0, and one for a gap
    return np.asarray(pd.util.hash_pandas_object(column, index=False))


def _chance_matches(records: pd.DataFrame, sizes: NDArray[np.intp]) -> NDArray[np.float64]:
    """How many rows would equal each record by chance.

    Columns depend on each other, so a value's chance is judged by the other records that agree on all earlier
    columns, and is never less than its share of the whole column. A gap is no evidence.
    """
    rows = sizes.sum()
    matches = np.full(len(records), rows - 1.0)
    prefix, agreed = np.zeros(len(records), np.intp), rows - sizes
    for _, column in records.items():
        values = pd.factorize(column, use_na_sentinel=False)[0]
        share = _rows_alike(values, sizes) / rows
        prefix = pd.factorize(prefix * len(records) + values)[0]
        still_agree = _rows_alike(prefix, sizes) - sizes
        chance = np.maximum(share, (still_agree + share) / (agreed + 1))
        matches *= np.where(column.isna(), 1, chance)
        agreed = still_agree
    return matches


def _near_misses(records: pd.DataFrame, sizes: NDArray[np.intp]) -> NDArray[np.float64]:
    """How many rows differ from each record in just one column. Where rows coincide by nature, many more nearly do."""

    def term(position: int) -> Keys:
        return pd.util.hash_array(_cell_keys(records.iloc[:, position]) + np.uint64(position))

    positions = range(records.shape[1])
    whole = sum(map(term, positions))
    misses = np.zeros(len(records))
    for position in positions:
        misses += _rows_alike(pd.factorize(whole - term(position))[0], sizes) - sizes
    return misses


def _rows_alike(codes: NDArray[np.intp], sizes: NDArray[np.intp]) -> NDArray[np.float64]:
    """For each record, how many rows have its code."""
    return np.bincount(codes, sizes)[codes].astype(float)
