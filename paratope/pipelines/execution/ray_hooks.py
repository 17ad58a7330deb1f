"""What keeps a private Ray private. It is the only module that touches Ray's private names.

Ray has no public way to do these. Each fails, rather than does nothing, on a Ray that lacks the name.
"""

import os
import secrets
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any


def private_environment() -> dict[str, str]:
    """For the processes of a Ray that stays on loopback, behind a new token."""
    return {
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # despite its name, also what keeps Linux on 127.0.0.1
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
    }


@contextmanager
def kept_private(variables: dict[str, str]) -> Iterator[None]:
    """While this lasts, this process can start or join the Ray that has this `private_environment`."""
    from ray._private import ray_constants

    with ExitStack() as stack:
        stack.callback(_reread_authentication)
        stack.enter_context(environment(variables))
        _reread_authentication()
        # Ray read these from the environment on import, which the caller may have done long ago.
        stack.enter_context(_replaced(ray_constants, "ENABLE_RAY_CLUSTER", False))
        stack.enter_context(_replaced(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False))
        stack.enter_context(without_api_server())
        yield


@contextmanager
def environment(variables: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            os.environ.pop(name, None)
        os.environ.update(before)


def without_api_server() -> AbstractContextManager[None]:
    """It asks cloud metadata addresses who hosts it, even with the dashboard and usage statistics off."""
    from ray._private.node import Node

    return _replaced(Node, "start_api_server", lambda *_, **__: None)


def _reread_authentication() -> None:
    """Ray reads its mode and its token once for each process."""
    from ray._raylet import AuthenticationTokenLoader, Config  # type: ignore[attr-defined]

    Config.initialize("")
    AuthenticationTokenLoader.instance().reset_cache()


@contextmanager
def _replaced(owner: Any, name: str, value: Any) -> Iterator[None]:
    before = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)
