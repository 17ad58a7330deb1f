"""A member as files, and back. No pickle is written or read."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from paratope.pipelines.model import sources
from paratope.pipelines.model.contributions import Reference
from paratope.pipelines.model.joining import MEMBER, Files, one_member
from paratope.pipelines.model.member import Classes, Member
from paratope.pipelines.model.plain_state import Decoder, Encoder


def member_files(member: Member, task: str, schema: Mapping[str, Any], reference: Reference | None = None) -> Files:
    """The files of a model of this one member, which `joining.model_files` can join with others."""
    encoder, classes = Encoder(), member.classes
    fields = {
        "estimator": member.estimator,
        "preprocessor": member.preprocessor,
        "domain": member.domain,
        "classes": classes and classes.of_table,
        "known_classes": classes and classes.known,
        "coded": classes and classes.coded,
        "sharpness": member.sharpness,
        "reference": reference and reference.columns,
        "relevance": reference and reference.relevance,
    }
    record = {name: encoder.encode(value) for name, value in fields.items()}
    code = sources.local_sources(encoder.imports)
    head = {
        "task": task,
        "schema": dict(schema),
        "classes": classes and classes.of_table.tolist(),
        "requirements": sources.libraries(encoder.imports, code.values()),
        "unimportable": sorted(name for name in encoder.imports if not sources.is_importable(name)),
    }
    return one_member(head, encoder.files() | {MEMBER: json.dumps(record).encode()}, code)


def read_member(files: Mapping[str, bytes]) -> tuple[Member, Reference | None]:
    """From the files in a member's folder."""
    decoder = Decoder(files)
    fields = {name: decoder.decode(value) for name, value in json.loads(files[MEMBER]).items()}
    classes, reference = None, None
    if fields["classes"] is not None:
        classes = Classes(fields["classes"], fields["known_classes"], fields["coded"])
    if fields["reference"] is not None:
        reference = Reference(fields["reference"], np.asarray(fields["relevance"]))
    member = Member(fields["estimator"], fields["preprocessor"], fields["domain"], classes, fields["sharpness"])
    return member, reference
