"""Running tasks on Ray: a bounded number at once, the oldest trial's first, again when a worker dies."""

import asyncio
import os
import time
from collections.abc import Callable, Iterable
from typing import Any

import ray
from ray.exceptions import NodeDiedError, ObjectLostError, OutOfMemoryError, RayError, RayTaskError, WorkerCrashedError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from paratope.errors import InputError, StudyError
from paratope.pipelines.execution.concurrency import Slots, together
from paratope.pipelines.execution.worker import KILL_GRACE, Order, Reply, Resident, build_id, serve
from paratope.pipelines.model.recipe import Recipe
from paratope.pipelines.spec.study_file import ClusterSection

_ATTEMPTS = 3
_TASKS_PER_PLACE = 2  # one runs while the next is on its way; the surplus is also what an autoscaler sees as demand


class Pool:
    def __init__(self, request: ClusterSection, is_embedded: bool, most_cpus: int | None) -> None:
        wanted = {"CPU": request.cpus, "GPU": request.gpus, "memory": request.memory_gb * 2**30}
        self._request = {name: amount for name, amount in wanted.items() if amount}
        self._most_places = max(1, int(most_cpus / request.cpus)) if most_cpus and not is_embedded else None
        self._build = None if is_embedded else build_id()
        self._serve = ray.remote(
            num_cpus=request.cpus, num_gpus=request.gpus, memory=wanted["memory"] or None, max_retries=0
        )(serve)
        self.places = 0
        """How many tasks can run at once."""
        self.tasks = Slots()
        self.trials = Slots()

    def share(self, content: Any, resident: bool = False) -> Any:
        """Send something to the cluster once. Tasks are given the handle, and receive the content."""
        return ray.put(Resident(content) if resident else content)

    async def start(self, recipes: Iterable[Recipe], say: Callable[[str], None]) -> None:
        """Refuse a cluster that cannot run the study, and have each node compile its kernels."""
        if not self._nodes():
            say("Waiting for a node with CPUs to join the cluster.")
            probe = self._serve.remote(Order(next(iter(recipes)), None, None), int)  # demand, for an autoscaler
            while not self._nodes():
                await asyncio.sleep(1)
            ray.cancel(probe)
        self.resize()
        if not self.places:
            wanted = ", ".join(f"{a / 2**30:g} GB" if n == "memory" else f"{a:g} {n}" for n, a in self._request.items())
            raise InputError(f"Each task asks for {wanted}, and no node of the cluster has that. See `cluster:`.")
        await together(self._check_node(node, list(recipes)) for node in self._nodes() if self._fits(node))

    def expect(self, fits: int) -> None:
        """Ray runs already, however few they are."""

    def resize(self) -> None:
        """Follow the cluster as nodes join and leave."""
        places = sum(map(self._fits, self._nodes()))
        if self._most_places:  # a share of someone else's cluster is a hard limit
            self.places = min(places, self._most_places)
            self.tasks.resize(min(self._most_places, max(1, _TASKS_PER_PLACE * places)))
        else:
            self.places = places
            self.tasks.resize(max(1, _TASKS_PER_PLACE * places))
        self.trials.resize(max(1, _TASKS_PER_PLACE * self.places))

    async def run(
        self, priority: int, recipe: Recipe, seconds: float | None, function: Callable[..., Any], *args: Any
    ) -> Reply:
        crashes = 0
        async with self.tasks.held(priority):
            while True:
                start = time.monotonic()
                try:
                    return await _awaited(self._serve.remote(Order(recipe, self._build, seconds), function, *args))
                except (NodeDiedError, ObjectLostError):
                    await asyncio.sleep(1)  # not the trial's fault, so it does not count
                except (WorkerCrashedError, OutOfMemoryError) as error:
                    elapsed, crashes = time.monotonic() - start, crashes + 1
                    if seconds is not None and elapsed > seconds + KILL_GRACE and crashes > 1:
                        return Reply(None, elapsed, "its worker was stopped")
                    if crashes == _ATTEMPTS:
                        cause = "ran out of memory" if isinstance(error, OutOfMemoryError) else "died"
                        return Reply(None, 0, f"its worker {cause} on each of {_ATTEMPTS} attempts")
                except RayError as error:
                    raise StudyError(f"The cluster failed: {_cause(error)}") from error

    async def _check_node(self, node: dict[str, Any], recipes: list[Recipe]) -> None:
        def warm_up(build: str | None, factories: list[str]) -> str | None:
            """Nested and given plain values, so that it also runs on a node with another Paratope or none."""
            from paratope.pipelines.execution import worker

            if build not in (None, worker.build_id()):
                return f"it has Paratope {worker.build_id()}, but the driver has {build}"
            for factory in factories:
                worker.warm_up(worker.Recipe(factory))
            return None

        there = NodeAffinitySchedulingStrategy(node["NodeID"], soft=False)
        # With the tasks' own CPUs where they are surely free, since Ray keeps those workers for them afterwards.
        cpus = self._request["CPU"] if self._build is None else 0
        task = ray.remote(num_cpus=cpus, scheduling_strategy=there)(warm_up)
        copies = min(self.places, os.cpu_count() or 1) if self._build is None else 1
        try:
            problems = await asyncio.gather(
                *(task.remote(self._build, [r.factory for r in recipes]) for _ in range(copies))
            )
        except RayTaskError as error:
            problems = [_cause(error)]
        except RayError:  # the node has gone; each task checks again wherever it runs
            return
        if problems[0]:
            raise InputError(f"The node {node['NodeManagerAddress']} cannot run this study: {problems[0]}.")

    def _nodes(self) -> list[dict[str, Any]]:
        return [node for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU")]

    def _fits(self, node: dict[str, Any]) -> int:
        return min(int(node["Resources"].get(name, 0) / amount + 1e-9) for name, amount in self._request.items())


async def _awaited(reference: Any) -> Reply:
    try:
        reply: Reply = await reference
    except asyncio.CancelledError:
        # Only force stops a kernel, and it costs a worker; most tasks will have ended by themselves in a second.
        asyncio.get_running_loop().call_later(1, lambda: ray.cancel(reference, force=True))
        raise
    return reply


def _cause(error: RayError) -> str:
    return str(getattr(error, "cause", None) or error).strip().splitlines()[-1].rstrip(".")
