"""A study's leaderboard, from its store alone."""

from typing import Any, get_args

from paratope.errors import InputError, suggestion
from paratope.records import SearchRecord, Standing, State, StudyRecord, Winner

Row = dict[str, Any]


def leaderboard(study: StudyRecord, standings: list[Standing], looks: dict[str, int]) -> list[Row]:
    """A row for each data set and algorithm in the study's order, and one for each data set's ensemble."""
    present = sorted((s for s in standings if not s.search.retired), key=lambda s: study.position(s.search))
    rows = []
    for dataset in dict.fromkeys(standing.search.dataset for standing in present):
        own = [standing for standing in present if standing.search.dataset == dataset]
        mains = [s for s in own if s.search.outer_fold is None and (s.winner or not s.search.is_ensemble)]
        recommended = _recommended(mains)
        rows += [
            _scores(study, main)
            | {"recommended": main is recommended, "looks": looks[dataset]}
            | _effort(study, main, own)
            for main in mains
        ]
    return rows


def matching(searches: list[SearchRecord], dataset: str | None, algorithm: str | None) -> list[SearchRecord]:
    """Those of that data set and algorithm; None stands for any."""
    for kind, wanted in (("dataset", dataset), ("algorithm", algorithm)):
        known = dict.fromkeys(getattr(search, kind) for search in searches)
        if wanted is not None and wanted not in known:
            raise InputError(f"The study has no winner for the {kind} {wanted!r}. {suggestion(wanted, known)}")
        searches = [search for search in searches if wanted in (None, getattr(search, kind))]
    return searches


def best_first(rows: list[Row]) -> list[Row]:
    """Sorted within each data set by the test score, or else by the search score."""
    datasets = list(dict.fromkeys(row["dataset"] for row in rows))

    def rank(row: Row) -> tuple[Any, ...]:
        sign = -1 if row["direction"] == "maximize" else 1
        scores = [(row[key] is None, sign * (row[key] or 0)) for key in ("test_score", "search_score")]
        return datasets.index(row["dataset"]), scores[0], not row["recommended"], scores[1]

    return sorted(rows, key=rank)


def remarks(rows: list[Row]) -> list[str]:
    """What must be said wherever one data set's scores are shown."""
    first = rows[0]
    found = [first["caveat"]] if first["caveat"] else []
    for row in rows:
        if row["problem"]:
            found.append(f"The winner of {row['algorithm']}: {row['problem'].rstrip('.')}. Run the study to try again.")
        if (score := row["recommendation_score"]) is not None:
            interval = " ({:.3f}–{:.3f})".format(*ends) if (ends := row["recommendation_interval"]) else ""
            found.append(
                f"Choosing among these algorithms scores {score:.3f}{interval}: quote that for the best of them."
            )
    if (baseline := next((row["baseline"] for row in rows if row["baseline"] is not None), None)) is not None:
        found.append(f"Always guessing the largest class scores {baseline:.3f}.")
    if any(row["unequal_time"] for row in rows):
        found.append("The algorithms got unequal shares of the time, so this is no fair comparison of them.")
    if first["looks"] > 1:
        found.append(f"The test has been looked at {first['looks']} times. Choosing by it makes it optimistic too.")
    return found


def _scores(study: StudyRecord, main: Standing) -> Row:
    data, best = study.datasets[main.search.dataset], main.best
    winner = main.winner or _NO_WINNER
    search_metrics = best.metrics if best else winner.search_metrics
    is_tested_once = data.test in ("holdout", "file")
    return {
        "dataset": main.search.dataset,
        "algorithm": main.search.algorithm,
        "params": best.params if best else main.winner and winner.params,
        "metric": study.score_name,
        "direction": study.objectives[study.score_name],
        "search_score": search_metrics.get(study.score_name),
        "test_score": winner.test_score,
        "test_interval": winner.test_interval,
        "test": data.test,
        "test_rows": winner.test_rows,
        "best_trial": best and best.number,
        "search_metrics": search_metrics,
        "test_metrics": winner.test_metrics,
        "recall_interval": winner.recall_interval,
        "min_recall": decision.get("min_recall") if isinstance(decision := study.spec["decision"], dict) else None,
        "baseline": winner.baseline,
        "detectors": (winner.test_metrics if is_tested_once else winner.model_metrics).get("detectors"),
        "detectors_of": "tested model" if is_tested_once else "final model",
        "recommendation_score": winner.recommendation_score,
        "recommendation_interval": winner.recommendation_interval,
        "caveat": data.caveat,
        "problem": winner.problem,
        "notes": winner.notes,
    }


def _effort(study: StudyRecord, main: Standing, siblings: list[Standing]) -> Row:
    """A nested test's trials are counted in."""
    parts = [standing for standing in siblings if standing.search.algorithm == main.search.algorithm]
    seconds = sum(standing.seconds for standing in siblings)
    is_cut = study.is_open_ended or any(standing.finished < standing.search.planned for standing in siblings)
    has_rivals = len({standing.search.algorithm for standing in siblings if not standing.search.is_ensemble}) > 1
    is_unequal = bool(study.spec["search"]["timeout"] and is_cut and has_rivals and seconds)
    return {
        "planned": sum(max(part.search.planned, part.finished) for part in parts),
        "trials": sum(part.finished for part in parts),
        **{state: sum(part.counts.get(state, 0) for part in parts) for state in get_args(State)},
        "unequal_time": is_unequal,
        "time_share": sum(part.seconds for part in parts) / seconds if is_unequal else None,
    }


def _recommended(mains: list[Standing]) -> Standing | None:
    """Until the winners are chosen, the one with the best search score so far."""
    for main in mains:
        if main.winner and main.winner.recommended:
            return main
    losses = [(main.best.losses, position) for position, main in enumerate(mains) if main.best]
    return mains[min(losses)[1]] if losses else None


_NO_WINNER = Winner(
    search=0, trial=None, trials_seen=0, params={}, search_score=0, test_score=None, test_interval=None, test_metrics={}
)
