"""What a study can ask of an algorithm, and how each is split and scored."""

from paratope.pipelines.tasks.base import TASKS, Task

__all__ = ["TASKS", "Task"]
