"""Each library's trees. A library is imported when it is first fitted or asked, as three of them are optional."""

import functools
import tempfile
from pathlib import Path
from typing import Annotated, Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field

from paratope.algorithms.boosting.base import BoostedTrees, Rows
from paratope.algorithms.shared.parameters import NonNegative, PositiveCount, PositiveShare, parameters

Leaves = Annotated[int, Field(ge=2, le=4096)]
Depth = Annotated[int, Field(ge=1, le=16)]
Bins = Annotated[int, Field(ge=2, le=255)]

_LEAST_GAIN = 1e-4  # in the log loss, which falls for ever where the classes are separable


@parameters
class GradientBoosting(BoostedTrees):
    """scikit-learn's `HistGradientBoostingClassifier`, whose parameters these are, with those of `BoostedTrees`."""

    most_categories: ClassVar[int] = 255

    learning_rate: PositiveShare = 0.1
    max_leaf_nodes: Leaves = 12
    min_samples_leaf: PositiveCount = 10
    max_features: PositiveShare = 0.4
    l2_regularization: NonNegative = 1.0

    def _best_round(self, rows: Rows, judged: Rows, patience: int, seed: int) -> int:
        stopping = {"early_stopping": True, "n_iter_no_change": patience, "tol": _LEAST_GAIN}
        trees = self._trees(seed, max_iter=self.max_rounds, **stopping)
        validation = {"X_val": judged.values, "y_val": judged.classes, "sample_weight_val": judged.weights}
        trees.fit(_without_empty_columns(rows.values), rows.classes, rows.weights, **validation)
        return int(trees.validation_score_.argmax())

    def _grow(self, rows: Rows, rounds: int, seed: int) -> Any:
        trees = self._trees(seed, max_iter=rounds, early_stopping=False)
        return trees.fit(_without_empty_columns(rows.values), rows.classes, rows.weights)

    def _probabilities(self, values: NDArray[np.float64]) -> Any:
        return self.trees_.predict_proba(values)

    def _trees(self, seed: int, **more: Any) -> Any:
        from sklearn.ensemble import HistGradientBoostingClassifier

        return HistGradientBoostingClassifier(
            learning_rate=self.learning_rate,
            max_leaf_nodes=self.max_leaf_nodes,
            min_samples_leaf=self.min_samples_leaf,
            max_features=float(self.max_features),
            l2_regularization=self.l2_regularization,
            categorical_features=self._is_text if self._is_text.any() else None,
            random_state=seed,
            **more,
        )


@parameters
class LightGBM(BoostedTrees):
    """LightGBM, whose parameters these are, with those of `BoostedTrees`."""

    num_leaves: Leaves = 12
    min_child_samples: PositiveCount = 10
    colsample_bytree: PositiveShare = 0.6
    subsample: PositiveShare = 0.8
    reg_lambda: NonNegative = 1.0
    extra_trees: bool = False
    max_bin: Bins = 63

    def _best_round(self, rows: Rows, judged: Rows, patience: int, seed: int) -> int:
        import lightgbm

        training = self._dataset(rows)
        validation = training.create_valid(judged.values, judged.classes, judged.weights)
        stop = lightgbm.early_stopping(patience, verbose=False, min_delta=_LEAST_GAIN)
        options: dict[str, Any] = {"valid_sets": [validation], "callbacks": [stop], "keep_training_booster": True}
        return int(lightgbm.train(self._settings(seed), training, self.max_rounds, **options).best_iteration)

    def _grow(self, rows: Rows, rounds: int, seed: int) -> NDArray[np.uint8]:
        import lightgbm

        booster = lightgbm.train(self._settings(seed), self._dataset(rows), rounds, keep_training_booster=True)
        return np.frombuffer(booster.model_to_string().encode(), np.uint8)

    def _probabilities(self, values: NDArray[np.float64]) -> Any:
        return _lightgbm_booster(self.trees_.tobytes()).predict(values, num_threads=self.threads)

    def _dataset(self, rows: Rows) -> Any:
        import lightgbm

        text = np.flatnonzero(self._is_text).tolist()
        return lightgbm.Dataset(rows.values, rows.classes, weight=rows.weights, categorical_feature=text)

    def _settings(self, seed: int) -> dict[str, Any]:
        names = ["learning_rate", "num_leaves", "min_child_samples", "colsample_bytree", "subsample", "reg_lambda"]
        own = {name: getattr(self, name) for name in [*names, "extra_trees", "max_bin"]}
        count = len(self.classes_)
        objective = {"objective": "binary"} if count == 2 else {"objective": "multiclass", "num_class": count}
        # Its defaults for categories are meant for large tables: it would ignore any with under 100 rows.
        categories = {"min_data_per_group": 2 * self.min_child_samples, "cat_smooth": 5, "max_cat_to_onehot": 8}
        running = {"num_threads": self.threads, "verbosity": -1, "force_col_wise": True, "deterministic": True}
        return own | objective | categories | running | {"subsample_freq": 1, "seed": seed % 2**31}


@parameters
class XGBoost(BoostedTrees):
    """XGBoost, whose parameters these are, with those of `BoostedTrees`."""

    learning_rate: PositiveShare = 0.08
    max_depth: Depth = 5
    min_child_weight: NonNegative = 0.5
    colsample_bynode: PositiveShare = 0.4
    subsample: PositiveShare = 0.8
    reg_lambda: NonNegative = 1.0
    max_bin: Bins = 63

    def _best_round(self, rows: Rows, judged: Rows, patience: int, seed: int) -> int:
        import xgboost

        options = {"evals": [(self._matrix(*judged), "judged")], "early_stopping_rounds": patience}
        booster = xgboost.train(
            self._settings(seed), self._matrix(*rows), self.max_rounds, verbose_eval=False, **options
        )
        return int(booster.best_iteration) + 1

    def _grow(self, rows: Rows, rounds: int, seed: int) -> NDArray[np.uint8]:
        import xgboost

        return np.frombuffer(xgboost.train(self._settings(seed), self._matrix(*rows), rounds).save_raw(), np.uint8)

    def _probabilities(self, values: NDArray[np.float64]) -> Any:
        return _xgboost_booster(self.trees_.tobytes(), self.threads).predict(self._matrix(values))

    def _matrix(self, values: NDArray[np.float64], classes: Any = None, weights: Any = None) -> Any:
        import xgboost

        kinds = np.where(self._is_text, "c", "q").tolist()
        options = {"feature_types": kinds, "enable_categorical": True, "nthread": self.threads}
        return xgboost.DMatrix(values, classes, weight=weights, **options)

    def _settings(self, seed: int) -> dict[str, Any]:
        names = ["learning_rate", "max_depth", "min_child_weight", "colsample_bynode", "subsample", "reg_lambda"]
        own = {name: getattr(self, name) for name in [*names, "max_bin"]}
        count = len(self.classes_)
        objective = (
            {"objective": "multi:softprob", "num_class": count} if count > 2 else {"objective": "binary:logistic"}
        )
        return own | objective | {"max_cat_to_onehot": 8, "nthread": self.threads, "verbosity": 0, "seed": seed}


@parameters
class CatBoost(BoostedTrees):
    """CatBoost, whose parameters these are, with those of `BoostedTrees`."""

    learning_rate: PositiveShare = 0.08
    depth: Depth = 6
    l2_leaf_reg: NonNegative = 1.0
    random_strength: NonNegative = 1.0
    rsm: PositiveShare = 0.5
    one_hot_max_size: Bins = 16
    border_count: Bins = 63

    def _best_round(self, rows: Rows, judged: Rows, patience: int, seed: int) -> int:
        trees = self._trees(self.max_rounds, seed)
        trees.fit(self._pool(*rows), eval_set=self._pool(*judged), early_stopping_rounds=patience)
        return int(trees.get_best_iteration()) + 1

    def _grow(self, rows: Rows, rounds: int, seed: int) -> NDArray[np.uint8]:
        trees = self._trees(rounds, seed).fit(self._pool(*rows))
        for note in ("model_guid", "train_finish_time", "training"):  # so that equal fits give equal files
            del trees.get_metadata()[note]
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "model.cbm"
            trees.save_model(str(path))
            return np.fromfile(path, np.uint8)

    def _probabilities(self, values: NDArray[np.float64]) -> Any:
        trees = _catboost_model(self.trees_.tobytes())
        return trees.predict(self._pool(values), prediction_type="Probability", thread_count=self.threads)

    def _pool(self, values: NDArray[np.float64], classes: Any = None, weights: Any = None) -> Any:
        import catboost

        text = np.flatnonzero(self._is_text).tolist()
        table = pd.DataFrame(values)
        table[text] = np.nan_to_num(values[:, text], nan=-1).astype(int)
        return catboost.Pool(table, classes, cat_features=text, weight=weights, thread_count=self.threads)

    def _trees(self, rounds: int, seed: int) -> Any:
        import catboost

        names = ["learning_rate", "depth", "l2_leaf_reg", "random_strength", "rsm", "one_hot_max_size", "border_count"]
        return catboost.CatBoostClassifier(
            **{name: getattr(self, name) for name in names},
            iterations=rounds,
            loss_function="Logloss" if len(self.classes_) == 2 else "MultiClass",
            leaf_estimation_iterations=1,
            max_ctr_complexity=1,
            thread_count=self.threads,
            random_seed=seed,
            logging_level="Silent",
            allow_writing_files=False,
        )


def _without_empty_columns(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """scikit-learn cannot bin a column that has only gaps."""
    return np.where(np.isnan(values).all(axis=0), 0, values)


# A served model is asked again and again, and reading its trees takes longer than answering.
@functools.lru_cache(maxsize=8)
def _lightgbm_booster(trees: bytes) -> Any:
    import lightgbm

    return lightgbm.Booster(model_str=trees.decode())


@functools.lru_cache(maxsize=8)
def _xgboost_booster(trees: bytes, threads: int) -> Any:
    import xgboost

    return xgboost.Booster({"nthread": threads}, model_file=bytearray(trees))


@functools.lru_cache(maxsize=8)
def _catboost_model(trees: bytes) -> Any:
    import catboost

    return catboost.CatBoost().load_model(blob=trees)
