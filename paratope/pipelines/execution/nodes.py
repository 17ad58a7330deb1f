"""A cluster's nodes, and how many of a study's tasks each can run."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from paratope.errors import InputError
from paratope.pipelines.spec.study_file import ClusterSection

_GB = 2**30
_AUTOSCALER_MINUTES = 10


@dataclass(frozen=True)
class Node:
    id: str
    address: str
    cpus: float
    places: int


def reservation(request: ClusterSection) -> dict[str, float | None]:
    """The request as options of Ray's tasks."""
    return {"num_cpus": request.cpus, "num_gpus": request.gpus, "memory": request.memory_gb * _GB or None}


def on_node(node_id: str) -> NodeAffinitySchedulingStrategy:
    return NodeAffinitySchedulingStrategy(node_id, soft=False)


def live_nodes(request: ClusterSection) -> list[Node]:
    """Those that have CPUs."""
    wanted = {"CPU": request.cpus, "GPU": request.gpus, "memory": request.memory_gb * _GB}
    nodes = []
    for node in ray.nodes():
        has = node["Resources"]
        if node["Alive"] and has.get("CPU"):
            places = min(int(has.get(name, 0) / amount + 1e-9) for name, amount in wanted.items() if amount)
            nodes.append(Node(node["NodeID"], node["NodeManagerAddress"], has["CPU"], places))
    return nodes


async def wait_for_a_place(request: ClusterSection, can_grow: bool, say: Callable[[str], None]) -> None:
    """Ray does not tell whether an autoscaler could add a fitting node, so ask for one and see."""
    if _has_place(request):
        return
    amounts = {"CPU": request.cpus, "GPU": request.gpus, "GB": request.memory_gb}
    wanted = ", ".join(f"{amount:g} {unit}" for unit, amount in amounts.items() if amount)
    lack = f"Each task asks for {wanted}, and no node of the cluster has that."
    if can_grow:
        say(f"{lack} Waiting for one to join.")
        demand = ray.remote(**reservation(request))(lambda: None).remote()
        deadline = time.monotonic() + 60 * _AUTOSCALER_MINUTES
        try:
            # A cluster with no workers at all has not been judged yet, however long they take.
            while not _has_place(request) and (time.monotonic() < deadline or not live_nodes(request)):
                await asyncio.sleep(0.5)
        finally:
            ray.cancel(demand)
    if not _has_place(request):
        raise InputError(f"{lack} See `cluster:`.")


def is_on_loopback() -> bool:
    return all(node["NodeManagerAddress"] == "127.0.0.1" for node in ray.nodes())


def _has_place(request: ClusterSection) -> bool:
    return any(node.places for node in live_nodes(request))
