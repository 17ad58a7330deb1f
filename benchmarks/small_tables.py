"""How true a small table's test score is: 300 rows are drawn from a large table, and its other rows are the truth.

The splits, scores, intervals and paired tests are a study's own. The search is a cheap stand-in that runs in this
process: the best of a few settings of a learner, by the mean over the search's folds.

    python -m benchmarks.small_tables --data DIR [--draws N]
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from sklearn import config_context
from sklearn.tree import DecisionTreeClassifier

from benchmarks.harness import parser, show
from paratope.datasets.relatives import row_keys
from paratope.pipelines.tasks import TASKS
from paratope.pipelines.tasks.design import Design, Layout
from paratope.pipelines.tasks.predictions import Predictions
from paratope.pipelines.tasks.splits import RandomSplitter
from paratope.pipelines.tasks.table import SplitId, Table

TABLES = ["magic", "satimage", "spambase", "pendigits"]
ROWS, UNSEEN_ROWS = 300, 3000
TASK = TASKS["classification"]
DESIGNS = {"holdout": Design(test="holdout"), "auto": Design(test="nested", reuses_outer_folds=True)}


def neighbours(x, y, new, seed):
    """Each learner gives the labels of the new rows under each of its settings."""
    nearest = cdist(new, x, "sqeuclidean").argsort(1)[:, :25]
    votes = np.eye(y.max() + 1)[y[nearest]].cumsum(1)
    return [votes[:, k - 1].argmax(1) for k in (1, 3, 5, 9, 15, 25)]


def ridge(x, y, new, seed):
    centre, targets = x.mean(0), np.eye(y.max() + 1)[y]
    u, s, vt = np.linalg.svd(x - centre, full_matrices=False)
    fitted = [(vt.T * s / (s**2 + penalty)) @ (u.T @ targets) for penalty in (0.1, 3, 30, 300)]
    return [((new - centre) @ weights + targets.mean(0)).argmax(1) for weights in fitted]


def trees(x, y, new, seed):
    with config_context(assume_finite=True, skip_parameter_validation=True):
        grown = [DecisionTreeClassifier(max_depth=depth, max_features="sqrt", random_state=seed) for depth in (4, None)]
        return [tree.fit(x, y).predict(new) for tree in grown]


LEARNERS = (neighbours, ridge, trees)


def search(learner, x, table, unseen):
    """The test's predictions, and the labels that the final model gives to the unseen rows."""
    answers = {}

    def labels(key):
        split = table.splits[key]
        if split.seed not in answers:  # splits with the same seed share their fit
            answers[split.seed] = np.array(learner(x[split.train], table.truth[split.train], x, split.seed))
        return answers[split.seed][:, split.scored]

    def winner(outer_fold):
        keys = table.split_ids("validation", outer_fold)
        return np.mean([(labels(key) == table.truth[table.splits[key].scored]).mean(1) for key in keys], 0).argmax()

    folds = [Predictions(table.splits[key].scored, labels(key)[winner(key.outer_fold)]) for key in table.test_ids()]
    return folds, learner(x, table.truth, unseen, table.splits[SplitId("final")].seed)[winner(None)]


def study(x, y, design, random):
    """A row for each learner on one draw: its test score, its interval, and the truth."""
    rows, unseen = np.split(random.permutation(len(y))[: ROWS + UNSEEN_ROWS], [ROWS])
    table = Table(pd.DataFrame(x[rows]), np.arange(y.max() + 1), y[rows], None)
    splitter = RandomSplitter(table.truth, None, row_keys(table.features))
    own = np.arange(ROWS, dtype=np.int32)
    table.splits = Layout(design, splitter, splitter).splits(own, own[:0])
    for learner in LEARNERS:
        folds, final = search(learner, x[rows], table, x[unseen])
        scores = TASK.test(table, folds, "accuracy")
        yield table, folds, scores.metrics["accuracy"], scores.interval, np.mean(final == y[unseen])


def measure(x, y, design, draws):
    """Over the draws and learners: the test score's error, and how often it is covered and two learners differ."""
    random, errors, covered, differing = np.random.default_rng(0), [], [], []
    for draw in range(draws):
        results = list(study(x, y, replace(design, seed=draw), random))
        for position, (table, folds, score, (low, high), truth) in enumerate(results):
            errors.append(score - truth)
            covered.append(low <= truth <= high)
            differing.append(TASK.paired_test(table, folds, results[position - 1][1], "accuracy") < 0.05)
    return {
        "bias, points": 100 * np.mean(errors),
        "RMSE, points": 100 * np.sqrt(np.mean(np.square(errors))),
        "covered, %": 100 * np.mean(covered),
        "said to differ, %": 100 * np.mean(differing),
    }


def load(folder, name):
    frame = pd.read_csv(folder / f"{name}.csv")
    x = frame.drop(columns="class").to_numpy(float)
    return (x - x.mean(0)) / x.std(0), pd.factorize(frame["class"])[0].astype(np.int32)


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--draws", type=int, default=100)
    options = arguments.parse_args()
    tables = {name: load(options.data, name) for name in TABLES}
    x, y = tables["magic"]
    tables["coin flips"] = x, np.random.default_rng(0).integers(0, 2, len(y), np.int32)
    for name, (x, y) in tables.items():
        holdout, auto = rows = [{"test": test} | measure(x, y, DESIGNS[test], options.draws) for test in DESIGNS]
        show(f"{name}: auto's RMSE is {auto['RMSE, points'] / holdout['RMSE, points']:.2f} of the holdout's", rows)


if __name__ == "__main__":
    main()
