"""The mirror's process. It reads an order from its standard input, follows the store, and answers once.

A further line tells it to finish. When the pipe closes, whoever started it is gone, and it ends at once.
"""

import gc
import json
import os
import re
import signal
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from paratope.errors import InputError, StudyError
from paratope.tracking.destination import PRIVATE_ENVIRONMENT, REQUEST_SECONDS, REQUEST_TIMEOUT, Destination
from paratope.tracking.store import StudyStore
from paratope.workspace import Workspace

if TYPE_CHECKING:
    from paratope.tracking.sender import Sender

_POLL_SECONDS = 2.0
_PATIENCE_SECONDS = 4.0


@dataclass(frozen=True)
class Order:
    workspace: str
    study: str
    uri: str
    audit: bool = False
    """Check every run in MLflow instead of trusting the ledger."""
    register: tuple[int, str] | None = None
    """A search whose winner is to be registered at the end, and the model's name."""
    change: Literal["rename", "delete"] | None = None
    """Do only this to the study's experiment."""


def main() -> None:
    os.nice(1)  # any lower, and its work would pile up for the study's end, when the other cores are idle
    order = Order(**json.loads(sys.stdin.readline()))
    finishing = threading.Event()
    threading.Thread(target=_listen, args=(finishing,), daemon=True).start()
    answers, sys.stdout = sys.stdout, sys.stderr
    workspace = Workspace(Path(order.workspace))
    destination = Destination.of(workspace, order.uri)
    _configure_mlflow(destination)
    try:
        answer = _serve(workspace, destination, order, finishing)
    except (InputError, StudyError) as error:
        answer = {"problem": str(error)}
    except Exception as error:
        answer = {"problem": _sentence(error, destination)}
    print(json.dumps(answer), file=answers, flush=True)
    os._exit(0)  # tearing MLflow's modules down would keep the user waiting


def _listen(finishing: threading.Event) -> None:
    for _ in sys.stdin:
        finishing.set()
    os.killpg(os.getpid(), signal.SIGTERM)


def _configure_mlflow(destination: Destination) -> None:
    os.environ.update(
        PRIVATE_ENVIRONMENT,
        MLFLOW_TRACKING_URI=destination.uri,  # where the model registry looks for models
        MLFLOW_HTTP_REQUEST_MAX_RETRIES="0",  # MLflow would repeat a `create_run` that has worked
        MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT="true",
        OPENBLAS_NUM_THREADS="1",
    )
    os.environ.setdefault(REQUEST_TIMEOUT, REQUEST_SECONDS)
    os.environ.setdefault("PGCONNECT_TIMEOUT", REQUEST_SECONDS)


def _serve(workspace: Workspace, destination: Destination, order: Order, finishing: threading.Event) -> dict[str, str]:
    gc.disable()  # the collector would go over MLflow's modules again and again
    from paratope.tracking import experiment
    from paratope.tracking.connection import Connection
    from paratope.tracking.sender import Sender

    gc.freeze()
    gc.enable()
    if order.change:
        change = experiment.rename_experiment if order.change == "rename" else experiment.delete_experiment
        change(Connection(destination), workspace, StudyStore(workspace.study(order.study)).study(), destination)
        return {}
    sender = Sender(workspace, order.study, destination, order.audit)
    _follow(sender, finishing)
    answer = {"model": sender.register(*order.register)} if order.register else {}
    sender.close()
    return answer


def _follow(sender: "Sender", finishing: threading.Event) -> None:
    """Return when a round that began after `finishing` has succeeded. Raise if by then rounds achieve nothing."""
    from paratope.tracking.connection import DatabaseReplacedError

    last_progress = time.monotonic()
    while True:
        is_last, progress = finishing.is_set(), sender.progress
        try:
            sender.catch_up(is_last)
        except DatabaseReplacedError:
            os._exit(1)  # MLflow keeps the old file open for good, so the next process takes over
        except Exception:
            if sender.progress > progress:
                last_progress = time.monotonic()
            stuck = time.monotonic() - last_progress
            if finishing.is_set() and stuck > _PATIENCE_SECONDS:
                raise
            finishing.wait(min(stuck, 30))
            time.sleep(0.1)
        else:
            if is_last:
                return
            finishing.wait(_POLL_SECONDS)
            last_progress = time.monotonic()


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
