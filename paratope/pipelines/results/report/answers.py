"""For each data set, the study's answer in a few sentences, and the tests behind it."""

from collections.abc import Iterator

from paratope.pipelines.results import wording
from paratope.pipelines.results.comparison import Pair, Ranking
from paratope.pipelines.results.markup import Sheet
from paratope.pipelines.results.summary import Row
from paratope.pipelines.results.tables import beaten_by


def answer(rows: list[Row], pairs: list[Pair], test_rows: int) -> str:
    """Of one data set's rows and pairs."""
    chosen = next((row for row in rows if row["recommended"]), None)
    if chosen is None:
        return "No trial is complete yet."
    return " ".join([_recommendation(chosen, test_rows), *_standing(chosen, pairs)])


def pairs_sheet(pairs: list[Pair], is_tested: bool) -> Sheet:
    """Those that differ come first."""
    pairs = sorted(pairs, key=lambda pair: pair.p)
    tests = wording.listing(dict.fromkeys(pair.test for pair in pairs), "or")
    return Sheet.of(
        {
            "at the 5% level": [_verdict(pair) for pair in pairs],
            f"difference in {'test' if is_tested else 'search'} score": [
                f"{abs(pair.difference):.3f}" for pair in pairs
            ],
            "p": [wording.p_value(pair.p) for pair in pairs],
            "p after Holm": [wording.p_value(pair.p_holm) for pair in pairs],
        },
        [f"By {tests}, corrected for all the pairs of this data set."],
    )


def ranks_sheet(ranking: Ranking) -> Sheet:
    names = sorted(ranking.mean_ranks, key=ranking.mean_ranks.__getitem__)
    against_best = [wording.p_value(ranking.p_holm_against_best[name]) for name in names[1:]]
    return Sheet.of(
        {
            "algorithm": names,
            "mean rank": [f"{ranking.mean_ranks[name]:.2f}" for name in names],
            "p against the best, after Holm": ["", *against_best],
        },
        ["Tests of ranks have little power on a few data sets."],
    )


def _recommendation(row: Row, test_rows: int) -> str:
    use, metric = f"Use {_model(row)}", row["metric"]
    if row["test_score"] is None:
        return (
            f"{use}: its search {metric} is {wording.score(row['search_score'])}, which is optimistic. It has no test."
        )
    score, ends, subject = row["test_score"], row["test_interval"], f"its test {metric} is"
    if row["recommendation_score"] is not None:
        score, ends = row["recommendation_score"], row["recommendation_interval"]
        subject = f"choosing as this study does has a test {metric} of"
    interval = f" (95% interval {wording.interval(ends)})" if ends else ""
    return f"{use}: {subject} {wording.score(score)}{interval} on {wording.count(test_rows, 'row')}."


def _model(row: Row) -> str:
    if row["best_trial"] is not None:
        return str(row["algorithm"])
    members = [member["algorithm"] for member in row["params"]["members"]]
    if len(members) == 1:
        return f"the ensemble, which is {members[0]} alone"
    return f"the ensemble of {len(members)} models from {wording.listing(dict.fromkeys(members))}"


def _standing(row: Row, pairs: list[Pair]) -> Iterator[str]:
    name, sign = row["algorithm"], 1 if row["direction"] == "maximize" else -1
    if None not in (row["baseline"], row["test_score"]) and sign * (row["test_score"] - row["baseline"]) <= 0:
        yield "That is no better than always guessing the largest class."
    own = {
        (pair.second if pair.first == name else pair.first): pair for pair in pairs if name in (pair.first, pair.second)
    }
    if beaten := beaten_by(name, row["dataset"], pairs):
        yield f"It is shown to beat {wording.listing(beaten)}{', by search scores' if row['test'] == 'none' else ''}."
    if level := [rival for rival, pair in own.items() if pair.better is None]:
        yield f"It is not shown to differ from {wording.listing(level, 'or')}."
    if ahead := [rival for rival, pair in own.items() if pair.better == rival]:
        yield f"But it is shown to be worse than {wording.listing(ahead)}."


def _verdict(pair: Pair) -> str:
    if pair.better is None:
        return f"{pair.first} and {pair.second} are not shown to differ"
    return f"{pair.better} is better than {pair.second if pair.better == pair.first else pair.first}"
