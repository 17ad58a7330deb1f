"""Running tasks on Ray: a bounded number at once, the oldest trial's first, again when a worker dies."""

import asyncio
import os
import pickle
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import cloudpickle
import ray
from ray.exceptions import NodeDiedError, ObjectLostError, OutOfMemoryError, RayError, RayTaskError, WorkerCrashedError

from paratope.errors import InputError, StudyError
from paratope.pipelines.execution.concurrency import Slots, together
from paratope.pipelines.execution.nodes import Node, live_nodes, on_node, reservation, wait_for_a_place
from paratope.pipelines.execution.packing import Packed
from paratope.pipelines.execution.task import Reply, is_well_behaved, warm_up_all
from paratope.pipelines.execution.user_code import read_modules
from paratope.pipelines.execution.worker import KILL_GRACE, RETIRING_SECONDS, Order, build_id, serve, serve_aloud
from paratope.pipelines.model.recipe import Recipe
from paratope.pipelines.spec.study_file import ClusterSection

_ATTEMPTS = 3
_TASKS_PER_PLACE = 2  # one runs while the next is on its way; the surplus is also what an autoscaler sees as demand
_CANCEL_GRACE = 0.5
_SHORTAGES_TO_STOP = 10
_SHORTAGE_SECONDS = 2


@dataclass
class _Start:
    """Where and when a task's clock started, if its worker said so."""

    node: str | None = None
    time: float = 0.0

    @property
    def seconds_ago(self) -> float:
        return time.monotonic() - self.time if self.node else 0.0


class Pool:
    """`most_cpus` is the study's share of someone else's cluster."""

    def __init__(self, request: ClusterSection, *, is_embedded: bool, can_grow: bool, most_cpus: int | None) -> None:
        self._request, self._can_grow, self._most_cpus = request, can_grow, most_cpus
        self._build = None if is_embedded else build_id()
        # Without max_calls, Ray would start a process for each task that has a GPU.
        remote = ray.remote(**reservation(request), max_retries=0, max_calls=0)
        self._serve, self._serve_aloud = remote(serve), remote(serve_aloud)
        self._code: Any = None
        self._nodes: list[Node] = []
        self.places = 0
        self.tasks, self.trials = Slots(), Slots()

    async def start(self, recipes: Iterable[Recipe], say: Callable[[str], None]) -> None:
        recipes = list(recipes)
        if modules := read_modules(recipe for recipe in recipes if not is_well_behaved(recipe)):
            self._code = self.share(modules, resident=True)
        await wait_for_a_place(self._request, self._can_grow, say)
        self.resize()
        await together(self._prepare(node, recipes) for node in self._nodes)

    def resize(self) -> None:
        self._nodes = [node for node in live_nodes(self._request) if node.places]
        self.places = sum(node.places for node in self._nodes)
        most_tasks = _TASKS_PER_PLACE * self.places
        if self._most_cpus:
            share = max(1, int(self._most_cpus / self._request.cpus))
            self.places, most_tasks = min(self.places, share), min(most_tasks, share)
        self.tasks.resize(max(1, most_tasks))
        self.trials.resize(max(1, _TASKS_PER_PLACE * self.places))

    def expect(self, fits: int) -> None:
        """Ray runs already, however few they are."""

    def share(self, content: Any, resident: bool = False) -> Any:
        return ray.put(Packed(content, resident))

    async def run(
        self, priority: int, recipe: Recipe, seconds: float | None, function: Callable[..., Any], *args: Any
    ) -> Reply:
        shared = [arg for arg in args if isinstance(arg, ray.ObjectRef)]
        threads = max(1, int(self._request.cpus))
        order = Order(recipe, function, args[len(shared) :], seconds, threads, self._build)
        async with self.tasks.held(priority):
            try:
                return await self._persevere(order, shared)
            except RayError as error:
                raise StudyError(f"The cluster failed: {_cause(error)}") from error

    async def _persevere(self, order: Order, shared: list[Any]) -> Reply:
        """A neighbour may be what kills a worker, so a task is blamed only once it has had a node to itself."""
        deaths = shortages = 0
        is_alone = False
        while deaths < _ATTEMPTS:
            start = _Start()
            try:
                if reply := await self._send(order, shared, start, is_alone):
                    return pickle.loads(reply)
                await asyncio.sleep(2 * RETIRING_SECONDS)
            except (NodeDiedError, ObjectLostError):
                await asyncio.sleep(1)
            except WorkerCrashedError:
                if order.seconds and start.seconds_ago > order.seconds + KILL_GRACE:
                    return Reply(None, start.seconds_ago, "it ran out of time")
                deaths, fate = deaths + 1, "died"
                is_alone |= deaths == _ATTEMPTS - 1
            except OutOfMemoryError:
                if is_alone and start.node and await self._has_memory_to_spare(start.node):
                    deaths, fate = deaths + 1, "ran out of memory"
                elif (shortages := shortages + 1) == _SHORTAGES_TO_STOP:
                    raise StudyError(
                        "A node has no memory to spare even without a trial. Free some, and run the study again."
                    ) from None
                else:
                    await asyncio.sleep(_SHORTAGE_SECONDS * is_alone)
                is_alone = True
        return Reply(None, 0, f"its worker {fate} on each of {_ATTEMPTS} attempts")

    async def _send(self, order: Order, shared: list[Any], start: _Start, is_alone: bool) -> bytes | None:
        # The order is pickled apart, since a worker may need the user's code to unpickle it.
        message = (cloudpickle.dumps(order), self._code, *shared)
        if not (is_alone or order.seconds):
            with _stopped_on_cancel(self._serve.remote(*message), order.recipe) as reply:
                return await reply
        cpus = self._cpus_of_a_node() if is_alone else self._request.cpus
        announcements = self._serve_aloud.options(num_cpus=cpus).remote(*message)
        with _stopped_on_cancel(announcements, order.recipe):
            start.node = await (await anext(announcements))
            start.time = time.monotonic()
            return await (await anext(announcements))

    def _cpus_of_a_node(self) -> float:
        largest = max((node.cpus for node in self._nodes), default=0)
        return max(self._request.cpus, min(largest, self._most_cpus or largest))

    async def _has_memory_to_spare(self, node_id: str) -> bool:
        """Whether Ray lets a task live there that takes no memory."""
        idle = ray.remote(num_cpus=0, max_retries=0, scheduling_strategy=on_node(node_id))(lambda: time.sleep(1))
        try:
            await idle.remote()
        except RayError:
            return False
        return True

    async def _prepare(self, node: Node, recipes: list[Recipe]) -> None:
        """Refuse a node that cannot run the study, and have it compile its kernels."""

        def read_build() -> str:
            """Nested, so that it also runs on a node with another Paratope or none."""
            from paratope.pipelines.execution.worker import build_id

            return build_id()

        refusal = f"The node {node.address} cannot run this study"
        there = {"num_cpus": 0, "num_gpus": 0, "memory": None, "scheduling_strategy": on_node(node.id)}
        warm_up = (cloudpickle.dumps(Order(recipes[0], warm_up_all, (recipes,))), self._code)
        try:
            if self._build is None:  # its CPUs are surely free, and Ray keeps these workers for the tasks
                copies = min(node.places, os.cpu_count() or 1)
                replies = await together(self._serve.remote(*warm_up) for _ in range(copies))
            elif (build := await ray.remote(**there)(read_build).remote()) == self._build:
                replies = [await self._serve.options(**there).remote(*warm_up)]
            else:
                raise InputError(f"{refusal}: it has Paratope {build}, but the driver has {self._build}.")
        except RayTaskError as error:
            raise InputError(f"{refusal}: {_cause(error)}.") from None
        except RayError:  # the node has gone; each task checks again wherever it runs
            return
        if replies[0] and (failure := pickle.loads(replies[0]).failure):
            raise InputError(f"{refusal}: {failure}.")


@contextmanager
def _stopped_on_cancel(task: Any, recipe: Recipe) -> Iterator[Any]:
    try:
        yield task
    except asyncio.CancelledError:
        # A soft cancel keeps the worker warm for what comes next, but in code that holds the GIL it blocks the force.
        if is_well_behaved(recipe):
            ray.cancel(task)
        asyncio.get_running_loop().call_later(_CANCEL_GRACE, lambda: ray.cancel(task, force=True))
        raise


def _cause(error: RayError) -> str:
    return str(getattr(error, "cause", None) or error).strip().splitlines()[-1].rstrip(".")
