"""The paper's tables."""

import shutil
import subprocess

import pandas as pd
import pytest

from paratope.pipelines.results.comparison import Comparison, Pair, Ranking
from paratope.pipelines.results.tables import to_html, write_tables

CAVEAT = "These scores are too good: rows of one patient_id cross the splits."
ODD = r"[a] 50% & <b>|$x_$ #1 {\input} ~^ --now"


def row(dataset, algorithm, score, **changes):
    plain = {"dataset": dataset, "algorithm": algorithm, "params": {"k": 3}, "best_trial": 0, "notes": []}
    scores = {
        "metric": "log_loss",
        "direction": "minimize",
        "search_score": 0.1,
        "test_score": score,
        "test": "holdout",
    }
    effort = {"trials": 5, "planned": 5, "looks": 1, "unequal_time": False, "recommended": False}
    absent = (
        "test_interval recall_interval min_recall baseline detectors recommendation_score caveat problem time_share"
    )
    return plain | scores | effort | dict.fromkeys(absent.split()) | changes


SUMMARY = [
    row("iris", "my_knn", 0.5, params={"mode": ODD}),
    row("iris", "airs", 0.2, test_interval=[0.1, 0.3], recommended=True, detectors=9, detectors_of="tested model"),
    row("iris", "svc", None, problem="It could not be tested: no memory"),
    row("visits", "my_knn", 0.3, caveat=CAVEAT, recommended=True),
    row("visits", "airs", 0.4, caveat=CAVEAT, detectors=7, detectors_of="final model"),
]
COMPARISON = Comparison(
    "test",
    [
        Pair("iris", "my_knn", "airs", 0.3, "a test", 0.01, 0.01, better="airs"),
        Pair("visits", "my_knn", "airs", -0.1, "a test", 0.5, 0.5, better=None),
    ],
    Ranking(2, 1.0, {"my_knn": 1.5, "airs": 1.5}, {"my_knn": 1.0, "airs": 1.0}),
)


@pytest.fixture
def folder(tmp_path):
    write_tables(SUMMARY, COMPARISON, tmp_path)
    return tmp_path


def test_the_grid_has_bold_bests_marks_and_mean_ranks(folder):
    assert (folder / "scores.md").read_text().splitlines()[:5] == [
        "| data set | my_knn | airs | svc |",
        "|---|---:|---:|---:|",
        "| iris | 0.500† | **0.200** |  |",
        "| visits | **0.300** ! | 0.400 ! |  |",
        "| mean rank | **1.50** | **1.50** |  |",
    ]
    assert r"iris & 0.500$^\dagger$ & \textbf{0.200} &  \\" in (folder / "scores.tex").read_text()


def test_a_caveat_and_a_problem_stand_beside_the_scores_everywhere(folder):
    files = [folder / "results.csv", *folder.glob("results.[mt]*"), *folder.glob("scores.*")]
    texts = [to_html(SUMMARY), *(file.read_text().replace(r"\_", "_") for file in files)]
    assert len(texts) == 6
    assert all(CAVEAT in text and "no memory" in text and "one to quote" not in text for text in texts)


def test_the_csv_keeps_its_columns_and_says_whose_detectors_it_counts(folder):
    table = pd.read_csv(folder / "results.csv")
    first = ["data set", "algorithm", "test log_loss", "95% low", "95% high", "search log_loss", "detectors", "trials"]
    assert list(table.columns[:8]) == first
    assert table["detectors of"].dropna().tolist() == ["tested model", "final model"]


def test_a_parameter_stays_text(folder):
    assert r"mode = \[a\] 50% \& \<b>\|\$x\_\$ #1 {\\input} \~^ --now |" in (folder / "parameters.md").read_text()
    assert "&amp; &lt;b&gt;" in to_html(SUMMARY)


@pytest.mark.slow
@pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="LaTeX is not installed")
def test_the_latex_compiles(folder):
    inputs = "\n\n".join(rf"\input{{{file.name}}}" for file in folder.glob("*.tex"))
    (folder / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{inputs}\end{{document}}"
    )
    subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=folder, check=True, stdin=subprocess.DEVNULL)
    text = subprocess.check_output(["pdftotext", "paper.pdf", "-"], cwd=folder, text=True)
    assert all(part in text for part in ("[a] 50% & <b>|$x", r"{\input}", "--now", "mean rank"))
