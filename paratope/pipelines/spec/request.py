"""A study as the user gives it: a file, a mapping, or the name of a stored one."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from paratope.pipelines.spec.lineup import Objects
from paratope.pipelines.spec.migration import open_study
from paratope.pipelines.spec.objects import split_objects
from paratope.pipelines.spec.restating import Restatement
from paratope.pipelines.spec.study_file import parse_study, read_study, with_overrides
from paratope.workspace import Workspace

Study = str | os.PathLike[str] | Mapping[str, Any]


@dataclass(frozen=True)
class Request:
    name: str
    written: Mapping[str, Any]
    folder: Path
    """What its paths are relative to."""
    objects: Objects


def read_request(study: Study, overrides: Iterable[str], workspace: Workspace) -> Request:
    folder = Path.cwd()
    if isinstance(study, Mapping):
        written = dict(study)
    elif str(study) in workspace.study_names() and not Path(study).is_file():
        with open_study(workspace, str(study)) as store:
            written = Restatement(workspace, store.study(), folder).whole(store.searches())
    else:
        written, folder = read_study(Path(study)), Path(study).parent
    objects: Objects = {}
    if "algorithms" in written:
        written["algorithms"], objects = split_objects(written["algorithms"])
    changed = with_overrides(written, overrides)
    return Request(parse_study(changed).name, changed, folder, objects)
