"""The little that the driver needs beyond asyncio."""

import asyncio
import ctypes
import heapq
import itertools
import sys
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import asynccontextmanager, contextmanager
from typing import Any, TypeVar

T = TypeVar("T")
_STOP_SECONDS = 0.3


class Slots:
    """A semaphore that can change its size, and serves the lowest priority number first."""

    def __init__(self, size: int = 0) -> None:
        self.size, self._taken = size, 0
        self._waiting: list[tuple[int, int, asyncio.Future[None]]] = []
        self._arrivals = itertools.count()

    @property
    def demand(self) -> int:
        return self._taken + len(self._waiting)

    def resize(self, size: int) -> None:
        self.size = size
        self._admit()

    async def acquire(self, priority: int = 0) -> None:
        turn = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiting, (priority, next(self._arrivals), turn))
        self._admit()
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self.release()
            raise

    def release(self) -> None:
        self._taken -= 1
        self._admit()

    @asynccontextmanager
    async def held(self, priority: int) -> AsyncIterator[None]:
        await self.acquire(priority)
        try:
            yield
        finally:
            self.release()

    def _admit(self) -> None:
        while self._waiting and self._taken < self.size:
            if not (turn := heapq.heappop(self._waiting)[-1]).cancelled():
                self._taken += 1
                turn.set_result(None)


async def together(awaitables: Iterable[Awaitable[T]]) -> list[T]:
    """Like `asyncio.gather`, but the first to fail cancels the rest."""
    tasks = [asyncio.ensure_future(awaitable) for awaitable in awaitables]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()


async def in_thread(work: Callable[[], T], stop_with: type[BaseException] | None = None) -> T:
    """Like `asyncio.to_thread`, but once it is cancelled nothing waits for the thread, not even the process's exit.

    `stop_with` is then raised in the thread, as soon as that runs Python code.
    """
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    def report() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            if not outcome.done():
                outcome.set_exception(error)

    thread = threading.Thread(target=report, daemon=True)
    thread.start()
    try:
        return await asyncio.wrap_future(outcome)
    except asyncio.CancelledError:
        if stop_with and not outcome.done():
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident or 0), ctypes.py_object(stop_with))
            thread.join(_STOP_SECONDS)
        raise


@contextmanager
def short_turns() -> Iterator[None]:
    """A thread that reads thousands of files, as an import does, would wait 5 ms after each for a busy one's GIL."""
    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-4)
    try:
        yield
    finally:
        sys.setswitchinterval(before)


def run_to_end(main: Coroutine[Any, Any, T]) -> T:
    """Like `asyncio.run`, but in a thread of its own, since a notebook's is taken. Ctrl-C cancels it."""
    loop = asyncio.new_event_loop()
    task = loop.create_task(main)

    def work() -> T:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            return runner.get_loop().run_until_complete(task)

    with ThreadPoolExecutor(1) as thread:
        try:
            outcome = thread.submit(work)
            # A signal that reaches another thread does not wake this one, which alone can handle it.
            while not wait([outcome], timeout=0.2).done:
                pass
            return outcome.result()
        except KeyboardInterrupt:
            if not loop.is_closed():
                loop.call_soon_threadsafe(task.cancel)
            raise
        except ExceptionGroup as group:
            first: BaseException = group
            while isinstance(first, ExceptionGroup):
                first = first.exceptions[0]
            raise first from first.__cause__
