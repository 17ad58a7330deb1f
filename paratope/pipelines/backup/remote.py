"""The place of a backup, through pyarrow's file systems."""

import re
import uuid
from pathlib import Path, PurePosixPath

from pyarrow import fs

from paratope.errors import InputError


class Remote:
    """Paths are relative to the URI. What the file system refuses is an OSError."""

    def __init__(self, uri: str) -> None:
        self.name = re.sub(r"(?<=://).*@", "", uri)
        """The URI without a password."""
        self.folder = None if "://" in uri else Path(uri).expanduser().resolve()
        try:
            self._files, root = fs.FileSystem.from_uri(self.folder or uri)
        except (ValueError, OSError, NotImplementedError) as error:
            reason = str(error).replace(uri, self.name)
            raise InputError(f"{self.name} cannot be a backup; give a folder or s3://BUCKET/PATH. {reason}") from None
        self._root = PurePosixPath(root)

    def files(self, folder: str) -> set[str]:
        """Those that are directly in it."""
        return self._names(folder, fs.FileType.File)

    def folders(self, folder: str) -> set[str]:
        return self._names(folder, fs.FileType.Directory)

    def make_folder(self, folder: str) -> None:
        self._files.create_dir(self._path(folder))

    def read(self, path: str) -> bytes:
        with self._files.open_input_stream(self._path(path), compression=None) as file:
            return bytes(file.read())

    def write(self, path: str, content: bytes) -> None:
        with self._files.open_output_stream(self._path(path), compression=None) as file:
            file.write(content)

    def replace(self, path: str, content: bytes) -> None:
        """Like `write`, but a reader finds either the old file or the whole new one."""
        draft = str(PurePosixPath(path).with_name(f".{uuid.uuid4().hex}.part"))
        self.write(draft, content)
        self._files.move(self._path(draft), self._path(path))

    def delete(self, path: str) -> None:
        self._files.delete_file(self._path(path))

    def _names(self, folder: str, kind: fs.FileType) -> set[str]:
        found = self._files.get_file_info(fs.FileSelector(self._path(folder), allow_not_found=True))
        return {entry.base_name for entry in found if entry.type == kind and not entry.base_name.startswith(".")}

    def _path(self, path: str) -> str:
        return str(self._root / path)
