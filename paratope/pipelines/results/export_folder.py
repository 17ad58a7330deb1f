"""The folder of an export. It appears whole or not at all, and replaces only an earlier export of the same study.

Everything is first written to a hidden draft, and renamed into place once it is complete. The user's own files stay.
"""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from paratope.errors import InputError, StudyError
from paratope.records import StudyRecord

MANIFEST = ".paratope-export.json"
_WORK = ".paratope-draft"


@contextmanager
def replacing_export(folder: Path, study: StudyRecord) -> Iterator[Path]:
    """Yields the folder to write in."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and an export needs a folder.")
    home = folder.resolve()
    work = home / _WORK if home.exists() else home.with_name(f".{home.name}{_WORK}")
    with _working_in(work, home):
        earlier = _earlier_files(folder, study)
        (draft := work / "draft").mkdir()
        yield draft
        files = _files(draft)
        (draft / MANIFEST).write_text(json.dumps({"study": study.uid, "name": study.name, "files": sorted(files)}))
        if not home.exists():
            draft.rename(home)
            return
        _refuse_clashes(folder, files - earlier)
        replaced = {file.partition("/")[0] for file in files | earlier}
        for own in sorted(_files(home, replaced) - earlier):
            (draft / own).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(home / own, draft / own, follow_symlinks=False)
        (work / "plan").write_text(json.dumps([*sorted(replaced), MANIFEST]))
        (work / "plan").rename(work / "ready")
        _swap(work, home)


def exported_files(folder: Path) -> list[str]:
    return list(json.loads((folder / MANIFEST).read_bytes())["files"])


@contextmanager
def _working_in(work: Path, home: Path) -> Iterator[None]:
    try:
        work.mkdir(parents=True, exist_ok=True)
        with FileLock(work / "lock", blocking=False):
            _swap(work, home)  # one that was killed in its last moment
            shutil.rmtree(work / "draft", ignore_errors=True)
            try:
                yield
            finally:
                if not (work / "ready").exists():
                    shutil.rmtree(work, ignore_errors=True)
    except Timeout:
        raise InputError(f"Another export is being written to {home}.") from None
    except OSError as error:
        raise StudyError(f"Cannot write {home}: {error.strerror or error}. What it held is unchanged.") from error


def _swap(work: Path, home: Path) -> None:
    """Put a ready draft in place. Each step can be repeated."""
    if not (work / "ready").exists():
        return
    (old := work / "old").mkdir(exist_ok=True)
    for name in json.loads((work / "ready").read_bytes()):
        new, was_moved = work / "draft" / name, work / "old" / f"{name}.moved"
        if not was_moved.exists():
            if os.path.lexists(home / name):
                (home / name).rename(old / name)
            was_moved.touch()
        if os.path.lexists(new):
            new.rename(home / name)
    (work / "ready").unlink()
    shutil.rmtree(old)


def _earlier_files(folder: Path, study: StudyRecord) -> set[str]:
    if not (folder / MANIFEST).exists():
        return set()
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        uid, name, files = manifest["study"], manifest["name"], set(manifest["files"])
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{folder / MANIFEST} is damaged. Choose another folder, or remove this one.") from None
    if uid != study.uid:
        raise InputError(f"{folder} holds an export of another study, {name!r}. Choose another folder, or remove it.")
    return files & _files(folder, {file.partition("/")[0] for file in files} & set(os.listdir(folder)))  # noqa: PTH208


def _refuse_clashes(folder: Path, new_files: set[str]) -> None:
    for file in sorted(new_files):
        in_the_way = [
            path for path in Path(file).parents[:-1] if (folder / path).is_symlink() or (folder / path).is_file()
        ]
        if os.path.lexists(folder / file) or in_the_way:
            raise InputError(
                f"{folder / (in_the_way[0] if in_the_way else file)} is not from an export of this study, and would be "
                "replaced. Choose another folder, or move it away."
            )


def _files(folder: Path, entries: set[str] | None = None) -> set[str]:
    """The files and links below the folder, or below those of its entries."""
    tops = list(folder.iterdir()) if entries is None else [folder / entry for entry in entries]
    paths = [path for top in tops for path in (top, *([] if top.is_symlink() else top.rglob("*")))]
    return {path.relative_to(folder).as_posix() for path in paths if path.is_file() or path.is_symlink()}
