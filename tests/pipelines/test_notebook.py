"""The example notebook, in a real kernel."""

import nbformat
from nbclient import NotebookClient

from tests.pipelines.support import ROOT


def test_the_example_notebook_shows_its_progress_its_tables_and_its_reasons(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    notebook = nbformat.read(ROOT / "studies/notebook.ipynb", as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()

    *_, run, trials, predicted, explained = (cell.outputs for cell in notebook.cells if cell.cell_type == "code")
    shown = [output.data for output in run if output.output_type == "display_data"]
    assert sum("━" in data["text/html"] and "8/8 trials" in data["text/html"] for data in shown) == 1
    assert all(text in run[-1].data["text/html"] for text in ("<table", "nearest_mean", "power = ", "ensemble"))
    assert "<table" in trials[0].data["text/html"]
    assert "['class_0', 'class_1']" in predicted[0].data["text/plain"]
    assert "proline" in explained[0].data["text/html"]
