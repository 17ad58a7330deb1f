"""The small tables on which accuracy is compared. Larger ones are cut to a seeded sample."""

import tempfile

from paratope.datasets import DatasetStore
from paratope.read_options import ReadOptions

THESIS = ["iris", "pima", "sonar", "ionosphere", "gtzan"]
DEVELOPMENT = [
    *THESIS,
    *["dermatology", "lymphography", "vote", "soybean", "zoo", "glass", "winequality", "spambase", "magic"],
    *["letter", "kr-vs-kp", "hepatitis", "horse-colic"],
]
"""What the defaults of Genetic AIRS were chosen on."""
SET_ASIDE = [
    *["ecoli", "breast-w", "labor", "spect", "wine", "breast_cancer", "satimage", "pendigits", "abalone", "digits"],
    "mushroom",
]

_RAW = {
    "glass": ("glass.data", {"target": "last"}),
    "winequality": ("winequality-red.csv", {"target": "quality"}),
    "hepatitis": ("hepatitis.data.txt", {"target": "first"}),
    "horse-colic": ("horse-colic.data", {"target": 24, "drop": (3, 23, 25, 26, 27, 28)}),  # ids and later findings
    "ecoli": ("ecoli.data", {"target": "last"}),
    "breast-w": ("breast-cancer-wisconsin.data", {"target": "last", "drop": (1,)}),
    "labor": ("labor.arff", {}),
    "abalone": ("abalone.data.txt", {"target": "first"}),
}


def small_table(folder, name, most_rows=1000):
    file, options = _RAW.get(name, (None, {}))
    source = folder / "raw" / file if file else folder / f"{name}.csv"
    with tempfile.TemporaryDirectory() as store:
        dataset = DatasetStore(store).add(source if source.exists() else name, ReadOptions(**options))
        table = dataset.load()
    if len(table) > most_rows:
        table = table.sample(most_rows, random_state=0).reset_index(drop=True)
    return table[dataset.features], table[dataset.target].astype(str).to_numpy(str)
