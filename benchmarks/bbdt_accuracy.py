"""Accuracy of the default BBDT classifier beside a default random forest.

Both get the same stratified 5-fold splits, over three shuffles. The forest gets text one-hot encoded.
Wine is scikit-learn's copy. The second group played no part in choosing the defaults, and has one shuffle.
"""

import warnings

import pandas as pd
from sklearn.datasets import load_breast_cancer, load_digits, load_wine
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score

from benchmarks.harness import load, parser, show, with_mean
from paratope.algorithms import BBDT

BUILT_IN = {"wine": load_wine, "digits": load_digits, "breast_cancer": load_breast_cancer}
GROUPS = {
    ("zoo", "lymphography", "vote", "dermatology", "mushroom", "iris", "wine"): 3,
    ("breast_cancer", "digits", "spect", "gtzan", "satimage"): 1,
}


def accuracies(folder, name, shuffles):
    X, y = BUILT_IN[name](return_X_y=True, as_frame=True) if name in BUILT_IN else load(folder, name)
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=shuffles, random_state=0)
    runs = {"BBDT": (BBDT(random_state=0), X), "forest": (RandomForestClassifier(random_state=0), pd.get_dummies(X))}
    return {method: 100 * cross_val_score(model, table, y, cv=folds).mean() for method, (model, table) in runs.items()}


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "The least populated class")
    folder = parser(__doc__).parse_args().data
    for names, shuffles in GROUPS.items():
        rows = [{"data": name} | accuracies(folder, name, shuffles) for name in names]
        show("Accuracy, %", with_mean(rows))
