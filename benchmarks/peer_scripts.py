"""The scripts that a researcher would write instead of a study. Each logs to MLflow what Paratope's trials have."""

import json
import os
import time
from pathlib import Path

import numpy as np
import pandas as pd

from paratope.pipelines.tasks import Classification, metrics

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"


def cross_validate(fit, folds):
    """`fit(X, y)` returns a model. Gives the metrics of each fold, the pooled confusion matrix and the first model."""
    scores, total, models = [], 0, []
    for X, y, X_scored, y_scored in folds:
        start = time.perf_counter()
        models.append(fit(X, y))
        seconds = time.perf_counter() - start
        counts = metrics.count_pairs(y_scored, models[-1].predict(X_scored), (y.max() + 1,) * 2)
        scores.append(
            {name: float(score(counts)) for name, score in Classification.scores.items()} | {"fit_time": seconds}
        )
        total = total + counts
    return scores, total, models[0]


def means(scores, counts):
    found = {name: float(np.mean([fold[name] for fold in scores])) for name in scores[0]}
    for name, values in (("precision", metrics.precisions(counts)), ("recall", metrics.recalls(counts))):
        found |= {f"{name}.{label}": float(value) for label, value in enumerate(values)}
    return found


def write_artifacts(folder, params, counts, model):
    pd.DataFrame(counts).to_csv(folder / "confusion_matrix.csv")
    (folder / "model.json").write_text(json.dumps(params))
    if hasattr(model, "detectors_"):
        np.save(folder / "detectors.npy", model.detectors_)


def optuna_script(folder, trials, suggest, make_fit, folds):
    import mlflow
    import optuna
    from mlflow.entities import Metric

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    mlflow.set_tracking_uri(f"sqlite:///{folder}/mlflow.db")
    mlflow.set_experiment(experiment_id=mlflow.create_experiment("peer", str(folder / "artifacts")))
    (scratch := folder / "trial").mkdir()

    def objective(trial):
        params = suggest(trial)
        scores, counts, model = cross_validate(make_fit(params), folds)
        with mlflow.start_run() as run:
            mlflow.log_params(params)
            mlflow.log_metrics(found := means(scores, counts))
            steps = [Metric(f"fold.{k}", v, 0, step) for step, fold in enumerate(scores) for k, v in fold.items()]
            mlflow.MlflowClient().log_batch(run.info.run_id, steps)
            write_artifacts(scratch, params, counts, model)
            mlflow.log_artifacts(scratch)
        return found["accuracy"]

    study = optuna.create_study(storage=f"sqlite:///{folder}/optuna.db", direction="maximize")
    study.optimize(objective, n_trials=trials)


def tune_script(folder, trials, space, make_fit, folds, points=None):
    """Ray Tune with OptunaSearch, its MLflow callback and reused actors. Returns each trial's metrics."""
    from paratope.pipelines.execution.connection import reach_ray

    with reach_ray("local", None) as connect:
        import mlflow
        import optuna
        from ray import tune
        from ray.air.integrations.mlflow import MLflowLoggerCallback
        from ray.tune.search.optuna import OptunaSearch

        connect([])
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        uri = f"sqlite:///{folder}/mlflow.db"
        mlflow.MlflowClient(uri).create_experiment("peer", str(folder / "artifacts"))
        (folder / "files").mkdir()

        def trainable(params):
            scores, counts, model = cross_validate(make_fit(params), folds)
            # Reused actors lose what is written to the trial's own folder, so the callback below sends these.
            (own := Path(folder, "files", tune.get_context().get_trial_id())).mkdir()
            write_artifacts(own, params, counts, model)
            tune.report(means(scores, counts))

        class Callback(MLflowLoggerCallback):
            def log_trial_end(self, trial, failed=False):
                self.mlflow_util.save_artifacts(str(folder / "files" / trial.trial_id), self._trial_runs[trial])
                super().log_trial_end(trial, failed)

        search = OptunaSearch(metric="accuracy", mode="max", points_to_evaluate=points)
        results = tune.Tuner(
            trainable,
            param_space=space(tune),
            tune_config=tune.TuneConfig(
                search_alg=search, num_samples=trials, reuse_actors=True, max_concurrent_trials=os.cpu_count()
            ),
            run_config=tune.RunConfig(
                storage_path=str(folder / "tune"), callbacks=[Callback(uri, experiment_name="peer")], verbose=0
            ),
        ).fit()
        assert not results.errors, results.errors[0]
        return [result.metrics for result in results]
