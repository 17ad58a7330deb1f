"""Bad input is refused in a sentence or two, with status 2, before Ray starts and before a study is created."""

import pytest

from paratope.pipelines import launch
from paratope.pipelines.spec.study_file import parse_study, read_study, with_overrides
from tests.pipelines.support import refused, saved, study


@pytest.fixture(autouse=True)
def no_ray(monkeypatch, tmp_path):
    monkeypatch.setattr(launch, "open_executor", lambda *_, **__: pytest.fail("Ray was started"))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "one.csv").write_text("x,class\n" + "".join(f"{n * n % 7}.5,a\n" for n in range(20)))
    (tmp_path / "few.csv").write_text("x,class\n1.5,a\n2.5,b\n0.5,a\n7.5,b\n")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"serch": {}}, "Did you mean 'search'?"),
        ({"search": {"trails": 5}}, "Did you mean 'trials'?"),
        ({"search": {"trials": 0}}, "search.trials"),
        ({"search": {"sampler": "tpee"}}, "'tpe'"),
        ({"search": {"objectives": ["acuracy"]}}, "Did you mean 'accuracy'?"),
        ({"search": {"objectives": ["detectors"]}}, "knn has no metric 'detectors'"),
        ({"search": {"queue": {"knn": [{"n_neighbors": -1}]}}}, "search.queue.knn"),
        ({"search": {"objectives": ["accuracy", "kappa"], "pruner": "median"}}, "one objective"),
        ({"name": "../elsewhere"}, "cannot be a name"),
        ({"algorithms": {"../x": {"class": "knn"}}}, "cannot be a name"),
        ({"algorithms": ["genetic_air"]}, "Did you mean 'genetic_airs'?"),
        ({"algorithms": {"genetic_airs": {"emaks": 0.1}}}, "Did you mean 'emax'?"),
        ({"algorithms": {"genetic_airs": {"emax": {"low": 0.3, "high": 0.1}}}}, "low (0.3) is above high (0.1)"),
        ({"algorithms": {"genetic_airs": {"emax": {"low": 0.1, "hihg": 0.3}}}}, "Did you mean 'high'?"),
        ({"algorithms": {"genetic_airs": {"crossover_fraction": {"low": 0.5, "high": 1.5}}}}, "crossover_fraction"),
        ({"algorithms": {"genetic_airs": {"selection": ["roulette", "lottery"]}}}, "'lottery'"),
        ({"algorithms": {"svc": {"C": {"low": 0, "high": 1, "log": True}}}}, "log range"),
        ({"algorithms": {"svc": {"coef0": {"low": -1e308, "high": 1e308, "step": 1e-300}}}}, "must lie within"),
        ({"algorithms": {"svc": {"coef0": {"low": -1e100, "high": 1e100, "step": 1e-300}}}}, "steps"),
        ({"decision": {"min_recal": 0.9}}, "Did you mean 'min_recall'?"),
        ({"decision": {"min_recall": 90}}, "decision.min_recall"),
        ({"algorithms": {"svc": {"C": -1}}}, "'C'"),
        ({"algorithms": {"mine": {"class": "nowhere.Mine"}}}, "cannot import nowhere.Mine"),
        ({"algorithms": {"mine": {"class": "os.system"}}}, "not an estimator"),
        ({"algorithms": {"mine": {"class": "sklearn.svm.SVR"}}}, "regressor"),
        ({"algorithms": ["svc", "kmeans"]}, "one task"),
        ({"algorithms": ["svc"], "task": "clustering"}, "svc does classification"),
        ({"algorithms": ["negative_selection"]}, "`normal`"),
        ({"datasets": ["irs"]}, "Did you mean 'iris'?"),
        ({"datasets": ["iris", "iris"]}, "Two data sets"),
        ({"datasets": [{"source": "iris", "targt": "x"}]}, "Did you mean 'target'?"),
        ({"datasets": [{"source": "few.csv", "target": "diagnosis"}]}, "diagnosis"),
        ({"datasets": ["one.csv"]}, "class"),
        ({"datasets": ["few.csv"], "validation": {"folds": 10}}, "too few for 10 folds"),
        ({"validation": {"group": "patient"}}, "patient"),
    ],
)
def test_a_bad_study_is_refused(tmp_path, capsys, changes, message):
    error = refused(capsys, "run", saved(tmp_path, study(**changes)))
    assert message in error
    assert len(error) < 400
    assert not (tmp_path / "paratope-workspace" / "studies").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"name: a\ndatasets: [iris]\nname: b\n", 'line 3, column 1: found duplicate key "name"'),
        (b"name: a\nsearch:\n\ttrials: 5\n", "line 3"),
        (b"name: caf\xe9\n", "Save it as UTF-8"),
        (b"name: a\nalgorithms: [knn]\n", "needs datasets"),
        (b"a: &a " + b"x" * 200 + b"\nb: &b [" + b"*a," * 200 + b"]\nc: [" + b"*b," * 200 + b"]", "characters"),
        (b"", "not a study file"),
        (b"name: !!python/object/apply:os.getcwd []\n", "line 1"),
        (b"a: &a [*a, *a]\n", "more than"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused(tmp_path, capsys, text, message):
    (tmp_path / "study.yaml").write_bytes(text)
    assert message in refused(capsys, "run", "study.yaml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_from_windows_is_read_as_meant(tmp_path, encoding):
    lines = [
        "name: 2026-01-02",
        "datasets: iris",
        "algorithms:",
        "  knn:",
        "  svc: {C: 1e-3, kernel: no}",
        "test: none",
    ]
    (path := tmp_path / "study.yaml").write_bytes("\r\n".join(lines).encode(encoding))
    read = parse_study(with_overrides(read_study(path), ["search.trials=7", "algorithms.knn.p=[1, 2]"]))
    assert (read.name, read.search.trials, read.test.method) == ("2026-01-02", 7, "none")
    assert read.algorithms == {"knn": {"p": [1, 2]}, "svc": {"C": 0.001, "kernel": "no"}}


@pytest.mark.parametrize(
    "arguments",
    [
        ["run", "missing.yaml"],
        ["run", "iris", "--set", "search.trials"],
        ["run", "iris", "--cpus", "0"],
        ["run", "iris", "--no-such-flag"],
        ["status", "missing"],
        ["export", "missing", "--out", "out"],
        ["predict", ".", "few.csv", "--out", "out.csv"],
        ["algorithms", "missing"],
    ],
)
def test_a_bad_command_is_refused(capsys, arguments):
    assert "Error" in refused(capsys, *arguments)


def test_a_name_is_the_same_with_decomposed_accents():
    assert parse_study(study(name="Zoe\u0308")).name == "Zo\u00eb"
