"""A study's report: one HTML page that needs neither a network nor a script."""

import itertools
from dataclasses import dataclass

import jinja2

from paratope.pipelines.results import tables
from paratope.pipelines.results.findings import Findings
from paratope.pipelines.results.markup import Sheet, html_text
from paratope.pipelines.results.report.answers import answer, pairs_sheet, ranks_sheet
from paratope.pipelines.results.report.chart import Chart, for_page
from paratope.pipelines.results.report.comparison_charts import critical_difference, intervals
from paratope.pipelines.results.report.method import method_paragraphs, spaces_sheet, tested_rows
from paratope.pipelines.results.report.sections import Section
from paratope.pipelines.results.summary import Row, best_first, remarks


@dataclass(frozen=True)
class Chapter:
    """What the page shows of one data set."""

    name: str
    answer: str
    caveat: str | None
    remarks: list[str]
    results: Sheet
    intervals: Chart | None
    pairs: Sheet | None
    sections: list[Section]


def render_report(findings: Findings) -> str:
    summary, ranking = findings.summary, findings.comparison.friedman
    keys = map(str, itertools.count())
    loader = jinja2.PackageLoader(__name__, "")
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters["drawn"] = lambda chart: for_page(chart, next(keys))
    environment.filters["html_text"] = html_text
    return environment.get_template("page.html").render(
        study=findings.plan.record,
        is_partial=any(row["trials"] < row["planned"] for row in summary),
        chapters=[_chapter(findings, rows) for rows in tables.by_dataset(best_first(summary)).values()],
        scores=tables.scores_sheet(summary, findings.comparison),
        ranks=ranking and ranks_sheet(ranking),
        critical_difference=ranking and critical_difference(ranking),
        retired=_retired(findings),
        method=method_paragraphs(findings),
        spaces=spaces_sheet(findings.plan),
    )


def _chapter(findings: Findings, rows: list[Row]) -> Chapter:
    dataset, caveat = rows[0]["dataset"], rows[0]["caveat"]
    pairs = [pair for pair in findings.comparison.pairs if pair.dataset == dataset]
    entries = {entry.search.algorithm: entry for entry in findings.entries if entry.search.dataset == dataset}
    notes = [" ".join(tables.legend(rows)), *tables.winner_notes(rows)]
    return Chapter(
        name=dataset,
        answer=answer(rows, pairs, tested_rows(findings.plan, dataset)),
        caveat=caveat,
        remarks=[remark for remark in remarks(rows) if remark != caveat],
        results=tables.results_sheet(rows, notes, names_data=False),
        intervals=intervals(rows) if entries else None,
        pairs=pairs_sheet(pairs, rows[0]["test"] != "none") if pairs else None,
        sections=[Section(findings, entries[row["algorithm"]]) for row in rows if row["algorithm"] in entries],
    )


def _retired(findings: Findings) -> Sheet:
    retired = [s for s in findings.store.standings() if s.search.retired and s.search.outer_fold is None and s.finished]
    return Sheet.of(
        {
            "data set": [standing.search.dataset for standing in retired],
            "algorithm": [standing.search.algorithm for standing in retired],
            "trials": [f"{standing.finished:,}" for standing in retired],
            "why": [standing.search.retired or "" for standing in retired],
        },
        ["They count in no score or test above. An export has their trials in retired_trials.parquet."],
    )
