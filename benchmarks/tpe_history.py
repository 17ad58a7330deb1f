"""Whether limiting what TPE sees makes the search worse: the median best value over seeds, on test functions.

Both have the same window; one is plain TPE, which sees every trial. Less is better, and each minimum is 0.
"""

import numpy as np
from joblib import Parallel, delayed
from scipy.stats import mannwhitneyu

from benchmarks.harness import parser, show
from paratope.pipelines.search.samplers.tpe import TPE
from paratope.pipelines.spec.algorithm import Algorithm
from paratope.pipelines.spec.space import Range, Space
from paratope.pipelines.spec.study_file import SearchSection
from paratope.records import SearchRecord, Trial

FUNCTIONS = {
    "sphere": lambda x: ((x - 1) ** 2).sum(),
    "Rosenbrock": lambda x: (100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum(),
    "Rastrigin": lambda x: (10 + (x - 1) ** 2 - 10 * np.cos(2 * np.pi * x)).sum(),
}


class UnlimitedTPE(TPE):
    best_kept, latest_kept = 25, 10**9  # as plain Optuna has it


def best_value(kind, function, trials, seed):
    space = Space({f"x{n}": Range(low=-5.0, high=5.0) for n in range(4)}, {})
    algorithm, search = Algorithm("f", "f", None, space, frozenset()), SearchRecord(0, "", "f", None, trials)
    sampler, history = kind(algorithm, SearchSection(seed=seed), search, 1), []
    for number in range(trials):
        params = sampler.propose(number, history)
        losses = [float(function(np.array(list(params.values()))))]
        history.append(
            Trial(search=0, number=number, params=params, state="complete", started=0, finished=0, losses=losses)
        )
    return min(trial.losses[0] for trial in history)


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--trials", type=int, default=1500)
    arguments.add_argument("--seeds", type=int, default=16)
    options, rows = arguments.parse_args(), []
    for name, function in FUNCTIONS.items():
        limited, whole = (
            Parallel(-1)(delayed(best_value)(kind, function, options.trials, seed) for seed in range(options.seeds))
            for kind in (TPE, UnlimitedTPE)
        )
        medians = {"limited": np.median(limited), "every trial": np.median(whole)}
        rows.append(
            {"function of 4 variables": name} | medians | {"Mann–Whitney p": mannwhitneyu(limited, whole).pvalue}
        )
    show(f"Best value after {options.trials:,} trials", rows)


if __name__ == "__main__":
    main()
