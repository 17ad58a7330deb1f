"""The leaderboard that `run` ends with and `status` shows."""

from paratope.cli.common import console, print_table
from paratope.pipelines.results.summary import Row, best_first, remarks
from paratope.pipelines.results.wording import interval, score, winner, with_interval


def print_leaderboard(title: str, rows: list[Row]) -> None:
    if not rows:
        console.print(title)
        return
    rows = best_first(rows)
    columns = {
        "data set": [row["dataset"] for row in rows],
        "algorithm": [row["algorithm"] + (" *" if row["recommended"] else "") for row in rows],
        f"test {rows[0]['metric']}": [score(row["test_score"]) + _mark(row) for row in rows],
        "95% interval": [interval(row["test_interval"]) for row in rows],
        "test recall": [_recall(row) for row in rows],
        "search score": [score(row["search_score"]) + _mark(row) for row in rows],
        **{
            f"detectors, {model}": [_detectors(row, model) for row in rows] for model in ("tested model", "final model")
        },
        "time": [f"{row['time_share']:.0%}" if row["time_share"] else "" for row in rows],
        "trials": [_trials(row) for row in rows],
    }
    shown = {header: cells for header, cells in columns.items() if any(cells)}
    print_table(list(shown), zip(*shown.values(), strict=True), title)
    datasets = list(dict.fromkeys(row["dataset"] for row in rows))
    for dataset in datasets:
        _print_details([row for row in rows if row["dataset"] == dataset], f"{dataset}, " if datasets[1:] else "")
    console.print(f"{_legend(rows)}\n")


def _print_details(rows: list[Row], prefix: str) -> None:
    for row in rows:
        if row["params"] is not None:
            console.print(f"{prefix}{row['algorithm']}: {winner(row)}")
        for note in row["notes"]:
            console.print(f"  {note}")
    for remark in remarks(rows):
        console.print(f"{'! ' if remark == rows[0]['caveat'] else ''}{prefix.replace(',', ':')}{remark}")


def _legend(rows: list[Row]) -> str:
    star = "* is recommended, by the search's rows alone. " if any(row["recommended"] for row in rows) else ""
    tested = [row for row in rows if row["test_score"] is not None]
    if tested and not any(row["caveat"] for row in tested):
        looks = max(row["looks"] for row in tested)
        seen = f"from rows that the search never saw (looked at {'once' if looks < 2 else f'{looks} times'})"
        return f"{star}Quote the test score, {seen}. The search score is optimistic."
    return f"{star}The search score is the best {rows[0]['metric']} of the trials, so it is optimistic."


def _mark(row: Row) -> str:
    return " !" if row["caveat"] and row["test_score"] is not None else ""


def _recall(row: Row) -> str:
    if not row["recall_interval"] or not row["min_recall"]:
        return ""
    return with_interval(row["test_metrics"].get("recall"), row["recall_interval"])


def _detectors(row: Row, model: str) -> str:
    return f"{row['detectors']:.0f}" if row["detectors"] is not None and row["detectors_of"] == model else ""


def _trials(row: Row) -> str:
    if not row["planned"]:
        return ""
    done = f"{row['trials']:,}" + ("" if row["trials"] == row["planned"] else f"/{row['planned']:,}")
    return ", ".join([done, *(f"{row[state]:,} {state}" for state in ("failed", "pruned") if row[state])])
