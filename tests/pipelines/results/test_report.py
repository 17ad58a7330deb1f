"""The report, in a browser."""

import numpy as np
from sklearn.datasets import load_iris

from tests.pipelines.support import study

ATTACK = "</script><img src=x onerror=alert(1)>"


def test_every_figure_is_drawn_offline_and_names_stay_text(run, page):
    X, y = load_iris(return_X_y=True, as_frame=True)
    labels = np.array([ATTACK, "<a href='y'>b</a>", "$x^2$ {{7*7}}"])
    table = X.set_axis([f"{ATTACK}{n}" for n in range(4)], axis=1).assign(label=labels[y])
    search = {"trials": 24, "objectives": ["accuracy", "detectors"], "sampler": "random"}
    algorithms = {"genetic_airs_thesis": {"islands": 2, "generations": 10}, "bbdt": {}}
    report = run(study(datasets=[{"source": table, "name": "flowers"}], algorithms=algorithms, search=search)).report()

    requested, troubles = [], []
    page.on("request", lambda request: requested.append(request.url))
    for event in "dialog", "pageerror":
        page.on(event, troubles.append)
    page.goto(report.as_uri())
    figures = page.locator(".plot").all()
    for figure in figures:
        figure.scroll_into_view_if_needed()
        figure.locator(".main-svg").first.wait_for()
    text = page.locator("body").inner_text()
    assert len(figures) > 20
    assert all(label in text for label in labels)
    assert not page.locator("img, svg a").count()
    assert (requested, troubles) == ([report.as_uri()], [])
