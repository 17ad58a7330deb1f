"""How the study was done, as prose that a paper could use. It says only what applies."""

from collections.abc import Iterator

from paratope.pipelines.results import wording
from paratope.pipelines.results.findings import Findings
from paratope.pipelines.results.history import space_of
from paratope.pipelines.results.markup import Sheet
from paratope.pipelines.results.wording import count, listing
from paratope.pipelines.search.ranking import partial_losses
from paratope.pipelines.spec.plan import Plan
from paratope.pipelines.spec.space import Above, Dimension, Range
from paratope.pipelines.spec.study_file import DecisionSection

_SAMPLERS = {
    "tpe": "Optuna's tree-structured Parzen estimator (TPE)",
    "random": "random search",
    "qmc": "a scrambled Sobol sequence",
    "grid": "grid search",
    "cmaes": "CMA-ES",
    "nsga2": "NSGA-II",
    "one_at_a_time": "sweeping one parameter at a time",
}
_PRUNERS = {
    "auto": "Trials raced over the folds by successive halving, and those that fell behind were stopped early.",
    "median": "A trial was stopped early if it fell behind the median of the complete ones.",
    "wilcoxon": "A trial was stopped early if Wilcoxon's test over its folds found it worse than the best.",
}


def method_paragraphs(findings: Findings) -> list[str]:
    plan = findings.plan
    paragraphs = [[*_data(plan, name), _validation(plan, name), _test(plan, name)] for name in plan.tables]
    versions = [f"{name} {version}" for name, version in plan.record.versions.items() if name != "machine"]
    software = f"The study ran with the seed {plan.study.search.seed}, on {listing(versions)}."
    paragraphs += [[*_search(findings), *_selection(findings)], [*_statistics(findings), software]]
    return [" ".join(sentences) for sentences in paragraphs]


def spaces_sheet(plan: Plan) -> Sheet:
    algorithms = dict.fromkeys(search.algorithm for search in plan.searches)
    rows = [(a, name, dimension) for a in algorithms for name, dimension in space_of(plan, a).dimensions.items()]
    return Sheet.of(
        {
            "algorithm": [algorithm for algorithm, _, _ in rows],
            "parameter": [name for _, name, _ in rows],
            "values": [_values(dimension) + _condition(dimension) for _, _, dimension in rows],
        }
    )


def _data(plan: Plan, name: str) -> Iterator[str]:
    data, table = plan.record.datasets[name], plan.tables[name]
    classes = (
        f", with {count(len(data.classes), 'class', 'classes')} in the column {data.target}" if data.target else ""
    )
    yield f"The data set {name} has {count(data.rows, 'row')} and {count(len(data.features), 'feature')}{classes}."
    if data.normal is not None:
        yield f"Models were trained on the class {data.normal} alone."
    elif plan.task.has_probabilities and len(table.classes) == 2:
        yield f"The positive class is {table.classes[table.positive]}."
    if data.group:
        yield f"Rows with the same {data.group} were kept on one side of every split."
    if data.copies:
        yield f"Copies of a record ({count(data.copies, 'row')}) were kept on its side of every split."
    if data.weight:
        yield f"Rows were weighted by {data.weight}."


def _validation(plan: Plan, name: str) -> str:
    settings, splits = plan.study.validation, len(plan.tables[name].split_ids("validation", None))
    if not plan.task.needs_labels:
        return f"Each configuration was scored by {count(splits, 'run')} on all the search's rows."
    repeated = f", repeated {settings.repeats} times" if settings.repeats > 1 else ""
    folds = splits // settings.repeats
    ways = {
        "kfold": f"stratified {folds}-fold cross-validation{repeated}",
        "holdout": f"a stratified holdout of {settings.fraction:.0%} of the search's rows{repeated}",
        "bootstrap": f"the out-of-bag rows of {count(splits, 'bootstrap sample')}",
        "time": f"{count(splits, 'fold')} in the order of {settings.order}, always trained on earlier rows",
        "column": f"cross-validation over {count(splits, 'fold')} given by the column {settings.column}",
    }
    return f"Each configuration was scored by {ways[settings.method]}."


def _test(plan: Plan, name: str) -> str:
    method, table = plan.record.datasets[name].test, plan.tables[name]
    if method == "none":
        return "There was no test, so its scores are those of the search, and optimistic."
    rows = count(tested_rows(plan, name), "row")
    if method == "nested":
        return (
            f"The test was nested: in each of {len(table.test_ids())} outer folds, the search and every later choice "
            f"were made again without that fold, and the predictions for all {rows} were pooled."
        )
    if method == "file":
        return f"The winners were tested on {rows} of a separate file."
    held_out = f"the latest {rows}" if table.order is not None else rows
    return f"The winners were tested on {held_out}, which were held out from the search."


def tested_rows(plan: Plan, dataset: str) -> int:
    table = plan.tables[dataset]
    return sum(len(table.splits[split].scored) for split in table.test_ids())


def _search(findings: Findings) -> Iterator[str]:
    plan, rows = findings.plan, [row for row in findings.summary if row["planned"]]
    settings = plan.study.search
    aims = listing(f"{direction} {name}" for name, direction in plan.record.objectives.items())
    algorithms = listing(dict.fromkeys(row["algorithm"] for row in rows))
    yield f"The parameters of {algorithms} were searched by {_SAMPLERS[settings.sampler]}, to {aims}."
    is_nested = any(row["test"] == "nested" for row in rows)
    trials = count(sum(row["trials"] for row in rows), "trial")
    yield f"In all there were {trials}{', those of the outer folds included' if is_nested else ''}."
    if settings.timeout:
        yield f"A run of the study was limited to {settings.timeout:g} seconds."
    trials_run = (trial for search in plan.searches for trial in findings.store.trials(search.id))
    if settings.pruner in _PRUNERS and any(trial.state == "pruned" and partial_losses(trial) for trial in trials_run):
        yield _PRUNERS[settings.pruner]
    if any(len(search.revisions) > 1 for search in plan.searches):
        yield "The search was revised on the way, and only trials in the last space could win."


def _selection(findings: Findings) -> Iterator[str]:
    plan, entries = findings.plan, findings.entries
    bests = [findings.store.best(entry.search.id) for entry in entries]
    if any(trial and trial.proper is not None for trial in bests):
        yield "Of the trials within a standard error of the best score, the one with the least Brier score won."
    else:
        yield f"The trial with the best {plan.record.score_name} won."
    if tuned := dict.fromkeys(entry.search.algorithm for entry in entries if entry.winner.gains is not None):
        yield f"For {listing(tuned)}, the step from probabilities to a class was tuned on out-of-fold predictions."
    if isinstance(decision := plan.study.decision, DecisionSection):
        if decision.min_recall:
            yield f"It aimed at a recall of at least {decision.min_recall:g}."
        costs = [f"{cost:g} for taking {a} for {b}" for a, row in decision.costs.items() for b, cost in row.items()]
        if costs:
            yield f"The stated costs were {listing(costs)}."
    if any(entry.search.is_ensemble for entry in entries):
        yield (
            "An ensemble was chosen greedily from the best trials of all algorithms, by their out-of-fold "
            "probabilities (Caruana et al., 2004)."
        )


def _statistics(findings: Findings) -> Iterator[str]:
    comparison = findings.comparison
    winners = [entry.winner for entry in findings.entries if entry.winner.test_interval]
    if any(winner.test_rows is None for winner in winners):
        yield "Intervals are at 95%, as an earlier version stored them: Wilson's for accuracy, else a bootstrap's."
    elif winners:
        has_groups = any(table.groups is not None for table in findings.plan.tables.values())
        units = "groups of related rows" if has_groups else "rows"
        yield f"Intervals are at 95%, from a jackknife over the test's {units}."
    if comparison.pairs:
        tests = listing(dict.fromkeys(pair.test for pair in comparison.pairs), "or")
        yield f"Algorithms were compared in pairs by {tests}, with Holm's correction within each data set."
    if comparison.friedman:
        yield "Their ranks across the data sets were compared by Friedman's test, and in pairs by Nemenyi's."


def _values(dimension: Dimension) -> str:
    if not isinstance(dimension, Range):
        return listing(map(wording.value, dimension.choices), "or")
    manner = ", on a log scale" if dimension.log else f", in steps of {dimension.step}" if dimension.step else ""
    return f"{wording.value(dimension.low)} to {wording.value(dimension.high)}{manner}"


def _condition(dimension: Dimension) -> str:
    conditions = [
        f"{name} is above {wanted.above:g}"
        if isinstance(wanted, Above)
        else f"{name} is {' or '.join(map(wording.value, wanted))}"
        for name, wanted in dimension.when.items()
    ]
    return f", if {listing(conditions)}" if conditions else ""
