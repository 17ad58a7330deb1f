"""The report in a browser, and its figures as files."""

import re
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest

import paratope
from paratope.errors import InputError
from paratope.pipelines.results.findings import open_findings
from paratope.pipelines.results.report.chart import for_page
from paratope.pipelines.results.report.comparison_charts import cliques, nemenyi_difference
from paratope.pipelines.results.report.files import write_figures
from paratope.pipelines.results.report.winner_charts import confusion_matrix
from paratope.pipelines.spec import lineup
from paratope.records import Confusion
from tests.pipelines.support import by_algorithm, noisy, study

MARKUP = "</svg><img src=x onerror=alert(1)>"
LABELS = [MARKUP, "_a class with a name of far more than twenty-eight characters", r"$\x^2$ {{7*7}}"]
COLUMN = "<b>dose</b> in $ per $"
OVERLAPS = """figure => {
    const frame = figure.getBoundingClientRect();
    const texts = [...figure.querySelectorAll("text")].map(text => [text.textContent, text.getBoundingClientRect()]);
    const shared = (a, b, low, high) => Math.min(a[high], b[high]) - Math.max(a[low], b[low]);
    const overlap = (a, b) => shared(a, b, "left", "right") > 4 && shared(a, b, "top", "bottom") > 4;
    const isCut = box => box.left < frame.left - 1 || box.right > frame.right + 1 || box.bottom > frame.bottom + 1;
    return texts.filter(([_, box]) => isCut(box) || texts.some(([_, other]) => other !== box && overlap(box, other)));
}"""


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    codes, random = np.arange(150) % 3, np.random.default_rng(0)
    columns = {COLUMN: 5000 + 1000 * codes + random.normal(0, 300, 150), "site": random.choice(["arm", "leg"], 150)}
    odd = pd.DataFrame(columns).assign(label=np.array(LABELS)[codes])
    fixed = {"threshold_scalar": 0.2, "attraction": 0.1, "stimulation_threshold": 0.8, "k": 3, "weights": "uniform"}
    written = study(
        datasets=[{"source": odd, "name": "odd"}, {"source": noisy(200, 0.3, 4), "name": "clinic"}],
        algorithms={"majority": {}, "airs": fixed | {"max_cells": {"low": 0.0001, "high": 1.0, "log": True}}},
        search={"trials": 4},
    )
    return paratope.run(written, workspace=tmp_path_factory.mktemp("ws"), sync=False, quiet=True, cpus=1)


@pytest.fixture(scope="module")
def report(result):
    return result.report()


def text_of(report):
    return re.sub(r"<[^>]+>", "", report.read_text("utf-8"))


def test_the_page_is_whole_on_a_screen_on_a_phone_and_in_print(report, page):
    requested, troubles = [], []
    page.on("request", lambda request: requested.append(request.url))
    for event in "dialog", "pageerror", "console":
        page.on(event, troubles.append)
    page.goto(report.as_uri())
    assert (requested, troubles) == ([report.as_uri()], [])
    assert all(name in page.locator("body").inner_text() for name in (*LABELS, COLUMN))
    assert not page.locator("img, script, svg a, svg image").count()
    assert page.locator("figure svg").count() > 20
    assert page.locator("figure svg").evaluate_all(f"figures => figures.flatMap({OVERLAPS})") == []

    for media, width in ("screen", 390), ("print", 700):
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == width
        lines = """cells => cells.map(cell => {
            const range = document.createRange();
            range.selectNodeContents(cell);
            return range.getBoundingClientRect().height / parseFloat(getComputedStyle(cell).lineHeight);
        })"""
        assert max(page.locator("td.number").evaluate_all(lines)) < 1.5


def test_it_opens_with_the_answer_for_each_data_set(result, report):
    opening = text_of(report).partition("Across the")[0]
    for row, rows in zip(result.summary[1::2], (30, 40), strict=True):
        low, high = row["test_interval"]
        score = f"its test accuracy is {row['test_score']:.3f} (95% interval {low:.3f}–{high:.3f}) on {rows} rows"
        assert f"{row['dataset']}. Use airs: {score}. It is shown to beat majority." in opening
    assert "Always guessing the largest class scores 0.700." in opening
    assert "airs is better than majority" in text_of(report)


def test_the_method_says_only_what_applies(report):
    method = text_of(report).rpartition("Method")[2]
    assert "stratified 3-fold cross-validation" in method
    assert "tested on 40 rows, which were held out" in method
    assert "0.0001 to 1, on a log scale" in method
    assert not re.search(r"[{}]|null|nested|ensemble|repeat|limited", method)


def test_figures_are_named_vector_files_in_the_users_units(result, tmp_path):
    with matplotlib.rc_context({"text.usetex": True}), open_findings(result.workspace, "s", {}) as findings:
        before = matplotlib.rcParams.copy()
        write_figures(findings, findings.select("odd", "airs"), tmp_path)
        assert dict.items(matplotlib.rcParams) == dict.items(before)
    kinds = "confusion-matrix roc precision-recall calibration detectors history parameter-max_cells parameter-metric"
    names = ["odd-intervals", *(f"odd-airs-{kind}" for kind in kinds.split())]
    assert {file.name for file in tmp_path.iterdir()} == {f"{n}.{kind}" for n in names for kind in ("svg", "pdf")}
    assert not any(re.search(rb"/Subtype\s*/Image|<image", file.read_bytes()) for file in tmp_path.iterdir())

    def words(kind):
        return " ".join(" ".join(ElementTree.parse(tmp_path / f"odd-airs-{kind}.svg").getroot().itertext()).split())

    assert all(words("confusion-matrix").count(label) == 2 for label in LABELS)
    assert all(text in words("detectors") for text in (COLUMN, "6000", "arm", *LABELS))
    assert all(text in words("parameter-max_cells") for text in ("bounds", "winner", "0.01"))


def test_only_an_empty_cell_of_a_confusion_matrix_is_white():
    svg = for_page(confusion_matrix(Confusion(["a", "b"], ["a", "b"], [[100_000, 1], [0, 7]]), "the test"), "key").svg
    shades = re.findall(r"fill: #(\w\w)\w{4}; stroke: #ffffff", svg)
    assert len(shades) == 3
    assert max(int(red, 16) for red in shades) < 0xE0


def test_the_critical_difference_is_demsars():
    assert nemenyi_difference(algorithms=4, datasets=14) == pytest.approx(1.25, abs=0.005)
    assert cliques([1.0, 1.5, 2.2, 2.4, 4.0], 1.25) == [(1.0, 2.2), (1.5, 2.4)]


def test_a_revised_study_keeps_apart_what_no_longer_counts_and_needs_no_class(run, monkeypatch):
    data = [{"source": noisy(cases=0.25), "name": "clinic"}]
    written = study(datasets=data, search={"trials": 3, "sampler": "grid"}, decision={"min_recall": 0.9})
    knn = {"n_neighbors": [9, 15, 21], "weights": "uniform", "p": 2}
    run(written | {"algorithms": {"knn": knn, "majority": {}}})
    result = run(written | {"algorithms": {"knn": knn | {"n_neighbors": [15, 21]}}, "ensemble": True})
    row = by_algorithm(result)["knn"]

    def unimportable(*_):
        raise InputError("There is no such module.")

    monkeypatch.setattr(lineup, "algorithm_of", unimportable)
    text = text_of(result.report())
    results, _, retired = text.rpartition("Retired searches")
    assert "majority" in retired
    assert "majority" not in results
    assert "Outside the present space, and so left out here: 1 earlier trial." in text
    assert "Use the ensemble" in text
    assert "looked at 2 times" in text
    assert "it answers with the class “ill” above a probability of 0." in text
    assert "“ill” is {:.3f} ({:.3f}–{:.3f})".format(row["test_metrics"]["recall"], *row["recall_interval"]) in text
