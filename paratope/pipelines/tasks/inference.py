"""One interval and one paired test for every metric, from a jackknife over units.

A small sample may hold no miss at all in a rare class, and would then claim a certainty that it lacks. So, as Agresti
and Coull do for a proportion, both imagine a further hit and a further miss in two classes.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from paratope.pipelines.tasks.counts import ratio
from paratope.pipelines.tasks.metrics import OutcomeMetric
from paratope.pipelines.tasks.outcomes import Outcomes
from paratope.pipelines.tasks.predictions import Codes
from paratope.pipelines.tasks.probabilities import Values

NESTED_WIDENING = 1.5
"""How much the variance grows because each outer fold's model was trained on the other folds' rows."""

_LEAST_BLOCKS = 30


def interval(metric: OutcomeMetric, outcomes: Outcomes, widening: float = 1) -> list[float] | None:
    """At 95%. None if all rows are of one unit."""
    if len(np.unique(outcomes.units)) < 2:
        return None
    padded = outcomes.followed_by(_imagined(outcomes))
    influences = _influences(metric, padded)
    freedom = min(len(influences), len(np.unique(outcomes.units))) - 1
    half = special.stdtrit(freedom, 0.975) * np.sqrt(widening * (influences @ influences))
    score, centre = metric(outcomes), metric(padded)
    ends = np.clip([np.minimum(centre - half, score), np.maximum(centre + half, score)], *metric.range)
    return ends.tolist() if np.isfinite(ends).all() else None


def paired_test(metric: OutcomeMetric, first: Outcomes, second: Outcomes, widening: float = 1) -> float | None:
    """The two-sided p-value of the difference between two models' scores on the same rows."""
    if len(np.unique(first.units)) < 2:
        return None
    observed = _influences(metric, first) - _influences(metric, second)
    # Each class's imagined row is a hit for one model and a miss for the other, once each way.
    shifts = _imagined_shifts(metric, first) - _imagined_shifts(metric, second)[:, ::-1]
    # They only make up what the variance lacks of one such row in each class.
    least = shifts**2 / 2
    lacking = max(0, 1 - ratio(observed @ observed, least.sum()))
    terms = np.append(observed**2, lacking * least)
    difference = abs(metric(first) - metric(second))
    if not np.isfinite([difference, terms.sum()]).all():
        return None
    if not terms.any():
        return float(difference == 0)
    # Satterthwaite's: a variance that comes from a few units is itself uncertain.
    freedom = min(2 * terms.sum() ** 2 / (terms @ terms), len(observed) - 1)
    return float(2 * special.stdtr(freedom, -difference / np.sqrt(widening * terms.sum())))


def standard_error(metric: OutcomeMetric, outcomes: Outcomes) -> float:
    """A quick one, to tell whether two search scores differ by more than noise."""
    return float(np.linalg.norm(_influences(metric, outcomes, most_blocks=100)))


def mean_interval(values: Values, units: Codes) -> list[float] | None:
    """At 95%, for a score that is the mean of a value for each row."""
    if np.ptp(units) == 0:
        return None
    blocks = pd.factorize(units)[0]
    without_each = (values.sum() - np.bincount(blocks, values)) / (len(values) - np.bincount(blocks))
    half = special.stdtrit(blocks.max(), 0.975) * without_each.std() * np.sqrt(blocks.max())
    return [float(values.mean() - half), float(values.mean() + half)]


def _influences(metric: OutcomeMetric, outcomes: Outcomes, most_blocks: int = 10_000) -> Values:
    """How far each unit, or each block of units, moves the score. Their squares add up to its variance."""
    units, unit_of_row = np.unique(outcomes.units, return_inverse=True)
    count = min(len(units), most_blocks, max(_LEAST_BLOCKS, metric.affordable_blocks(outcomes)))
    block_of_unit = pd.util.hash_array(np.arange(len(units))).argsort() % count
    scores = metric.without_each(outcomes, block_of_unit[unit_of_row])
    return np.asarray((scores.mean() - scores) * np.sqrt((count - 1) / count))


def _imagined(outcomes: Outcomes) -> Outcomes:
    """Four units: a hit and a miss in the positive class, and likewise in the rarest other one.

    A hit has the mean probabilities of its class's rows, and a miss those of the other rows.
    """
    sizes = np.bincount(outcomes.truth, minlength=len(outcomes.table.classes))
    is_other = np.arange(len(sizes)) != outcomes.table.positive
    chosen = np.lexsort((sizes, is_other, sizes == 0))[:2]
    truth, labels, probabilities, weights = [], [], [], []
    for code in chosen:
        is_own = outcomes.truth == code
        own, others = (rows if rows.any() else ~rows for rows in (is_own, ~is_own))
        commonest_other = np.where(np.arange(len(sizes)) == code, -1, sizes).argmax()
        truth += [code, code]
        labels += [code, commonest_other]
        probabilities += [outcomes.probabilities[own].mean(0), outcomes.probabilities[others].mean(0)]
        weights += [outcomes.weights[own].mean()] * 2
    imagined = replace(
        outcomes,
        truth=np.array(truth),
        labels=np.array(labels),
        probabilities=np.array(probabilities),
        weights=np.array(weights),
        units=outcomes.units.max() + 1 + np.arange(4),
    )
    return imagined.take(np.repeat(np.arange(4), round(_design_effect(outcomes))))


def _imagined_shifts(metric: OutcomeMetric, outcomes: Outcomes) -> Values:
    """How far each imagined unit would move the score: by class (down), for a hit and a miss (across)."""
    imagined = _imagined(outcomes)
    scores = [metric(outcomes.followed_by(imagined.take(imagined.units == unit))) for unit in np.unique(imagined.units)]
    return np.reshape(scores, (2, 2)) - metric(outcomes)


def _design_effect(outcomes: Outcomes) -> float:
    """How many rows are worth one independent row, since a unit's rows tend to be hit or missed together."""
    is_hit = outcomes.truth == outcomes.labels
    residuals, units = is_hit - is_hit.mean(), pd.factorize(outcomes.units)[0]
    if not residuals.any():  # nothing to estimate it from, so assume the worst
        return len(units) / (units.max() + 1)
    return max(1.0, float((np.bincount(units, residuals) ** 2).sum() / (residuals**2).sum()))
