"""A model as its users hold it: a scikit-learn estimator that can be asked why, and a folder that MLflow serves."""

import itertools
import json
import math
import subprocess
import sys
import textwrap

import numpy as np
import pandas as pd
import pytest
from sklearn.base import is_classifier
from sklearn.model_selection import cross_val_score

from paratope.errors import InputError
from paratope.pipelines.model import as_estimator, load_model
from paratope.pipelines.model.contributions import Reference, contributions
from paratope.tracking.model_folder import write_model
from tests.pipelines.model.fits import TRAINING_ROWS, clinic, model_of, saved, table_of

X, y = clinic()
TABLE = table_of(X, y)
NEW = X[TRAINING_ROWS:].astype({"smoker": str}).rename(index="p{}".format)


@pytest.fixture(scope="module")
def ensemble():
    return as_estimator(model_of(TABLE, "logistic", "airs", weights=[3, 1]))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    write_model(saved("logistic", TABLE), folder := tmp_path_factory.mktemp("model"))
    return folder


def test_it_is_a_classifier_that_scikit_learn_can_score_and_refit(ensemble):
    assert is_classifier(ensemble) and ensemble.classes_.tolist() == ["sick", "well"]
    assert ensemble.predict(NEW).tolist() == ensemble.classes_[ensemble.predict_proba(NEW).argmax(axis=1)].tolist()
    assert ensemble.score(NEW[NEW.columns[::-1]], y[TRAINING_ROWS:]) > 0.85
    assert cross_val_score(ensemble, X, np.random.default_rng(0).permutation(y), cv=2).mean() < 0.65
    assert cross_val_score(ensemble, X, y, cv=2, scoring="roc_auc").mean() > 0.9


def test_an_ensemble_is_explained_by_the_columns_that_decide(ensemble):
    amounts = ensemble.explain(NEW)
    assert amounts.index.equals(NEW.index) and list(amounts) == list(X)
    assert amounts.abs().mean().nlargest(2).index.tolist() == ["glucose", "smoker"]
    pd.testing.assert_frame_equal(ensemble.explain(NEW[5:7]), amounts[5:7], atol=1e-6)
    highest = NEW.nlargest(1, "glucose")
    [text] = ensemble.model_.explanations(ensemble.model_.conformed(highest))
    assert text.startswith(f"glucose = {highest['glucose'].item():g} (+0.")


@pytest.mark.parametrize("name", ["genetic_airs", "airs", "bbdt"])
def test_our_methods_give_their_own_reasons_under_the_callers_index(name):
    model = as_estimator(model_of(TABLE, name))
    reasons = model.explain(NEW[:3])
    assert reasons.index.unique(0).tolist() == NEW.index[:3].tolist() and "label" in reasons


def test_contributions_are_near_the_exact_shapley_values():
    features = pd.DataFrame(np.random.default_rng(0).random((80, 4))).add_prefix("x")
    reference = Reference.of(features, None)

    def support(rows, _=None):
        values = np.asarray(rows)
        return values[:, 0] * values[:, 1] + 2 * values[:, 2]

    row, made_up, exact = features.to_numpy()[0], np.column_stack(reference.columns), np.zeros(4)
    for order in itertools.permutations(range(4)):
        steps = [support(np.where(np.isin(range(4), order[:n]), row, made_up)).mean() for n in range(5)]
        exact[list(order)] += np.diff(steps) / math.factorial(4)
    np.testing.assert_allclose(contributions(support, features[:1], reference)[0], exact, atol=1e-9)


def test_a_wide_table_is_explained_by_its_telling_column():
    features = pd.DataFrame(np.random.default_rng(0).random((60, 400))).add_prefix("x")
    reference = Reference.of(features, features["x333"].to_numpy() > 0.5)
    amounts = contributions(lambda rows, _: rows["x333"].to_numpy(), features[:2], reference)
    assert np.flatnonzero(amounts.any(axis=0)).tolist() == [333]


def test_the_reference_rows_tell_of_no_training_row():
    features = X.assign(name=pd.Categorical([f"patient {n}" for n in range(len(X))]))
    *_, noise, names = Reference.of(features, y).columns
    assert not np.isin(noise, X["noise"]).any() and set(names) == {None}


def test_dates_are_explained():
    dates = pd.DataFrame({"seen": pd.Timestamp("2020-01-01") + pd.to_timedelta(X["glucose"].round(), unit="D")})
    model = model_of(table_of(dates, y), "logistic")
    assert model.explanations(model.conformed(dates[:1]))[0].startswith(f"seen = {dates['seen'][0]:%Y-%m-%d} (")


def test_a_folder_that_is_no_model_is_refused(tmp_path):
    with pytest.raises(InputError, match="not a model's folder"):
        load_model(tmp_path)


def test_mlflow_serves_labels_or_probabilities_and_names_a_bad_column(folder, monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    import mlflow
    from mlflow.pyfunc.scoring_server import invocations

    served, own = mlflow.pyfunc.load_model(folder, suppress_warnings=True), load_model(folder)
    schema = served.metadata.get_input_schema()
    assert schema.input_names() == list(X) and len(served.predict(served.input_example)) == 1
    loose = NEW.assign(glucose=NEW["glucose"].astype(int), noise=NEW["noise"].astype(str), other=1)
    assert served.predict(loose).tolist() == own.predict(loose).tolist()
    table = served.predict(NEW, params={"probabilities": True})
    assert list(table) == ["prediction", "probability.sick", "probability.well"]
    np.testing.assert_allclose(table.iloc[:, 1:], own.predict_proba(NEW), atol=1e-6)

    def ask(rows):
        request = json.dumps({"dataframe_split": json.loads(rows.to_json(orient="split"))})
        return json.loads(invocations(request, "application/json", served, schema).response)

    assert ask(NEW)["predictions"] == own.predict(NEW).tolist()
    with pytest.raises(mlflow.MlflowException, match="column 'glucose'"):
        ask(NEW.assign(glucose="high"))


@pytest.mark.slow
def test_the_folder_alone_is_enough_to_serve_a_users_class(tmp_path, monkeypatch):
    """With the libraries of this environment, but Paratope from the wheel and the class from the folder."""
    (home := tmp_path / "home").mkdir()
    (home / "own_base.py").write_text("from paratope.algorithms import AIRS as Base\n")
    (home / "own_class.py").write_text("from own_base import Base\nclass Mine(Base): ...\n")
    monkeypatch.syspath_prepend(home)
    write_model(saved("own_class.Mine", TABLE), tmp_path / "model")

    wanted = (tmp_path / "model/requirements.txt").read_text().splitlines()[-2:]
    (tmp_path / "model/only.txt").write_text("\n".join(wanted))
    pip = [sys.executable, "-m", "pip", "install", "--no-index", "--target", tmp_path / "site"]
    subprocess.run([*pip, "-r", tmp_path / "model/only.txt"], check=True)
    script = """
        import sys; sys.path.insert(0, "site")
        import mlflow.pyfunc, paratope
        model = mlflow.pyfunc.load_model("model")
        assert "site" in paratope.__file__ and model.predict(model.input_example)[0] in ("sick", "well")
        assert not {"ray", "optuna"} & set(sys.modules)
    """
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    subprocess.run([sys.executable, "-c", textwrap.dedent(script)], cwd=tmp_path, check=True)
