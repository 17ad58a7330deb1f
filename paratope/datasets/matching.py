"""Finds a training table's columns in a new table: by name, or by position where it has no header."""

from collections.abc import Collection

from paratope.datasets.raw import RawTable, match_name, numbered
from paratope.datasets.schema import Schema, names_of
from paratope.errors import InputError
from paratope.read_options import ReadOptions
from paratope.values.categories import respell
from paratope.values.cells import Cells
from paratope.values.numbers import MISSING_NUMBERS


def match_columns(raw: RawTable, schema: Schema, options: ReadOptions, optional: Collection[str]) -> dict[str, str]:
    """The table's column for each of the training table's that it has. It must have all features but the `optional`."""
    features = names_of(schema)
    dropped = raw.find_all(options.drop)
    target = None if options.target is None else raw.find(options.target)
    available = [name for name in raw.columns if name not in dropped and name != target]
    is_numbered = all(name.startswith(numbered("")) for name in features)
    by_position = not raw.has_header and (options.header is False or is_numbered)
    found = _by_position(raw, schema, available) if by_position else _by_name(raw, schema, available)
    if absent := [name for name in features if name not in found and name not in optional]:
        raw.refuse_repeats([column for name in absent for column in raw.namesakes(name)])
        listed = ", ".join(map(repr, absent[:10])) + (f" and {len(absent) - 10} more" if len(absent) > 10 else "")
        hint = "" if raw.has_header else f" It has {len(available)} columns and no row of names (see --no-header)."
        raise InputError(
            f"{raw.source} lacks {'columns' if absent[1:] else 'a column'} that the model needs: {listed}.{hint}"
        )
    return found if target is None else found | {target_of(schema): target}


def target_of(schema: Schema) -> str:
    """The target's name. Where that is not known, one that no column has."""
    return schema.get("target", "")


def _by_name(raw: RawTable, schema: Schema, available: list[str]) -> dict[str, str]:
    wanted = [*names_of(schema), *schema.get("identifiers", []), target_of(schema)]
    exact = set(available).intersection(wanted)
    others = [name for name in available if name not in exact]
    found = {name: name if name in exact else match_name(name, others) for name in wanted}
    return {name: column for name, column in found.items() if column is not None}


def _by_position(raw: RawTable, schema: Schema, available: list[str]) -> dict[str, str]:
    """The one way in which the columns fit the training table, with or without its labels and its unused columns."""
    if "layout" not in schema:
        return _by_number(raw, schema, available)
    whole, features, target = schema["layout"], names_of(schema), target_of(schema)
    used = {*features, target}
    layouts = {
        "all of the training columns": whole,
        "all but the label": [name for name in whole if name != target],
        "the features and the label": [name for name in whole if name in used],
        "the features alone": features,
    }
    fitting = {
        description: dict(zip(layout, available, strict=True))
        for description, layout in layouts.items()
        if len(layout) == len(available)
    }
    if not fitting and len(available) > 1 and _is_empty(raw, available[-1]):  # a trailing separator
        return _by_position(raw, schema, available[:-1])
    if not fitting and len(raw.columns) == len(whole):  # before some were dropped
        return {name: column for name, column in zip(whole, raw.columns, strict=True) if column in available}
    if not fitting:
        raise InputError(
            f"{raw.source} has no header, and {len(available)} columns. The model needs its {len(features)} features, "
            f"with or without the label, or the {len(whole)} columns of its training table."
        )
    likely = {
        description: found
        for description, found in fitting.items()
        if target not in found or _holds_labels(raw, found[target], schema)
    }
    if len({tuple(found[name] for name in features) for found in (likely or fitting).values()}) > 1:
        raise _ambiguity(raw, list(likely or fitting))
    return next(iter((likely or fitting).values()))


def _by_number(raw: RawTable, schema: Schema, available: list[str]) -> dict[str, str]:
    """For a model that does not know its training table's layout, but for the numbers in its features' names."""
    features = names_of(schema)
    if len(available) == len(features):
        return dict(zip(features, available, strict=True))
    found = _by_name(raw, schema, available)
    spare = [name for name in available if name not in found]
    if len(spare) == 1 and _holds_labels(raw, available[-1], schema) and not _holds_labels(raw, spare[0], schema):
        raise _ambiguity(raw, ["all but the label", "the features and the label"])
    return found


def _ambiguity(raw: RawTable, layouts: list[str]) -> InputError:
    return InputError(
        f"{raw.source} has no header, and its columns could be {' or '.join(layouts)}. Add a header, name the labels "
        "with --target, or --drop the columns that are not features."
    )


def _values(raw: RawTable, name: str) -> list[str]:
    with raw.locating(name):
        return Cells.of(raw.columns[name]).texts(raw.escaped)


def _is_empty(raw: RawTable, name: str) -> bool:
    return not any(_values(raw, name))


def _holds_labels(raw: RawTable, name: str, schema: Schema) -> bool:
    classes = schema.get("classes", [])
    return all(value in classes or value.lower() in MISSING_NUMBERS for value in respell(_values(raw, name), classes))
