"""Which MLflow a study goes to, and how to speak of it without its password."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from urllib.parse import quote, unquote

from paratope.workspace import Workspace

PRIVATE_ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_DISABLE_AGENT_HINT": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",  # else the server fetches price lists of language models
}
"""For every process in which Paratope imports MLflow. The user's own process is never one of them."""

REQUEST_TIMEOUT = "MLFLOW_HTTP_REQUEST_TIMEOUT"
REQUEST_SECONDS = "8"
"""For a small request, unless the user has set that variable."""

_SQLITE = "sqlite:///"
_CREDENTIALS = re.compile(
    r"""(?P<scheme>[\w+]+://|) (?P<user>[^:/]*)
    (: (?!// | \d+/.*\?.*=) (?P<password>.*))?  # not a port, with an @ among the options after it
    @ (?P<rest>[^@]*)""",
    re.DOTALL | re.VERBOSE,
)


@dataclass(frozen=True)
class Destination:
    uri: str = field(repr=False)
    label: str
    """The URI without credentials or options, fit to be shown and stored."""
    database: Path | None = None
    """Its file, if it is SQLite."""
    secrets: tuple[str, ...] = field(default=(), repr=False)

    @classmethod
    def of(cls, workspace: Workspace, tracking_uri: str | None) -> Self:
        uri = tracking_uri or os.environ.get("MLFLOW_TRACKING_URI")
        if not uri:
            return cls.sqlite(workspace.root / "mlflow.db")
        if uri.startswith(_SQLITE):
            return cls.sqlite(Path(unquote(uri.removeprefix(_SQLITE).partition("?")[0])))
        label, secrets = uri, []
        if parts := _CREDENTIALS.fullmatch(uri):
            # Quoted, since a bare / or # in a password would pass the piece before it off as the host's name.
            given = [piece for piece in parts.group("user", "password") if piece is not None]
            quoted = [quote(unquote(piece), safe="") for piece in given]
            uri, label = f"{parts['scheme']}{':'.join(quoted)}@{parts['rest']}", parts["scheme"] + parts["rest"]
            secrets = [given[-1], quoted[-1]]
        label, _, options = label.partition("?")
        secrets += [options, *re.findall(r"(?i)(?:password|pwd|token|secret)=([^&;]+)", options)]
        forms = {form for secret in secrets if secret for form in (secret, unquote(secret))}
        return cls(uri, label.rstrip("/"), None, tuple(sorted(forms, key=len, reverse=True)))

    @classmethod
    def sqlite(cls, file: Path) -> Self:
        file = file.resolve()
        uri = _SQLITE + str(file).replace("%", "%25").replace("?", "%3F")
        return cls(uri, uri, file)

    @property
    def is_server(self) -> bool:
        return self.label.startswith(("http://", "https://", "databricks"))

    @property
    def is_missing(self) -> bool:
        return self.database is not None and not self.database.exists()

    def artifacts(self, workspace: Workspace, study_uid: str) -> Path | None:
        """The folder for a study's files, unless a server decides that."""
        if self.is_server:
            return None
        near = self.database.parent if self.database else workspace.root.resolve()
        return near / "artifacts" / study_uid

    def redact(self, text: str) -> str:
        for secret in self.secrets:
            text = text.replace(secret, "***")
        return text
