"""One of `automl`'s peers on one table: TOOL TRAIN.csv HELD.csv OUT.csv SECONDS CORES.

Each peer's own interpreter runs this file, so it imports nothing else of the benchmarks.
"""

import sys

import pandas as pd

TARGET = "class"


def flaml(X, y, held, seconds, cores):
    from flaml import AutoML

    model = AutoML()
    model.fit(X, y, task="classification", metric="log_loss", time_budget=seconds, n_jobs=cores, seed=0, verbose=1)
    return pd.DataFrame(model.predict_proba(held), columns=model.classes_)


def autogluon(X, y, held, seconds, cores, presets="medium_quality"):
    from autogluon.tabular import TabularPredictor

    kind = "binary" if y.nunique() == 2 else "multiclass"
    model = TabularPredictor(TARGET, problem_type=kind, eval_metric="log_loss")
    model.fit(X.join(y), presets=presets, time_limit=seconds, num_cpus=cores, num_gpus=0)
    return model.predict_proba(held)


def autogluon_best(X, y, held, seconds, cores):
    """AutoGluon's manual ranks this preset above `best_quality`. Those above it want a GPU."""
    return autogluon(X, y, held, seconds, cores, "best_quality_v150")


def catboost(X, y, held, seconds, cores):
    from catboost import CatBoostClassifier

    text = list(X.select_dtypes(exclude="number"))
    blanks = dict.fromkeys(text, "")
    model = CatBoostClassifier(cat_features=text, thread_count=cores, verbose=False).fit(X.fillna(blanks), y)
    return pd.DataFrame(model.predict_proba(held.fillna(blanks)), columns=model.classes_)


def genetic_airs(X, y, held, seconds, cores):
    from paratope.algorithms import GeneticAIRS

    model = GeneticAIRS(random_state=0).fit(X, y)
    return pd.DataFrame(model.predict_proba(held), columns=model.classes_)


def read(file):
    return pd.read_csv(file, dtype={TARGET: str}, keep_default_na=False, na_values=[""])


PEERS = {peer.__name__: peer for peer in (flaml, autogluon, autogluon_best, catboost, genetic_airs)}

tool, train_file, held_file, out_file, seconds, cores = sys.argv[1:]
train, held = read(train_file), read(held_file)
probabilities = PEERS[tool](train.drop(columns=TARGET), train[TARGET], held, float(seconds), int(cores))
probabilities.add_prefix("probability.").to_csv(out_file, index=False)
