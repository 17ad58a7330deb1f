"""Made-up test rows with the predictions of made-up models, whose true scores are known."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import softmax

from paratope.pipelines.tasks.outcomes import Outcomes
from paratope.pipelines.tasks.predictions import Predictions
from paratope.pipelines.tasks.splits import Split
from paratope.pipelines.tasks.table import SplitId, Table

NO_FEATURES = pd.DataFrame()


def table_of(truth, size=None, **fields):
    """Its classes are a, b, c and so on, and all its rows train the final model."""
    truth = np.asarray(truth, np.int32)
    size, rows = size or truth.max() + 1, np.arange(len(truth), dtype=np.int32)
    fields = {"groups": None, "splits": {SplitId("final"): Split(rows, rows[:0], 0)}} | fields
    return Table(NO_FEATURES, np.array(list("abcdefgh"[:size])), truth, **fields)


def predicted(probabilities):
    probabilities = np.asarray(probabilities, np.float32)
    return Predictions(np.arange(len(probabilities), dtype=np.int32), probabilities.argmax(1), probabilities)


@dataclass(frozen=True)
class Population:
    units: int
    shares: tuple = (0.5, 0.5)
    skill: float = 1.0
    rows_per_unit: int = 1
    likeness: float = 0.8
    """Of the errors on a unit's rows."""
    is_weighted: bool = False

    def draw(self, random):
        """A table, and the predictions of two equally good models whose errors are alike."""
        size = len(self.shares)
        groups = np.repeat(np.arange(self.units, dtype=np.int32), self.rows_per_unit)
        truth = random.choice(size, self.units, p=self.shares)[groups]
        weights = random.gamma(2, size=len(truth)) if self.is_weighted else None
        costs = np.triu(np.ones((size, size)), 1) + np.tril(np.full((size, size), 5), -1)
        table = table_of(truth, size, groups=groups, weights=weights, costs=costs, positive=size - 1)

        def noise():
            of_unit, of_row = random.normal(size=(self.units, size))[groups], random.normal(size=(len(truth), size))
            return self.likeness**0.5 * of_unit + (1 - self.likeness) ** 0.5 * of_row

        def model():
            evidence = self.skill * np.eye(size)[truth] + 0.8 * common + 0.6 * noise()
            return predicted(softmax(self.skill * evidence + np.log(self.shares) / 2, axis=1))

        common = noise()
        return table, model(), model()

    def true_score(self, metric):
        table, predictions, _ = replace(self, units=200_000, rows_per_unit=1).draw(np.random.default_rng(1))
        return metric(Outcomes.of(table, [predictions]))
