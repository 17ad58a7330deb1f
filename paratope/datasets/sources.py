"""Reads whatever a source turns out to be: a file, a frame, a public table or a stored data set."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from paratope.datasets.curation import Curated, curate
from paratope.datasets.dataset import Dataset
from paratope.datasets.formats import read_file
from paratope.datasets.formats.typed import from_frame
from paratope.datasets.raw import RawTable, match_name, split_commas
from paratope.read_options import ReadOptions

Found: TypeAlias = Path | pd.DataFrame | RawTable | Dataset


def curate_source(found: Found, options: ReadOptions, need_target: bool) -> Curated:
    if not isinstance(found, Dataset):
        return curate(read_source(found, options), options, need_target)
    remaining = replace(options, drop=other_than(found.left_out, options.drop))
    return curate(_reopened(found, options), remaining, need_target)


def other_than(gone: Collection[str], columns: tuple[str | int, ...]) -> tuple[str | int, ...]:
    return tuple(column for column in columns if not match_name(str(column), gone))


def _reopened(dataset: Dataset, options: ReadOptions) -> RawTable:
    """A stored table, with the columns that had been set aside and are now asked for."""
    frame, aside = dataset.load(), dataset.load_set_aside()
    wanted = options.keep if options.target is None else (*options.keep, options.target)
    for one in split_commas(wanted, aside.columns):
        if name := match_name(one, aside.columns):
            frame[name] = aside[name]
    raw = from_frame(frame, dataset.name)
    raw.settle(dataset.target)
    return raw


def read_source(source: Path | RawTable | pd.DataFrame, options: ReadOptions) -> RawTable:
    if isinstance(source, Path):
        return read_file(source, options)
    raw = from_frame(source, "The data frame") if isinstance(source, pd.DataFrame) else source
    raw.release_names(options.drop)
    return raw


def with_history(dataset: Dataset, earlier: Dataset) -> Dataset:
    """Carry over what was learnt from the original file."""
    if dataset.fingerprint == earlier.fingerprint:
        return replace(earlier, name=dataset.name)
    gone = {name: why for name, why in earlier.left_out.items() if name not in (*dataset.features, dataset.target)}
    reading = earlier.reading | dataset.reading
    reading["missing"] = [*earlier.reading["missing"], *dataset.reading["missing"]]
    reading["identifiers"] = [*earlier.reading["identifiers"], *dataset.reading["identifiers"]]
    # The stored table's own layout says nothing of the user's files.
    del reading["layout"]
    if "layout" in earlier.reading:
        reading["layout"] = earlier.reading["layout"]
    return replace(dataset, left_out=gone | dataset.left_out, missing_values=reading["missing"], reading=reading)
