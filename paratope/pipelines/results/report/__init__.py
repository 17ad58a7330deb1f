"""A study's report: one HTML page that needs no network."""

import json
from importlib.resources import files

import jinja2
from plotly.offline import get_plotlyjs

from paratope.pipelines.results.findings import Findings
from paratope.pipelines.results.report.model_figures import model_figures
from paratope.pipelines.results.report.plot import score_figure
from paratope.pipelines.results.report.search_figures import parameter_figures, search_figures
from paratope.pipelines.results.tables import results_table, text_rows


def render_report(findings: Findings) -> str:
    sections = []
    for finalist in [e for e in findings.entries if not e.search.is_ensemble]:
        trials = [trial for trial in findings.store.trials(finalist.search.id) if trial.state == "complete"]
        figures = {
            "The search": list(search_figures(findings.plan, finalist.search, trials)),
            "Each parameter": list(parameter_figures(findings.plan, finalist.search, trials)),
            "The winner": list(model_figures(findings, finalist)),
        }
        sections.append({"search": finalist.search, "winner": finalist.winner, "figures": figures})
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters["json"] = lambda value: json.dumps(value, ensure_ascii=False)
    return environment.from_string(files(__name__).joinpath("page.html").read_text(encoding="utf-8")).render(
        study=findings.plan.record,
        is_partial=any(row["trials"] < row["planned"] for row in findings.summary),
        table=text_rows(results_table(findings.summary)),
        scores=score_figure(findings.summary),
        comparison=findings.comparison,
        sections=sections,
        plotly=get_plotlyjs(),
    )
