"""Flagging rows that are unlike the normal class, having seen no others."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paratope.errors import InputError, suggestion
from paratope.pipelines.model.member import Member
from paratope.pipelines.tasks import counts
from paratope.pipelines.tasks.base import Folds
from paratope.pipelines.tasks.labelled import LabelledTask, class_code
from paratope.pipelines.tasks.metrics import LABEL_METRICS, by_name, of_positive
from paratope.pipelines.tasks.predictions import Predictions
from paratope.pipelines.tasks.table import SplitId, Splits, Table

_NORMAL, _NOVEL = range(2)


class Novelty(LabelledTask):
    name = "novelty"
    metrics = by_name(
        LABEL_METRICS["balanced_accuracy"],
        LABEL_METRICS["accuracy"],
        of_positive("detection_rate", counts.recalls),
        of_positive("false_alarm_rate", counts.false_alarm_rates, direction="minimize"),
    )
    always_scored = tuple(metrics)

    def with_classes(self, table: Table, normal: object, positive: object) -> Table:
        if normal is None:
            hint = suggestion("", map(str, table.classes))
            raise InputError(f"a novelty study needs one of its classes as `normal` (--normal). {hint}")
        super().with_classes(table, None, positive)
        code = class_code(table, normal, "normal")
        name, truth = str(table.classes[code]), (table.truth != code).astype(np.int32)
        return replace(table, classes=np.array([name, f"not {name}"]), truth=truth, positive=_NOVEL)

    def checked_splits(self, table: Table, splits: Splits) -> Splits:
        """Only normal rows train."""
        is_normal = table.truth == _NORMAL
        for key, split in splits.items():
            is_one_sided = key[:2] == ("validation", None) and np.ptp(table.truth[split.scored]) == 0
            if is_one_sided or not is_normal[split.train].any():
                rarer = np.bincount(table.truth).min()
                raise InputError(f"{rarer} rows on one side are too few to have both in every fold")
        return {key: replace(split, train=split.train[is_normal[split.train]]) for key, split in splits.items()}

    def predict(self, member: Member, scored: Any, table: Table, split: SplitId) -> Predictions:
        is_flagged = member.answers(scored)[0].ravel() == -1
        return Predictions(table.splits[split].scored, is_flagged.astype(np.int32))

    def triviality(self, folds: Folds) -> str | None:
        is_flagged = Predictions.join(folds).labels == _NOVEL
        if is_flagged.all():
            return "every row was flagged"
        return None if is_flagged.any() else "nothing was flagged"

    def class_shares(self, table: Table) -> NDArray[np.float64]:
        return np.bincount(table.truth) / len(table.truth)
