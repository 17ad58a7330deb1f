"""One study in a backup. Its files are cut into blocks named by their content, so only what has changed is sent."""

import hashlib
import json
import os
import re
import sqlite3
import uuid
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path

from paratope.errors import InputError
from paratope.pipelines.backup.remote import Remote

FORMAT = 1
STAMPS_FILE = "backup.stamps"
"""In a study's folder: the stamps of the copies that it was restored from or that were made of it."""

_BLOCK_BYTES = 256 * 2**10
_TRANSFERS = 8
_DIGEST = re.compile(r"[0-9a-f]{64}")


@dataclass(frozen=True)
class Manifest:
    stamp: str
    files: dict[str, list[str]]
    """The digests of each file's blocks."""

    @property
    def blocks(self) -> set[str]:
        return {digest for digests in self.files.values() for digest in digests}

    def is_ancestor_of(self, folder: Path) -> bool:
        """Whether the study there has all that this copy has."""
        return (folder / STAMPS_FILE).exists() and self.stamp in (folder / STAMPS_FILE).read_text().split()


class StudyCopy:
    def __init__(self, remote: Remote, name: str) -> None:
        self._remote, self._name, self._home = remote, name, f"studies/{name}"

    def manifest(self) -> Manifest | None:
        try:
            record = json.loads(self._remote.read(f"{self._home}/manifest.json"))
            version, manifest = record["format"], Manifest(record["stamp"], dict(record["files"]))
        except FileNotFoundError:
            return None
        except (ValueError, KeyError, TypeError):
            raise self._damage("its manifest") from None
        if version != FORMAT:
            raise InputError(f"{self._remote.name} was written by a newer Paratope (format {version}). Upgrade.")
        if any(Path(name).name != name for name in manifest.files) or not all(map(_DIGEST.fullmatch, manifest.blocks)):
            raise self._damage("its manifest")
        return manifest

    def replaceable_manifest(self, folder: Path) -> Manifest | None:
        """Refuses to go on if a copy of the study in `folder` would lose what is here."""
        manifest = self.manifest()
        if manifest and not manifest.is_ancestor_of(folder):
            raise InputError(
                f"{self._remote.name} holds a study {self._name!r} from elsewhere, which this one would overwrite. "
                "Continue that one after `paratope restore`, or give another --backup."
            )
        return manifest

    def save(self, folder: Path, files: list[Path]) -> None:
        """Make `files` the copy of the study in `folder`. The earlier copy is whole until the new one is."""
        earlier = self.replaceable_manifest(folder) or Manifest("", {})
        self._remote.make_folder(f"{self._home}/blocks")
        present = self._remote.files(f"{self._home}/blocks")
        whole = present & earlier.blocks  # any other may have been cut short
        manifest = Manifest(uuid.uuid4().hex, {file.name: self._send(file, whole) for file in files})
        with (folder / STAMPS_FILE).open("a") as stamps:
            print(manifest.stamp, file=stamps, flush=True)
            os.fsync(stamps)
        self._remote.replace(f"{self._home}/manifest.json", json.dumps({"format": FORMAT} | asdict(manifest)).encode())
        # Those of the earlier copy stay until the next, for a restore that is reading them.
        for digest in filter(_DIGEST.fullmatch, present - manifest.blocks - earlier.blocks):
            self._remote.delete(self._block(digest))

    def fetch(self, manifest: Manifest, folder: Path) -> None:
        with ThreadPoolExecutor(_TRANSFERS) as threads:
            for name, digests in manifest.files.items():
                with (folder / name).open("wb") as file:
                    file.writelines(threads.map(self._read_block, digests))
        (folder / STAMPS_FILE).write_text(f"{manifest.stamp}\n")

    def _send(self, path: Path, whole: set[str]) -> list[str]:
        def send_block(offset: int) -> str:
            block = os.pread(file.fileno(), _BLOCK_BYTES, offset)
            digest = hashlib.sha256(block).hexdigest()
            if digest not in whole:
                self._remote.write(self._block(digest), zlib.compress(block, 1))
            return digest

        with path.open("rb") as file, ThreadPoolExecutor(_TRANSFERS) as threads:
            return list(threads.map(send_block, range(0, path.stat().st_size, _BLOCK_BYTES)))

    def _read_block(self, digest: str) -> bytes:
        try:
            block = zlib.decompress(self._remote.read(self._block(digest)))
        except (FileNotFoundError, zlib.error):
            block = b""
        if hashlib.sha256(block).hexdigest() != digest:
            raise self._damage(f"the block {digest[:12]}")
        return block

    def _block(self, digest: str) -> str:
        return f"{self._home}/blocks/{digest}"

    def _damage(self, part: str) -> InputError:
        return InputError(f"The copy of {self._name!r} in {self._remote.name} is damaged: {part} cannot be read.")


def is_sound(database: Path) -> bool:
    try:
        with closing(connect(database)) as connection:
            has_tables = connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0] > 0
            return bool(has_tables and connection.execute("PRAGMA quick_check(1)").fetchone() == ("ok",))
    except sqlite3.DatabaseError:
        return False


def connect(database: Path) -> sqlite3.Connection:
    """Without creating it."""
    return sqlite3.connect(f"{database.absolute().as_uri()}?mode=rw", uri=True, timeout=60)
