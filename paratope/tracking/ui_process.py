"""MLflow's web application in one process, on a socket that it inherits. It ends when its parent's pipe closes.

`mlflow server` would take twice the memory and start-up time, and could not set the page's first view.
"""

import os
import socket
import sys
import threading
from pathlib import Path
from typing import Any

from paratope.tracking.destination import Destination
from paratope.workspace import Workspace

# Otherwise the UI opens every run in its layout for language models, beside a chat panel.
_FIRST_VIEW = b"""<script>
localStorage["mlflow.workflowType_v1"] ??= '"machine_learning"';
localStorage["mlflow.assistant.fab.autoOpenedOnFirstLoad_v1"] ??= "true";
</script>"""


def main() -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    import uvicorn
    from mlflow.server import app as pages
    from mlflow.server.fastapi_app import app
    from starlette.responses import JSONResponse

    from paratope.tracking.connection import Connection

    Connection(Destination.of(Workspace(Path.cwd()), None))  # creates a missing database, in turn with the mirror
    pages.after_request(_with_first_view)

    async def without_assistant(scope: Any, receive: Any, send: Any) -> None:
        """The chat assistant looks for language models to call, and lets them run commands."""
        is_assistant = "/mlflow/assistant" in scope.get("path", "")
        await (JSONResponse({"detail": "The assistant is off."}, 404) if is_assistant else app)(scope, receive, send)

    uvicorn.Server(uvicorn.Config(without_assistant, access_log=False)).run([socket.socket(fileno=int(sys.argv[1]))])


def _with_first_view(response: Any) -> Any:
    from flask import request

    if request.path == "/" and response.status_code == 200:
        response.direct_passthrough = False
        response.set_data(response.get_data().replace(b"<head>", b"<head>" + _FIRST_VIEW, 1))
    return response


def _end_with_parent() -> None:
    os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    main()
