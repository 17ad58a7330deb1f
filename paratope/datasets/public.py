"""The data sets that have a name: scikit-learn's own, and those of OpenML."""

import warnings
from pathlib import Path

import pandas as pd

from paratope.datasets import limits
from paratope.datasets.formats.typed import from_frame
from paratope.datasets.raw import RawTable
from paratope.errors import InputError

BUNDLED = ("iris", "wine", "breast_cancer", "digits")
OPENML_IDS = {"pima": "37", "sonar": "40", "ionosphere": "59"}
PUBLIC_NAMES = (*BUNDLED, *OPENML_IDS)


def is_public(source: str) -> bool:
    return source in PUBLIC_NAMES or source.startswith("openml:")


def read_public(source: str, downloads: Path) -> RawTable:
    """Load a named data set. What has to be downloaded is kept in `downloads`, and read from there next time."""
    return _bundled(source) if source in BUNDLED else _openml(source, downloads)


def _bundled(name: str) -> RawTable:
    from sklearn import datasets

    bunch = getattr(datasets, f"load_{name}")(as_frame=True)
    return from_frame(bunch.data.assign(target=bunch.target_names[bunch.target]), name)


def _openml(source: str, downloads: Path) -> RawTable:
    from sklearn.datasets import fetch_openml

    number = OPENML_IDS.get(source, source.removeprefix("openml:"))
    if not number.isdecimal():
        raise InputError(f"{source!r} needs the number of an OpenML data set, as in openml:37.")
    try:
        with warnings.catch_warnings(action="ignore"):  # each retry warns
            bunch = fetch_openml(data_id=int(number), data_home=downloads, n_retries=1, delay=0.5)
    except OSError as error:
        raise InputError(
            f"Cannot download {source} from OpenML ({error}). It needs the network once; "
            "without it, give the path of a local copy instead."
        ) from error
    except ValueError as error:
        raise InputError(f"OpenML cannot give {source}: {error}") from error
    frame = bunch.frame
    if frame is None:  # a sparse data set
        limits.check_shape(source, *bunch.data.shape)
        frame = pd.DataFrame(bunch.data.toarray(), columns=bunch.feature_names)
        if bunch.target_names:
            frame[bunch.target_names] = bunch.target.reshape(len(frame), -1)
    raw = from_frame(frame, source)
    raw.declared_target = bunch.target_names[0] if len(bunch.target_names) == 1 else None
    return raw
