"""What the report shows of one winner. The export writes the same figures."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from paratope.pipelines.results import wording
from paratope.pipelines.results.findings import Entry, Findings
from paratope.pipelines.results.history import History, history_of
from paratope.pipelines.results.markup import Sheet
from paratope.pipelines.results.report.chart import Chart
from paratope.pipelines.results.report.detectors import Detectors, read_frame, rules_charts, rules_sheet
from paratope.pipelines.results.report.parameter_charts import parameter_charts
from paratope.pipelines.results.report.search_charts import search_charts
from paratope.pipelines.results.report.winner_charts import fit_charts, score_charts
from paratope.pipelines.spec.study_file import DecisionSection
from paratope.pipelines.tasks.metrics import LabelMetric
from paratope.pipelines.tasks.table import Table
from paratope.records import Metrics

_MOST_CLASSES = 50


@dataclass(frozen=True)
class Part:
    heading: str
    charts: list[Chart]
    sheets: list[Sheet]
    note: str = ""


@dataclass(frozen=True)
class Section:
    findings: Findings
    entry: Entry

    def parts(self) -> Iterator[Part]:
        entry, plan = self.entry, self.findings.plan
        if entry.search.is_ensemble:
            yield Part("Members", [], [self._members()])
        yield Part("Scores", list(score_charts(self.findings, entry)), list(self._classes()), self._all_metrics())
        if entry.tested.rules:
            rules = read_frame(entry.tested.rules)
            yield Part("Rules", list(rules_charts(rules)), [rules_sheet(rules)])
        if entry.tested.detectors and len(frame := read_frame(entry.tested.detectors)):
            algorithm = plan.algorithms.get(entry.search.algorithm)
            detectors = Detectors(frame, algorithm.entry.detectors if algorithm else "other", self._table)
            kept = entry.tested.description.get("training_rows_kept")
            note = f"The model holds {kept}. Share this page only where you may share the data." if kept else ""
            yield Part("Detectors", list(detectors.charts()), [detectors.sheet()], note)
        if not entry.search.is_ensemble:
            history = self._history
            winner = next(trial for trial in history.trials if trial.number == entry.winner.trial)
            yield Part("The search", [*search_charts(plan, history, winner), *fit_charts(entry)], [])
            yield Part("Each parameter", list(parameter_charts(plan, history, winner)), [], self._measure_note())

    def sentences(self) -> Iterator[str]:
        winner, name = self.entry.winner, self.findings.plan.record.score_name
        if not self.entry.search.is_ensemble:
            yield from self._search_sentences()
        if winner.test_score is not None:
            yield f"Its test {name} is {wording.with_interval(winner.test_score, winner.test_interval)}."
        if winner.gains is not None:
            yield _decision(np.array(winner.gains), self._table)
        has_positive = len(self._table.classes) == 2 or isinstance(self.findings.plan.study.decision, DecisionSection)
        if has_positive and winner.recall_interval and "recall" in winner.test_metrics:
            recall = wording.with_interval(winner.test_metrics["recall"], winner.recall_interval)
            yield f"In the test, its recall of {_positive(self._table)} is {recall}."
        yield from winner.notes

    @property
    def _table(self) -> Table:
        return self.findings.plan.tables[self.entry.search.dataset]

    @cached_property
    def _history(self) -> History:
        return history_of(self.findings.plan, self.findings.store, self.entry.search)

    def _search_sentences(self) -> Iterator[str]:
        winner, states = self.entry.winner, [trial.state for trial in self._history.trials]
        lost = [f"{states.count(state):,} {state}" for state in ("pruned", "failed") if state in states]
        trials = wording.count(len(states), "trial") + (f" ({', '.join(lost)})" if lost else "")
        yield f"Of {trials}, the winner is number {winner.trial}, with {wording.parameters(winner.params)}."
        if outside := len(self.entry.search.outside):
            yield f"Outside the present space, and so left out here: {wording.count(outside, 'earlier trial')}."

    def _measure_note(self) -> str:
        measure = self._history.measure
        why = "Pruned trials have no score over all folds, so each is drawn by the step that all of them ran. "
        return f"{why if measure.is_partial else ''}{'More' if measure.is_maximized else 'Less'} is better."

    def _members(self) -> Sheet:
        members = self.entry.winner.params["members"]
        return Sheet.of(
            {
                "weight": [f"{member['weight']:.2f}" for member in members],
                "algorithm": [member["algorithm"] for member in members],
                "trial": [str(member["trial"]) for member in members],
                "parameters": [wording.parameters(member["params"]) for member in members],
            }
        )

    @property
    def _scored(self) -> tuple[str, Metrics]:
        winner = self.entry.winner
        return ("test", winner.test_metrics) if winner.test_metrics else ("search", winner.search_metrics)

    def _all_metrics(self) -> str:
        (part, metrics), task = self._scored, self.findings.plan.task
        overall, of_positive = list[str](), list[str]()
        for name in (name for name in task.metric_names if name in metrics):
            metric = task.metric(name)
            is_of_positive = isinstance(metric, LabelMetric) and metric.is_of_positive
            (of_positive if is_of_positive else overall).append(f"{name} {wording.score(metrics[name])}")
        positive = f" Of {_positive(self._table)}: {', '.join(of_positive)}." if of_positive else ""
        return f"In the {part}: {', '.join(overall)}.{positive}"

    def _classes(self) -> Iterator[Sheet]:
        part, metrics = self._scored
        labels = [str(label) for label in self._table.classes if f"recall.{label}" in metrics]
        if worst := sorted(labels, key=lambda label: metrics[f"recall.{label}"])[:_MOST_CLASSES]:
            columns = {
                f"{part} {name}": [wording.score(metrics.get(f"{name}.{label}")) for label in worst]
                for name in ("recall", "precision")
            }
            notes = [f"These are the {len(worst)} classes with the least recall."] if len(worst) < len(labels) else []
            yield Sheet.of({"class": worst} | columns, notes)


def _positive(table: Table) -> str:
    return f"the class “{table.classes[table.positive]}”"


def _decision(gains: np.ndarray, table: Table) -> str:
    matrix = np.diag(gains) if gains.ndim == 1 else gains
    if len(matrix) > 2:
        return (
            "Its decision is tuned: it answers with the class of most expected gain, which need not be the likeliest."
        )
    positive, other = table.positive, 1 - table.positive
    won, lost = matrix[positive, positive] - matrix[positive, other], matrix[other, other] - matrix[other, positive]
    threshold = lost / (won + lost)
    return f"Its decision is tuned: it answers with {_positive(table)} above a probability of {threshold:.3g}."
