"""The manual's examples run, its links lead somewhere, and the example studies are valid."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

import paratope
from paratope.cli import main
from tests.pipelines.support import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
EXAMPLES = [ROOT / "docs/tutorial.md", *sorted(ROOT.glob("docs/algorithms/*.md"))]


def blocks(page):
    return re.findall(r"```(\w+)\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.mark.parametrize("page", list(filter(blocks, EXAMPLES)), ids=lambda page: page.name)
def test_a_pages_examples_run_in_order(page, tmp_path, monkeypatch, capsys, ray_session):
    monkeypatch.chdir(tmp_path)
    for language, code in blocks(page):
        if language == "python":
            exec(code, {})
        elif language == "yaml":
            Path("study.yaml").write_text(code)
        else:
            for line in code.splitlines():
                main(shlex.split(line)[1:])
    assert capsys.readouterr().out
    if page.name == "tutorial.md":
        assert set(pd.read_csv("labelled.csv")["prediction"]) == {"ill", "well"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize(
    "example", ["docs/studies.md", *sorted(ROOT.glob("studies/methods/*.yaml"))], ids=lambda file: Path(file).name
)
def test_the_example_studies_run(example, tmp_path, ray_session):
    if (file := ROOT / example).suffix == ".md":
        (file := tmp_path / "study.yaml").write_text(blocks(ROOT / example)[0][1])
    briefly = ["--trials", "3", "--set", "validation.folds=2", "--set", "test=holdout", "--no-sync"]
    main(["run", str(file), "--workspace", str(tmp_path), *briefly])
    (study,) = (tmp_path / "studies").iterdir()
    assert all(row["test_score"] is not None for row in paratope.StudyResult(study.name, tmp_path).summary)
