"""The report's figures as vector files."""

import re
from collections.abc import Iterator
from pathlib import Path

from paratope.pipelines.results.findings import Entry, Findings
from paratope.pipelines.results.report.chart import Chart, save
from paratope.pipelines.results.report.comparison_charts import critical_difference, intervals
from paratope.pipelines.results.report.sections import Section
from paratope.pipelines.results.summary import best_first
from paratope.pipelines.results.tables import by_dataset

_MOST_NAME_BYTES = 200


def write_figures(findings: Findings, entries: list[Entry], folder: Path) -> None:
    """Those of the entries and of their data sets, each as SVG and PDF."""
    folder.mkdir(exist_ok=True)
    taken: set[str] = set()
    for owners, chart, datasets in _charts(findings, entries):
        caveats = [findings.plan.record.datasets[dataset].caveat for dataset in datasets]
        named = [f"{dataset}: {caveat}" for dataset, caveat in zip(datasets, caveats, strict=True) if caveat]
        save(chart, folder, _free_name([*owners, chart.name], taken), named)


def _charts(findings: Findings, entries: list[Entry]) -> Iterator[tuple[list[str], Chart, list[str]]]:
    """Each with what it is named after, and the data sets whose scores it shows."""
    datasets = list(dict.fromkeys(entry.search.dataset for entry in entries))
    rows = by_dataset(best_first(findings.summary))
    for dataset in datasets:
        yield [dataset], intervals(rows[dataset]), [dataset]
    if (ranking := findings.comparison.friedman) and len(datasets) > 1:
        yield [], critical_difference(ranking), datasets
    for entry in entries:
        search = entry.search
        for part in Section(findings, entry).parts():
            yield from (([search.dataset, search.algorithm], chart, [search.dataset]) for chart in part.charts)


def _free_name(parts: list[str], taken: set[str]) -> str:
    """One that LaTeX can include, and that no other has, even where case is ignored."""
    stem = re.sub(r"[^\w-]+", "_", "-".join(parts)).encode()[-_MOST_NAME_BYTES:].decode(errors="ignore")
    name, number = stem, 1
    while name.casefold() in taken:
        number += 1
        name = f"{stem}-{number}"
    taken.add(name.casefold())
    return name
