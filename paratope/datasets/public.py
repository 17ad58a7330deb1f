"""The data sets that have a name: scikit-learn's own, and those of OpenML."""

import warnings
from functools import partial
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
    fetch = partial(fetch_openml, data_id=int(number), data_home=downloads, n_retries=1, delay=0.5)
    try:
        with warnings.catch_warnings(action="ignore"):  # each retry warns
            bunch = fetch()
            # Of sparse data, scikit-learn leaves the targets that the file omits uninitialised, but not the features.
            sparse = fetch(target_column=None) if bunch.frame is None else None
    except OSError as error:
        raise InputError(
            f"Cannot download {source} from OpenML ({error}). It needs the network once; "
            "without it, give the path of a local copy instead."
        ) from error
    except ValueError as error:
        raise InputError(f"OpenML cannot give {source}: {error}") from error
    frame = bunch.frame
    if sparse is not None:
        limits.check_shape(source, *sparse.data.shape)
        frame = pd.DataFrame(sparse.data.toarray(), columns=sparse.feature_names)
        for name, categories in sparse.categories.items():
            frame[name] = frame[name].map(dict(enumerate(categories)))
    raw = from_frame(frame, source)
    raw.declared_target = bunch.target_names[0] if len(bunch.target_names) == 1 else None
    return raw
