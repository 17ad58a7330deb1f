"""The scripts that a researcher would write instead of a study. Each logs to MLflow what Paratope's trials have."""

import json
import multiprocessing
import os
import time
from pathlib import Path

import numpy as np
import pandas as pd

from paratope.pipelines.tasks import counts as confusion

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
SCORES = (confusion.accuracy, confusion.balanced_accuracy, confusion.macro_f1, confusion.kappa, confusion.mcc)


def cross_validate(fit, folds):
    """`fit(X, y)` returns a model. Gives the metrics of each fold, the pooled confusion matrix and the first model."""
    scores, total, models = [], 0, []
    for X, y, X_scored, y_scored in folds:
        start = time.perf_counter()
        models.append(fit(X, y))
        seconds = time.perf_counter() - start
        counts = confusion.count_pairs(y_scored, models[-1].predict(X_scored), (y.max() + 1,) * 2)
        scores.append({score.__name__: float(score(counts)) for score in SCORES} | {"fit_time": seconds})
        total = total + counts
    return scores, total, models[0]


def means(scores, counts):
    found = {name: float(np.mean([fold[name] for fold in scores])) for name in scores[0]}
    for name, values in (("precision", confusion.precisions(counts)), ("recall", confusion.recalls(counts))):
        found |= {f"{name}.{label}": float(value) for label, value in enumerate(values)}
    return found


def write_artifacts(folder, params, scores, counts, model):
    pd.DataFrame(scores).to_csv(folder / "folds.csv")
    pd.DataFrame(counts).to_csv(folder / "confusion_matrix.csv")
    (folder / "model.json").write_text(json.dumps(params))
    if hasattr(model, "detectors_"):
        np.save(folder / "detectors.npy", model.detectors_)


def optuna_script(folder, trials, suggest, make_fit, folds, processes):
    """Optuna's own way to use several cores: processes that share a study."""
    import mlflow
    import optuna
    from mlflow.entities import Metric

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    mlflow_uri, storage = f"sqlite:///{folder}/mlflow.db", f"sqlite:///{folder}/optuna.db"
    experiment = mlflow.MlflowClient(mlflow_uri).create_experiment("peer", str(folder / "artifacts"))
    optuna.create_study(storage=storage, study_name="peer", direction="maximize")

    def objective(trial):
        params = suggest(trial)
        scores, counts, model = cross_validate(make_fit(params), folds)
        with mlflow.start_run() as run:
            mlflow.log_params(params)
            mlflow.log_metrics(found := means(scores, counts))
            steps = [Metric("fold.accuracy", fold["accuracy"], 0, step) for step, fold in enumerate(scores)]
            mlflow.MlflowClient().log_batch(run.info.run_id, steps)
            scratch = folder / f"trial{os.getpid()}"
            scratch.mkdir(exist_ok=True)
            write_artifacts(scratch, params, scores, counts, model)
            mlflow.log_artifacts(scratch)
        return found["accuracy"]

    def work():
        mlflow.set_tracking_uri(f"{mlflow_uri}?timeout=60")  # another URI, so that no connection crosses the fork
        mlflow.set_experiment(experiment_id=experiment)
        optuna.load_study(study_name="peer", storage=storage).optimize(objective, n_trials=trials // processes)

    workers = [multiprocessing.get_context("fork").Process(target=work) for _ in range(processes)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
        assert worker.exitcode == 0


def tune_script(folder, trials, space, make_fit, folds, cores, points=None):
    """Ray Tune with OptunaSearch, its MLflow callback and reused actors. Returns each trial's metrics."""
    from paratope.pipelines.execution.embedded import EmbeddedRay

    with EmbeddedRay(cores) as ray:
        import mlflow
        import optuna
        from ray import tune
        from ray.air.integrations.mlflow import MLflowLoggerCallback
        from ray.tune.search.optuna import OptunaSearch

        ray.join()
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        uri = f"sqlite:///{folder}/mlflow.db"
        mlflow.MlflowClient(uri).create_experiment("peer", str(folder / "artifacts"))
        (folder / "files").mkdir()

        def trainable(params):
            scores, counts, model = cross_validate(make_fit(params), folds)
            # Reused actors lose what is written to the trial's own folder, so the callback below sends these.
            (own := Path(folder, "files", tune.get_context().get_trial_id())).mkdir()
            write_artifacts(own, params, scores, counts, model)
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
                search_alg=search, num_samples=trials, reuse_actors=True, max_concurrent_trials=cores
            ),
            run_config=tune.RunConfig(
                storage_path=str(folder / "tune"), callbacks=[Callback(uri, experiment_name="peer")], verbose=0
            ),
        ).fit()
        assert not results.errors, results.errors[0]
        return [result.metrics for result in results]
