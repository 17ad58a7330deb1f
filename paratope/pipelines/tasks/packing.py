"""A study's splits as they are stored: a compressed NumPy archive.

index    JSON: for each split its purpose, outer fold, position, seed and fit
roles    splits × rows: twice the number of times that the row trains, plus 1 if it is scored
groups   each row's group, or nothing
"""

import io
import json

import numpy as np

from paratope.pipelines.tasks.predictions import Codes
from paratope.pipelines.tasks.splits import Split
from paratope.pipelines.tasks.table import SplitId, Splits


def pack_splits(splits: Splits, groups: Codes | None) -> bytes:
    rows = 1 + max(max(split.train.max(initial=0), split.scored.max(initial=0)) for split in splits.values())
    roles = np.zeros((len(splits), rows), np.uint8)
    for role, split in zip(roles, splits.values(), strict=True):
        role[:] = 2 * np.bincount(split.train, minlength=rows)
        role[split.scored] += 1
    index = json.dumps([[*key, split.seed, split.fit] for key, split in splits.items()])
    codes = np.asarray([] if groups is None else groups, np.int32)
    file = io.BytesIO()
    np.savez_compressed(file, index=index.encode(), roles=roles, groups=codes)
    return file.getvalue()


def unpack_splits(packed: bytes) -> tuple[Splits, Codes | None]:
    with np.load(io.BytesIO(packed), allow_pickle=False) as archive:
        index, roles, groups = json.loads(archive["index"].item()), archive["roles"], archive["groups"]
    rows = np.arange(roles.shape[1], dtype=np.int32)
    splits = {
        SplitId(*key): Split(np.repeat(rows, role // 2), rows[role % 2 == 1], seed, fit)
        for (*key, seed, fit), role in zip(index, roles, strict=True)
    }
    return splits, groups if len(groups) else None
