"""The running Paratope as a wheel, so that a model's folder can install the very code that it was written by."""

import base64
import functools
import hashlib
import io
import zipfile
from dataclasses import dataclass
from pathlib import Path

import paratope

_SOURCES = {".py", ".toml", ".yaml", ".html"}


@dataclass(frozen=True)
class Wheel:
    version: str
    content: bytes

    @property
    def name(self) -> str:
        return f"paratope-{self.version}-py3-none-any.whl"


@functools.cache
def own_wheel() -> Wheel:
    """It names no dependencies: the model's requirements pin those that predicting needs."""
    root = Path(paratope.__file__).parent
    paths = sorted(path for path in root.rglob("*") if path.suffix in _SOURCES)
    files = {path.relative_to(root.parent).as_posix(): path.read_bytes() for path in paths}
    version = f"{paratope.__version__}+g{hashlib.sha256(b''.join(files.values())).hexdigest()[:10]}"

    info = f"paratope-{version}.dist-info"
    files[f"{info}/METADATA"] = f"Metadata-Version: 2.1\nName: paratope\nVersion: {version}\n".encode()
    files[f"{info}/WHEEL"] = b"Wheel-Version: 1.0\nGenerator: paratope\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    record = [f"{name},sha256={_digest(content)},{len(content)}\n" for name, content in files.items()]
    files[f"{info}/RECORD"] = "".join([*record, f"{info}/RECORD,,\n"]).encode()

    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return Wheel(version, packed.getvalue())


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
