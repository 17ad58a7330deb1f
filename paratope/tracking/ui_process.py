"""MLflow's tracking pages in one process, on a socket that it inherits. It ends when its parent's pipe closes.

`mlflow server` would add a chat assistant that looks for language models and lets them run commands, and has no switch.
So this module, alone, goes below MLflow's documented interface. The tests of `ui` fail if any part of it is lost.
"""

import os
import socket
import sys
import threading
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from socketserver import ThreadingMixIn
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer

from paratope.tracking.destination import Destination
from paratope.workspace import Workspace

READY = "MLflow's UI is ready."

# Otherwise the UI opens every run in its layout for language models, beside a chat panel; and on a machine
# without a network, older versions wait for one.
_FIRST_VIEW = b"""<script>
localStorage["mlflow.workflowType_v1"] ??= '"machine_learning"';
localStorage["mlflow.assistant.fab.autoOpenedOnFirstLoad_v1"] ??= "true";
Object.defineProperty(navigator, "onLine", {value: true});
</script>"""


class _Server(ThreadingMixIn, WSGIServer):
    def __init__(self, listener: socket.socket) -> None:
        super().__init__(listener.getsockname(), _QuietHandler, bind_and_activate=False)
        self.socket = listener
        self.server_name, self.server_port = listener.getsockname()
        self.setup_environ()


class _QuietHandler(WSGIRequestHandler):
    def log_request(self, *_: object, **__: object) -> None:
        pass


def main() -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    from mlflow.server import app, handlers, security

    from paratope.tracking.connection import Connection

    destination = Destination.of(Workspace(Path.cwd()), None)
    Connection(destination)  # creates a missing database, in turn with the mirror
    handlers.initialize_backend_stores(destination.uri, destination.uri, (Path.cwd() / "artifacts").as_uri())
    security.init_security_middleware(app)  # refuses requests that other sites' pages make

    server = _Server(socket.socket(fileno=int(sys.argv[1])))
    server.set_app(partial(_with_first_view, app))
    print(READY, flush=True)
    server.serve_forever()


def _with_first_view(app: Callable[..., Iterable[bytes]], request: dict[str, Any], respond: Any) -> Iterable[bytes]:
    if request["PATH_INFO"] != "/":
        return app(request, respond)

    def respond_without_length(status: str, headers: list[tuple[str, str]]) -> None:
        respond(status, [header for header in headers if header[0] != "Content-Length"])

    page = b"".join(app(request, respond_without_length))
    return [page.replace(b"<head>", b"<head>" + _FIRST_VIEW, 1)]


def _end_with_parent() -> None:
    os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    main()
