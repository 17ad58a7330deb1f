"""The study's results as a paper's tables."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from paratope.datasets import write_table
from paratope.pipelines.results import wording
from paratope.pipelines.results.comparison import Comparison, Pair
from paratope.pipelines.results.markup import Cell, Sheet
from paratope.pipelines.results.summary import Row, best_first, remarks


def write_tables(summary: list[Row], comparison: Comparison, folder: Path) -> None:
    write_table(results_frame(summary), folder / "results.csv")
    sheets = {
        "results": results_sheet(summary, _all_notes(summary)),
        "scores": scores_sheet(summary, comparison),
        "parameters": parameters_sheet(summary),
    }
    for name, sheet in sheets.items():
        (folder / f"{name}.md").write_text(sheet.markdown(), encoding="utf-8")
        (folder / f"{name}.tex").write_text(sheet.latex(), encoding="utf-8")


def to_html(summary: list[Row]) -> str:
    """For a notebook, which would take dollar signs for mathematics."""
    if not summary:
        return "<p>The study has no trials yet.</p>"
    results = results_sheet(summary, _all_notes(summary))
    return f'<div class="tex2jax_ignore mathjax_ignore">{results.html()}{parameters_sheet(summary).html()}</div>'


def results_frame(summary: list[Row]) -> pd.DataFrame:
    """Unrounded and in the study's order, without the columns that this study has nothing for."""

    def record(row: Row) -> Row:
        low, high = row["test_interval"] or (None, None)
        recall_low, recall_high = row["recall_interval"] if _has_recall(row) else (None, None)
        return {
            "data set": row["dataset"],
            "algorithm": row["algorithm"],
            f"test {row['metric']}": row["test_score"],
            "95% low": low,
            "95% high": high,
            f"search {row['metric']}": row["search_score"],
            "detectors": row["detectors"],
            "trials": row["trials"],
            "detectors of": None if row["detectors"] is None else row["detectors_of"],
            "recommended": row["recommended"],
            "score of choosing": row["recommendation_score"],
            "largest class": row["baseline"],
            "recall": row["test_metrics"]["recall"] if _has_recall(row) else None,
            "recall 95% low": recall_low,
            "recall 95% high": recall_high,
            "looks": row["looks"] or None,
            "time share": row["time_share"],
            "notes": " ".join(row["notes"]) or None,
            "problem": row["problem"],
            "caveat": row["caveat"],
        }

    return pd.DataFrame(map(record, summary)).dropna(axis="columns", how="all")


def results_sheet(summary: list[Row], notes: list[str], names_data: bool = True) -> Sheet:
    """A row for each winner, the best first."""
    rows, metric = best_first(summary), summary[0]["metric"]
    bests = [best for own in by_dataset(rows).values() for best in _bests(own, "test_score")]
    columns: dict[str, list[Cell] | list[str]] = {
        "data set": [row["dataset"] if names_data else "" for row in rows],
        "algorithm": [Cell(row["algorithm"], mark=" ‡" if row["recommended"] else "") for row in rows],
        f"test {metric}": [_score_cell(row, "test_score", row in bests) for row in rows],
        "95% interval": [wording.interval(row["test_interval"]) for row in rows],
        "test recall (95%)": [_recall(row) for row in rows],
        f"search {metric}": [_score_cell(row, "search_score", is_bold=False) for row in rows],
        "detectors, tested model": [_detectors(row, "tested model") for row in rows],
        "detectors, final model": [_detectors(row, "final model") for row in rows],
        "time": ["" if row["time_share"] is None else f"{row['time_share']:.0%}" for row in rows],
        "trials": [_trials(row) for row in rows],
    }
    return Sheet.of(columns, notes)


def scores_sheet(summary: list[Row], comparison: Comparison) -> Sheet:
    """Data sets down and algorithms across, with the mean ranks below."""
    algorithms = list(dict.fromkeys(row["algorithm"] for row in summary))
    datasets = by_dataset(summary)
    lines = [_scores_line(rows, algorithms, comparison.pairs) for rows in datasets.values()]
    untested = [dataset for dataset, rows in datasets.items() if quoted_key(rows) == "search_score"]
    notes = [
        f"{'Search' if len(untested) == len(datasets) else 'Test'} {summary[0]['metric']}. The best of each data set "
        "is bold. † is shown to be worse than that, at the 5% level after Holm's correction."
    ]
    if untested:
        notes.append(f"Without a test, the scores of {wording.listing(untested)} are the search's, and optimistic.")
    if (ranking := comparison.friedman) and ranking.datasets == len(datasets):
        ranks = ranking.mean_ranks
        cells = [
            Cell(f"{ranks[a]:.2f}", ranks[a] == min(ranks.values())) if a in ranks else Cell("") for a in algorithms
        ]
        lines.append([Cell("mean rank"), *cells])
        notes.append(
            f"Ranks are among the {len(ranks)} algorithms that have every score, without the ensemble. "
            f"Friedman's test that all rank alike: {wording.p_statement(ranking.p)}."
        )
    return Sheet(["data set", *algorithms], lines, [*notes, *_all_remarks(summary)])


def parameters_sheet(summary: list[Row]) -> Sheet:
    rows = [row for row in best_first(summary) if row["params"] is not None]
    cells = [[Cell(row["dataset"]), Cell(row["algorithm"]), Cell(wording.winner(row))] for row in rows]
    return Sheet(["data set", "algorithm", "the winner's parameters"], cells)


def by_dataset(summary: list[Row]) -> dict[str, list[Row]]:
    return {dataset: list(rows) for dataset, rows in itertools.groupby(summary, lambda row: row["dataset"])}


def quoted_key(rows: list[Row]) -> str:
    """Which of one data set's scores is the one to compare by."""
    return "search_score" if rows[0]["test"] == "none" else "test_score"


def beaten_by(algorithm: str, dataset: str, pairs: list[Pair]) -> list[str]:
    won = [pair for pair in pairs if pair.dataset == dataset and pair.better == algorithm]
    return [pair.second if pair.first == algorithm else pair.first for pair in won]


def winner_notes(rows: list[Row]) -> list[str]:
    return [f"{row['algorithm']}: {note}" for row in rows for note in row["notes"]]


def legend(summary: list[Row]) -> Iterator[str]:
    if any(row["recommended"] for row in summary):
        yield "‡ is recommended, by the search's rows alone."
    if any(row["caveat"] for row in summary):
        yield "! marks the scores that are too good."
    elif any(row["test_score"] is not None for row in summary):
        yield "The test score is from rows that the search never saw, and is the one to quote."
    yield "The search score is the best of the trials, so it is optimistic."


def _all_remarks(summary: list[Row]) -> list[str]:
    return [f"{dataset}: {remark}" for dataset, rows in by_dataset(summary).items() for remark in remarks(rows)]


def _all_notes(summary: list[Row]) -> list[str]:
    advice = [f"{dataset}, {note}" for dataset, rows in by_dataset(summary).items() for note in winner_notes(rows)]
    return [" ".join(legend(summary)), *_all_remarks(summary), *advice]


def _scores_line(rows: list[Row], algorithms: list[str], pairs: list[Pair]) -> list[Cell]:
    dataset, key = rows[0]["dataset"], quoted_key(rows)
    bests = [row["algorithm"] for row in _bests(rows, key)]
    beaten = {loser for best in bests for loser in beaten_by(best, dataset, pairs)}
    cells = {}
    for row in rows:
        name = row["algorithm"]
        cells[name] = _score_cell(row, key, name in bests, "†" if name in beaten else "")
    return [Cell(dataset), *(cells.get(name, Cell("")) for name in algorithms)]


def _bests(rows: list[Row], key: str) -> list[Row]:
    """Several, if they tie as they are printed."""
    choose = max if rows[0]["direction"] == "maximize" else min
    scored = [row for row in rows if row[key] is not None]
    best = choose((row[key] for row in scored), default=None)
    return [row for row in scored if wording.score(row[key]) == wording.score(best)]


def _score_cell(row: Row, key: str, is_bold: bool, mark: str = "") -> Cell:
    is_too_good = row["caveat"] and row[key] is not None
    return Cell(wording.score(row[key]), is_bold, mark + (" !" if is_too_good else ""))


def _has_recall(row: Row) -> bool:
    """Where the user aims at a recall."""
    return bool(row["min_recall"] and row["recall_interval"] and "recall" in row["test_metrics"])


def _recall(row: Row) -> str:
    return wording.with_interval(row["test_metrics"]["recall"], row["recall_interval"]) if _has_recall(row) else ""


def _detectors(row: Row, model: str) -> str:
    return f"{row['detectors']:,.0f}" if row["detectors"] is not None and row["detectors_of"] == model else ""


def _trials(row: Row) -> str:
    if not row["planned"]:
        return ""
    return f"{row['trials']:,}" + ("" if row["trials"] == row["planned"] else f"/{row['planned']:,}")
