"""The tables and the figure of `automl`. An entry is a tool with one budget."""

import numpy as np

from benchmarks.harness import show

NAMES = {
    "paratope": "Paratope",
    "flaml": "FLAML",
    "autogluon": "AutoGluon",
    "autogluon_best": "AutoGluon, best preset",
    "catboost": "CatBoost, untuned",
    "genetic_airs": "Genetic AIRS, untuned",
}
COLOURS = dict(zip(NAMES, ["#0072b2", "#d55e00", "#009e73", "#009e73", "#666666", "#56b4e9"], strict=True))
MEASURES = {"brier": "Brier score", "log_loss": "Log loss", "accuracy": "Accuracy", "seconds": "Wall time, seconds"}


def print_tables(results):
    found = {measure: by_entry(results, measure) for measure in MEASURES}
    for measure, title in MEASURES.items():
        cells = found[measure].set_axis(map(name_of, found[measure]), axis=1)
        show(title, cells.astype(object).fillna("").reset_index().to_dict("records"))
    entries = list(found["brier"])
    for ours in (entry for entry in entries if entry[0] == "paratope"):
        rows = [comparison(found, ours, other) for other in entries if other != ours]
        if rows:
            show(f"{name_of(ours)} over each other entry: geometric mean ± standard error across tables", rows)


def comparison(found, ours, other):
    """On the tables that both have finished."""
    pairs = {measure: table[[ours, other]].dropna().to_numpy().T for measure, table in found.items()}
    row = {"against": name_of(other), "tables": pairs["brier"].shape[1]}
    for measure in "brier", "log_loss":
        mine, theirs = pairs[measure]
        ratio, error = geometric_mean(mine / theirs)
        row |= {MEASURES[measure]: f"{ratio:.3f} ± {error:.3f}", f"wins, {measure}": int((mine < theirs).sum())}
    points = 100 * np.subtract(*pairs["accuracy"])
    row["Accuracy, points more"] = f"{points.mean():+.2f} ± {standard_error(points):.2f}"
    return row | {"Wall time": geometric_mean(np.divide(*pairs["seconds"]))[0]}


def draw(results, file):
    """Each entry's Brier score over that of the first tool's longest budget, on the tables that both finished."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure
    from matplotlib.ticker import NullFormatter

    brier, seconds = by_entry(results, "brier"), by_entry(results, "seconds")
    first_tool = brier.columns[0][0]
    reference = first_tool, max(brier[first_tool])
    ratios = brier.div(brier[reference], axis=0)
    figure = Figure(figsize=(7.5, 4), layout="constrained")
    axes = figure.subplots()
    axes.axhline(1, color=COLOURS["paratope"], linewidth=0.6, linestyle=":")
    for tool in ratios.columns.unique("tool"):
        times = [geometric_mean(column.dropna())[0] for _, column in seconds[tool].items()]
        means, errors = zip(*(geometric_mean(column.dropna()) for _, column in ratios[tool].items()), strict=True)
        label = f"{NAMES[tool]} ({ratios[tool].count().min()} tables)"
        marker = {"autogluon_best": "D", "catboost": "s", "genetic_airs": "s"}.get(tool, "o")
        axes.errorbar(times, means, errors, color=COLOURS[tool], marker=marker, capsize=2, elinewidth=0.8, label=label)
    axes.set_xscale("log")
    axes.set_xticks([1, 3, 10, 30, 100, 300], ["1", "3", "10", "30", "100", "300"])
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set_xlabel(f"Seconds on {results['cores'].iloc[0]} cores, with start-up and prediction")
    axes.set_ylabel(f"Brier score over that of {name_of(reference)}")
    axes.set_title("Held-out error, lower is better (geometric mean ± standard error)", loc="left", fontsize="medium")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right center", frameon=False, fontsize="small")
    with rc_context({"svg.hashsalt": "automl"}):  # The same results give the same file.
        figure.savefig(file, metadata={"Date": None})


def by_entry(results, measure):
    """A row for each table and a column for each entry."""
    table = results.pivot_table(measure, "table", ["tool", "budget"])
    return table[[tool for tool in NAMES if tool in table]]


def name_of(entry):
    tool, budget = entry
    return f"{NAMES[tool]}, {budget} s" if budget else NAMES[tool]


def geometric_mean(ratios):
    """With its standard error."""
    logarithms = np.log(np.asarray(ratios))
    mean = float(np.exp(logarithms.mean()))
    return mean, mean * standard_error(logarithms)


def standard_error(values):
    return values.std(ddof=1) / np.sqrt(len(values)) if len(values) > 1 else np.nan
