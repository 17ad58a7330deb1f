"""What a study needs of whatever runs its tasks."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol

from paratope.pipelines.execution.concurrency import Slots
from paratope.pipelines.execution.connection import reach_ray
from paratope.pipelines.execution.worker import Reply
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
        """Learn about how many fits are still to come."""

    def share(self, content: Any, resident: bool = False) -> Any:
        """Send something to the workers once. Tasks are given the handle, and receive the content."""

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
    with reach_ray(address, cpus) as connect:
        from paratope.pipelines.execution.pool import Pool  # imported while Ray starts

        yield Pool(cluster, connect(recipes), cpus)
