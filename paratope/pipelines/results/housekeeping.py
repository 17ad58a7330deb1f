"""Showing, renaming and deleting a stored study."""

import shutil
import uuid
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from paratope.errors import InputError, StudyError
from paratope.pipelines.file_system import refuse_network
from paratope.pipelines.spec.migration import open_study, upgrade
from paratope.pipelines.spec.restating import Restatement
from paratope.pipelines.spec.study_file import as_yaml
from paratope.tracking.mirror import delete_experiment, rename_experiment
from paratope.tracking.store_writer import StudyWriter, locked
from paratope.workspace import Workspace


def study_file_of(workspace: Workspace, name: str) -> str:
    """With paths that are relative to the current folder."""
    with open_study(workspace, name) as store:
        return as_yaml(Restatement(workspace, store.study(), Path.cwd()).whole(store.searches()))


def rename_study(workspace: Workspace, old: str, new: str, tracking_uri: str | None) -> str | None:
    """Returns why MLflow could not follow, if it could not."""
    refuse_network(workspace.root)
    upgrade(workspace, old)
    folder, target = workspace.study(old), workspace.study(new)
    if target.exists():
        raise InputError(f"There is a study {new!r} already.")
    with locked(folder):
        folder.rename(target)
        with StudyWriter(target) as store:
            if not store.is_empty:
                study = store.study()
                store.describe(replace(study, name=new, spec=study.spec | {"name": new}), [])
    return rename_experiment(workspace, new, tracking_uri)


def delete_study(workspace: Workspace, name: str, tracking_uri: str | None) -> str | None:
    """Its data sets stay. Returns why MLflow still has it, if it does."""
    folder = workspace.existing_study(name)
    with suppress(InputError, StudyError):  # a damaged study can be deleted too
        upgrade(workspace, name)
    with locked(folder):
        problem = delete_experiment(workspace, name, tracking_uri)
        gone = folder.rename(workspace.root / f".deleted-{uuid.uuid4().hex}")  # so that no half of a study is left
    shutil.rmtree(gone)
    return problem
