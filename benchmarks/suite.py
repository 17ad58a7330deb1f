"""The suite of real tables, `NAME.csv.gz` with the label in `class`. A third of it chooses no default."""

import pandas as pd

# Every third name in alphabetical order, from the first.
SET_ASIDE = [
    *["alzheimer-csf", "biomed", "cell-segmentation", "credit-scoring", "heloc", "online-shoppers", "plants-texture"],
    *["qsar-biodeg", "students-dropout", "website-phishing"],
]


def beside(data):
    """The suite's folder, from that of the other data sets."""
    return data.absolute().parent / "suite"


def development(folder):
    """The names of the tables on which defaults may be chosen."""
    return [name for name in pd.read_csv(folder / "index.csv")["name"] if name not in SET_ASIDE]


def load(folder, name):
    table = pd.read_csv(folder / f"{name}.csv.gz", keep_default_na=False, na_values=[""])
    return table.drop(columns="class"), table["class"].astype(str).to_numpy(str)
