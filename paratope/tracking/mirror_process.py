"""The mirror's process. It reads an order from its standard input, follows the store, and answers once.

A further line tells it to finish. When the pipe closes, whoever started it is gone, and it ends at once.
"""

import gc
import json
import os
import re
import sys
import threading
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from paratope.tracking.destination import PRIVATE_ENVIRONMENT, Destination
from paratope.workspace import Workspace

if TYPE_CHECKING:
    from paratope.tracking.sender import Sender

_POLL_SECONDS = 1.0
_PATIENCE_SECONDS = 4.0
_REQUEST_SECONDS = "8"


def main() -> None:
    os.nice(10)
    order = json.loads(sys.stdin.readline())
    finishing = threading.Event()
    threading.Thread(target=_listen, args=(finishing,), daemon=True).start()
    answers, sys.stdout = sys.stdout, sys.stderr
    workspace = Workspace(Path(order["workspace"]))
    destination = Destination.of(workspace, order["uri"])
    try:
        answer = _serve(workspace, destination, order, finishing)
    except Exception as error:
        answer = {"problem": _sentence(error, destination)}
    print(json.dumps(answer), file=answers, flush=True)
    os._exit(0)  # tearing MLflow's modules down would keep the user waiting


def _listen(finishing: threading.Event) -> None:
    for _ in sys.stdin:
        finishing.set()
    os._exit(1)


def _serve(
    workspace: Workspace, destination: Destination, order: dict[str, Any], finishing: threading.Event
) -> dict[str, str]:
    os.environ.update(
        PRIVATE_ENVIRONMENT,
        MLFLOW_TRACKING_URI=destination.uri,  # where the model registry looks for models
        MLFLOW_HTTP_REQUEST_MAX_RETRIES="0",  # MLflow would repeat a `create_run` that has worked
        MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT="true",
        OPENBLAS_NUM_THREADS="1",
    )
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", _REQUEST_SECONDS)
    os.environ.setdefault("PGCONNECT_TIMEOUT", _REQUEST_SECONDS)
    # MLflow imports these if it can, and tracks as well without them. They and the collector are half of the start-up.
    sys.modules.update(pandas=None, scipy=None)  # type: ignore[call-overload]
    gc.disable()
    from paratope.tracking.sender import Sender

    sender = Sender(workspace, order["study"], destination, order["audit"])
    gc.freeze()
    gc.enable()
    _follow(sender, finishing)
    answer = {"model": sender.register(**order["register"])} if "register" in order else {}
    sender.close()
    return answer


def _follow(sender: "Sender", finishing: threading.Event) -> None:
    """Return when a round that began after `finishing` has succeeded. Raise if by then rounds achieve nothing."""
    from paratope.tracking.connection import DatabaseReplacedError

    stuck_since = None
    while True:
        is_last, began, sent = finishing.is_set(), time.monotonic(), sender.sent
        try:
            sender.catch_up(is_last)
        except DatabaseReplacedError:
            os._exit(1)  # MLflow keeps the old file open for good, so the next process takes over
        except Exception:
            stuck_since = None if sender.sent > sent else stuck_since or began
            stuck = time.monotonic() - stuck_since if stuck_since else 0
            if not finishing.is_set():
                finishing.wait(min(stuck, 30))
            elif stuck > _PATIENCE_SECONDS:
                raise
            time.sleep(0.1)
        else:
            if is_last:
                return
            stuck_since = None
            finishing.wait(_POLL_SECONDS)


def _sentence(error: Exception, destination: Destination) -> str:
    text = " ".join(destination.redact(str(error)).split())
    if re.search(r"timed out|timeout exception", text):
        return f"MLflow at {destination.label} does not answer in time."
    if re.search(r"Failed to establish a new connection|Failed to resolve|Connection (refused|aborted|reset)", text):
        return f"MLflow at {destination.label} cannot be reached."
    if status := re.search(r"too many (\d+) error|error code (\d+)", text):
        return f"MLflow at {destination.label} answers with HTTP status {status[1] or status[2]}."
    return f"Writing to MLflow at {destination.label} failed: {text[:300].rstrip('.') or type(error).__name__}."


if __name__ == "__main__":
    main()
