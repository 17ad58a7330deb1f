"""A model's files from those of its members. Nothing is loaded, so this needs none of their libraries."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from paratope import __version__
from paratope.pipelines.model.decision import Gains

Files = dict[str, bytes]

FORMAT_VERSION = 2
MODEL, MEMBER, CODE = "model.json", "member.json", "code/"


def model_files(members: Sequence[tuple[float, Files]], gains: Gains | None) -> Files:
    """`members` are weights with the files that `member_files` made."""
    heads = [json.loads(files[MODEL]) for _, files in members]
    if heads[0]["format_version"] < FORMAT_VERSION:
        assert len(members) == 1 and gains is None, "an earlier version's model stays as it is"
        return members[0][1]
    total = sum(weight for weight, _ in members)
    joined: Files = {}
    for number, (_, files) in enumerate(members):
        joined |= {name.replace("members/0/", f"members/{number}/", 1): content for name, content in files.items()}
    head = heads[0] | {
        # Members that tell more of a column's values apart list more of them.
        "schema": max((head["schema"] for head in heads), key=lambda schema: len(str(schema))),
        "weights": [weight / total for weight, _ in members],
        "gains": None if gains is None else gains.tolist(),
        "requirements": sorted({pin for head in heads for pin in head["requirements"]}),
        "unimportable": sorted({name for head in heads for name in head["unimportable"]}),
    }
    return joined | {MODEL: json.dumps(head).encode()}


def one_member(head: dict[str, Any], files: Files, code: Files) -> Files:
    """The files of a model that is this member alone."""
    head = {"format_version": FORMAT_VERSION, "paratope": __version__, "weights": [1.0], "gains": None} | head
    own = {f"members/0/{name}": content for name, content in files.items()}
    return {MODEL: json.dumps(head).encode()} | own | {CODE + path: source for path, source in code.items()}


def files_of_member(files: Mapping[str, bytes], number: int) -> Files:
    folder = f"members/{number}/"
    return {name.removeprefix(folder): content for name, content in files.items() if name.startswith(folder)}


def why_unloadable(files: Mapping[str, bytes]) -> str | None:
    """Why no other process could load this model, with the remedy."""
    names = json.loads(files[MODEL]).get("unimportable")
    if not names:
        return None
    listed = ", ".join(name.removeprefix("__main__.") for name in names)
    return (
        f"no other process could load {listed}, which a notebook, a script or a function defines. "
        "Move it to a file of its own, import it from there, and run the study again"
    )
