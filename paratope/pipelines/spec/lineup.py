"""A study's algorithms and their task. Each keeps the space that it began with, whatever the catalog has now."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from paratope.errors import InputError
from paratope.pipelines.spec import catalog
from paratope.pipelines.spec.algorithm import Algorithm, resolve, tasks_of
from paratope.pipelines.spec.space import Space
from paratope.pipelines.spec.study_file import StudyFile
from paratope.records import StudyRecord
from paratope.tracking.store import StudyStore

Sections = dict[str, dict[str, Any]]
Objects = Mapping[str, Any]
"""By algorithm, the class or estimator that was given from Python."""


def is_open_ended(study: StudyFile) -> bool:
    """Whether the study gives a time, and leaves the rest to us."""
    return bool(study.search.timeout and not study.algorithms and not study.search.trials)


def sections_of(study: StudyFile, store: StudyStore | None) -> Sections:
    """Each algorithm's section, without what only restates a value that the stored study has pinned."""
    pinned = store.study().pinned if store else {}
    return {
        name: {key: value for key, value in section.items() if (key, value) not in pinned.get(name, {}).items()}
        for name, section in (study.algorithms or _default_sections(study, store)).items()
    }


def _default_sections(study: StudyFile, store: StudyStore | None) -> Sections:
    """The algorithms of a study that names none."""
    baselines = catalog.installed_baselines() if is_open_ended(study) else []
    sections: Sections = {name: {} for name in baselines}
    if store is None:
        return {"genetic_airs": {}} | sections
    present = {search.algorithm for search in store.searches() if not search.retired}
    stored = {name: section for name, section in store.study().written.items() if name in present}
    return stored | {name: {} for name in sections if name not in stored}


def common_task(sections: Sections, objects: Objects) -> str:
    tasks = {name: tasks_of(name, section, objects.get(name)) for name, section in sections.items()}
    for task in next(iter(tasks.values())):
        if all(task in own for own in tasks.values()):
            return task
    listed = ", ".join(f"{name} does {' or '.join(own)}" for name, own in tasks.items())
    raise InputError(f"A study has one task, but {listed}.")


def algorithm_of(name: str, section: dict[str, Any], task: str, earlier: StudyRecord | None, live: Any) -> Algorithm:
    was = earlier.written.get(name) if earlier else None
    if earlier is None or was is None or was.get("class", name) != section.get("class", name):
        return resolve(name, section, task, live=live)
    space, pinned = earlier.spec["algorithms"][name], earlier.pinned.get(name, {})
    if was != section:
        fresh = resolve(name, section, task, live=live).written()
        edited = was.keys() | section.keys()
        unedited = {parameter: values for parameter, values in space.items() if parameter not in edited}
        space = dict.fromkeys(p for p in space if p in unedited or p in fresh) | unedited
        space |= {parameter: values for parameter, values in fresh.items() if parameter in edited}
    algorithm = resolve(name, section, task, space, live=live)
    defaults = algorithm.space.defaults | pinned
    return replace(algorithm, space=Space(algorithm.space.dimensions, defaults))
