"""What a study can ask of an algorithm, and how each is split and scored."""

from paratope.pipelines.tasks.base import Folds, Task, TestScores
from paratope.pipelines.tasks.classification import Classification
from paratope.pipelines.tasks.clustering import Clustering
from paratope.pipelines.tasks.novelty import Novelty
from paratope.pipelines.tasks.selection import Selection

__all__ = ["TASKS", "Folds", "Task", "TestScores"]

TASKS: dict[str, Task] = {task.name: task for task in (Classification(), Clustering(), Novelty(), Selection())}
