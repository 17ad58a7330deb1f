import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from paratope.cli.data import app
from paratope.datasets import DatasetStore
from paratope.datasets.formats import typed
from paratope.errors import InputError
from paratope.read_options import ReadOptions


def listed(store):
    return [store.get(name) for name in store.names()]


TEXT = "id,zip,mass,kind\n" + "".join(f"{n},0{n % 3},{n % 7 / 2},{'abc'[n // 10]}\n" for n in range(30))


@pytest.mark.parametrize(
    ("name", "shape"),
    [("iris", (150, 4, 3)), ("wine", (178, 13, 3)), ("breast_cancer", (569, 30, 2)), ("digits", (1797, 64, 10))],
)
def test_bundled_sets(store, name, shape):
    dataset = store.add(name)
    assert (dataset.rows, len(dataset.features), len(dataset.classes)) == shape


def test_the_fingerprint_is_a_stored_format(add):
    assert add(TEXT).fingerprint == "951136ae68ca2715e455e0e469556a73"
    others = [add(TEXT.replace("2.5", "2.4", 1)), add(TEXT.replace("mass", "size")), add(TEXT, target="zip")]
    assert len({dataset.fingerprint for dataset in [add(TEXT), *others]}) == 4


def test_a_copy_of_a_stored_file_is_not_guessed_at_again(add, tmp_path):
    dataset = add(TEXT, text=("zip",), keep=("id",), classes=("a", "b"))
    again = DatasetStore(tmp_path / "other").add(shutil.copy(dataset.path, tmp_path / "copy.parquet"))
    assert again.fingerprint == dataset.fingerprint
    pd.testing.assert_frame_equal(again.load(), dataset.load())


def test_options_apply_on_top_of_a_stored_set(store, save):
    stored = store.add(save(TEXT), ReadOptions(drop=("zip",)), name="clinic")
    assert store.add("clinic") == store.add("clinic", ReadOptions(drop=("zip",))) == stored == store.get("clinic")
    subset = store.add("clinic", ReadOptions(classes=("a", "c"), keep=("id",)))
    assert subset.load()["id"].tolist() == [*range(10), *range(20, 30)]
    assert listed(store) == [stored]


def test_only_assign_repoints_a_name(store, save):
    first = store.add(save(TEXT), name="table")
    second = store.add(save(TEXT.replace("mass", "size")), name="table")
    store.add(save(TEXT.replace("mass", "size")))
    store.add("iris", ReadOptions(classes=("setosa", "virginica")), name="iris")
    assert listed(store) == [first]
    assert store.assign(second) == first
    assert store.get("table") == second


def test_paths_are_relative_to_the_base_and_a_store_can_move(store, save, tmp_path):
    store.add(save(TEXT).name, base=tmp_path, name="clinic")
    assert len(DatasetStore(store.root.rename(tmp_path / "moved")).get("clinic").load()) == 30


@pytest.mark.parametrize("name", ["../up", "a/b", "", ".hidden"])
def test_names_stay_inside_the_store(store, name):
    with pytest.raises(InputError, match="cannot be a name"):
        store.add("iris", name=name)
    with pytest.raises(InputError, match="no stored data set"):
        store.get(name)


def test_unknown_sources_are_explained(store):
    with pytest.raises(InputError, match="Did you mean 'iris'"):
        store.add("irs")
    with pytest.raises(InputError, match="There is no file"):
        store.add("absent.csv")


def test_simultaneous_adds_agree(store, save):
    path = save(TEXT)
    with ThreadPoolExecutor(4) as pool:
        added = list(pool.map(lambda _: DatasetStore(store.root).add(path, name="same"), range(8)))
    assert added == listed(store) * 8
    assert len(added[0].load()) == 30
    assert not list(store.root.rglob("*.part"))


def test_another_format_version_is_refused(store, save, monkeypatch):
    dataset = store.add(save(TEXT), name="clinic")
    monkeypatch.setattr(typed, "FORMAT", 0)
    for source in "clinic", dataset.path:
        with pytest.raises(InputError, match="data set format 2"):
            store.add(source)


def test_commands(save, tmp_path, capsys):
    def run(*arguments):
        app([*arguments, "--workspace", str(tmp_path / "space")], result_action="return_value")
        return capsys.readouterr().out

    printed = run("add", str(save(TEXT.replace("mass", "[/b]mass"))), "--target", "KIND", "--classes", "a,b")
    assert "table: 20 rows, 2 features" in printed
    assert "[/b]mass" in printed
    assert "Left out: id" in printed
    assert run("show", "table") == printed
    shown = json.loads(run("show", "table", "--json"))
    assert (shown["rows"], shown["target"], shown["classes"]) == (20, "kind", ["a", "b"])
    assert list(pd.read_parquet(shown["path"])) == [*shown["features"], "kind"]
    assert json.loads(run("list", "--json")) == [shown]
    assert "kind" in run("list")
