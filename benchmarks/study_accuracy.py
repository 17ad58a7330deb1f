"""What a 100-trial TPE study in the default spaces reaches, beside an SVC with the same budget and folds.

The search score is 10-fold on four fifths of the rows. The test score is on the fifth that the search never saw.
"""

import tempfile

import paratope
from benchmarks.harness import parser, show, with_mean
from benchmarks.tables import THESIS

if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--test", choices=["holdout", "nested"], default="holdout")
    arguments.add_argument("--seed", type=int, default=0)
    options = arguments.parse_args()
    study = {
        "name": "accuracy",
        "datasets": [options.data / f"{name}.csv" for name in THESIS],
        "algorithms": ["genetic_airs", "airs", "svc"],
        "search": {"trials": 100, "seed": options.seed},
        "test": options.test,
    }
    with tempfile.TemporaryDirectory() as workspace:
        summary = paratope.run(study, workspace=workspace, sync=False, quiet=True).summary
    for score in "search_score", "test_score":
        rows = [
            {"data": name} | {row["algorithm"]: 100 * row[score] for row in summary if row["dataset"] == name}
            for name in THESIS
        ]
        show(score, with_mean(rows))
