"""What a study needs of whatever runs its tasks, and which executor it gets."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Protocol

from joblib import cpu_count
from threadpoolctl import threadpool_limits

from paratope.pipelines.execution.concurrency import Slots, in_thread, short_turns
from paratope.pipelines.execution.connection import check_address, is_joined, joined
from paratope.pipelines.execution.embedded import EmbeddedRay
from paratope.pipelines.execution.on_demand import OnDemand
from paratope.pipelines.execution.task import Reply, is_well_behaved
from paratope.pipelines.model.recipe import Recipe
from paratope.pipelines.spec.study_file import ClusterSection


class Executor(Protocol):
    places: int
    """How many tasks can run at once."""
    tasks: Slots
    trials: Slots
    """A search holds one while a trial of its own is being computed."""

    async def start(self, recipes: Iterable[Recipe], say: Callable[[str], None]) -> None:
        """Refuse what cannot be run. Await it first, in the loop that will run the tasks."""

    def resize(self) -> None:
        """Follow the cluster as nodes join and leave."""

    def expect(self, fits: int) -> None:
        """Learn about how many fits are still to come. Call it about once a second."""

    def share(self, content: Any, resident: bool = False) -> Any:
        """Send something to the workers once, and get a handle for it.

        A task whose arguments begin with handles is given their contents, read-only.
        A worker keeps what is `resident` for its later tasks.
        """

    async def run(
        self, priority: int, recipe: Recipe, seconds: float | None, function: Callable[..., Any], *args: Any
    ) -> Reply:
        """Call `function` for at most `seconds`. The lowest priority number goes first."""


@contextmanager
def open_executor(
    cluster: ClusterSection,
    recipes: Iterable[Recipe],
    *,
    address: str | None = None,
    cpus: int | None = None,
    is_timed: bool = False,
) -> Iterator[Executor]:
    """`is_timed` says that tasks may have to be stopped, for a trial's timeout or the study's."""
    address = address or os.environ.get("RAY_ADDRESS") or "local"
    with ExitStack() as stack:
        # Both are shared by all threads, and so set once for the driver's and the fits'.
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        stack.enter_context(threadpool_limits(1))
        if is_joined() or address != "local":
            yield _on_cluster(stack, cluster, address, cpus)
        else:
            yield _on_this_machine(stack, cluster, recipes, cpus or cpu_count(), is_timed)


def _on_cluster(stack: ExitStack, request: ClusterSection, address: str, cpus: int | None) -> Executor:
    if not is_joined():
        check_address(address)
        stack.enter_context(joined(address))
    from paratope.pipelines.execution.nodes import is_on_loopback
    from paratope.pipelines.execution.pool import Pool

    return Pool(request, is_embedded=False, can_grow=address != "local" or not is_on_loopback(), most_cpus=cpus)


def _on_this_machine(
    stack: ExitStack, request: ClusterSection, recipes: Iterable[Recipe], cpus: int, is_timed: bool
) -> Executor:
    def connect(ray: EmbeddedRay) -> Executor:
        from paratope.pipelines.execution.pool import Pool  # imports Ray, while that starts

        ray.join()
        return Pool(request, is_embedded=True, can_grow=False, most_cpus=None)

    async def start_ray() -> Executor:
        ray = stack.enter_context(EmbeddedRay(cpus))
        with short_turns():
            return await in_thread(lambda: connect(ray))

    reserves = (request.cpus, request.gpus, request.memory_gb) != (1, 0, 0)
    if reserves or not all(map(is_well_behaved, recipes)):
        return connect(stack.enter_context(EmbeddedRay(cpus)))
    return OnDemand(start_ray, cpus, at_once=is_timed)
