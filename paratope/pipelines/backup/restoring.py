"""Bringing a backup's studies and data sets into a workspace, without losing anything that is there."""

import tempfile
import uuid
from collections.abc import Callable
from pathlib import Path

from paratope.datasets.writing import atomically
from paratope.errors import InputError
from paratope.pipelines.backup.remote import Remote
from paratope.pipelines.backup.study_copy import StudyCopy, is_sound
from paratope.pipelines.file_system import refuse_network
from paratope.workspace import STORE_FILE, Workspace


def restore(uri: str, workspace: Path, say: Callable[[str], None]) -> None:
    """A study that cannot be restored fails alone, and is named in the error."""
    refuse_network(workspace)
    remote, place = Remote(uri), Workspace(workspace)
    names = [name for name in sorted(remote.folders("studies")) if "manifest.json" in remote.files(f"studies/{name}")]
    if not names:
        raise InputError(f"There is no backup in {remote.name}.")
    _restore_datasets(remote, place)
    problems = []
    for name in names:
        try:
            say(f"{name}: {_restore_study(StudyCopy(remote, name), place, name)}")
        except InputError as error:
            problems.append(str(error))
    if problems:
        raise InputError(" ".join(problems))


def _restore_datasets(remote: Remote, workspace: Workspace) -> None:
    for folder in ("datasets/tables", "datasets/names"):
        for name in remote.files(folder):
            if not (workspace.root / folder / name).exists():
                with atomically(workspace.root / folder / name) as draft:
                    draft.write_bytes(remote.read(f"{folder}/{name}"))


def _restore_study(copy: StudyCopy, workspace: Workspace, name: str) -> str:
    """Returns what was done."""
    folder, manifest = workspace.study(name), copy.manifest()
    assert manifest is not None
    if is_sound(folder / STORE_FILE):
        if manifest.is_ancestor_of(folder):
            return "kept, since it has all that the backup has."
        raise InputError(f"{workspace.root} has another study {name!r}. Rename it, or restore to another --workspace.")
    outcome = "restored."
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".restoring-", dir=workspace.root) as scratch:
        draft = Path(scratch, name)
        draft.mkdir()
        copy.fetch(manifest, draft)
        if folder.exists():
            aside = folder.rename(workspace.root / f"damaged-{name}-{uuid.uuid4().hex[:6]}")
            outcome = f"restored; what was left of it is in {aside}."
        draft.rename(folder)
    return outcome
