import io
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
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


def command(workspace, *arguments):
    app([*map(str, arguments), "--workspace", str(workspace)], result_action="return_value")


def swap_a_value(path):
    table = pq.read_table(path)
    pq.write_table(table.take([1, 0, *range(2, len(table))]), path)


@pytest.mark.parametrize("file", [0, 1], ids=["table", "set aside"])
@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(b"PAR1"), swap_a_value])
def test_adding_the_file_again_repairs_a_damaged_table(store, save, file, damage):
    dataset = store.add(save(TEXT), name="clinic")
    before = dataset.load(), dataset.load_set_aside()
    damage(dataset.files[file])
    with pytest.raises(InputError, match=f"'clinic' cannot be used: .*{dataset.files[file].name}"):
        store.add("clinic")
    store.add(save(TEXT))
    assert before[0].equals(dataset.load()) and before[1].equals(dataset.load_set_aside())


@pytest.mark.parametrize("record", ["{", "[]", '{"format": 2}'])
def test_a_damaged_data_set_fails_alone(store, save, tmp_path, capsys, record):
    store.add("iris", name="flowers")
    store.add("wine", name="cellar").path.write_bytes(b"")
    (store.root / "names" / "clinic.json").write_text(record)
    command(tmp_path, "list")
    out, err = capsys.readouterr()
    assert "flowers" in out and "'cellar' cannot be used" in err and "'clinic' cannot be used" in err
    command(tmp_path, "add", save(TEXT), "--name", "clinic")
    assert store.get("clinic").rows == 30


def test_deleting_asks_first_and_spares_what_is_in_use(store, save, tmp_path, monkeypatch):
    from paratope.pipelines.results import status

    dataset, _ = (store.add(save(TEXT), name=name) for name in ("clinic", "twin"))
    used = store.add("iris", name="flowers")
    monkeypatch.setattr(status, "files_in_use", lambda workspace: {f"tables/{used.path.name}": ["petals"]})
    with pytest.raises(InputError, match="studies use it: petals"):
        command(tmp_path, "delete", "flowers", "--yes")
    monkeypatch.setattr("sys.stdin", io.StringIO("n\ny\n"))
    with pytest.raises(InputError, match="Nothing was deleted"):
        command(tmp_path, "delete", "twin")
    command(tmp_path, "delete", "twin")
    assert listed(store) == [dataset, used]
    with pytest.raises(InputError, match="--yes"):  # there is nobody left to answer
        command(tmp_path, "delete", "clinic")
    command(tmp_path, "delete", "clinic", "--yes")
    assert list(store.root.glob("tables/*")) == [used.path]


def test_a_store_of_version_1_opens_whole(tmp_path, save):
    shutil.unpack_archive(Path(__file__).parents[1] / "stored" / "datasets" / "0.1.0.zip", tmp_path)
    store = DatasetStore(tmp_path / "datasets")
    dataset = store.get("clinic")
    assert dataset.reading == {"missing": ["-9"], "classes": ["a", "b", "c"], "identifiers": ["id"], "target": "kind"}
    assert dataset.load_set_aside()["id"].tolist() == list(range(30))
    assert store.add("clinic") == dataset
    assert store.add(save(TEXT), ReadOptions(missing=(-9,))).files == dataset.files


def test_test_rows_are_read_as_the_training_rows_were(store, save, tmp_path):
    options = ReadOptions(text=("zip",), classes=("a", "b"), keep=("id",))
    dataset = store.add(save(TEXT), options)
    other = save("KIND;mass;zip;extra\nA;1,5;1;x\n;;;\nc;2;07;y\n", "other.csv")
    test = store.add_like(other, dataset, options, optional=["id"])
    expected = {"zip": ["01", np.nan, "07"], "mass": [1.5, np.nan, 2], "kind": ["a", np.nan, np.nan]}
    np.testing.assert_equal(test.load().to_dict("list"), expected)
    assert "'zip' has new categories" in test.notes[0]
    copy = shutil.copy(test.path, tmp_path / "copy.parquet")
    assert store.add_like(copy, dataset, options, optional=["id"]).fingerprint == test.fingerprint
    with pytest.raises(InputError, match="lacks the target"):
        store.add_like(pd.DataFrame({"id": [1], "zip": [1], "mass": [1]}), dataset)


def test_peeking_at_a_dropped_column_stores_nothing(store, save):
    options = ReadOptions(drop=("zip",), keep=("zip", "id"))
    assert list(store.peek(save(TEXT), options)) == ["id", "zip", "mass", "kind"]
    assert not store.root.exists()
    store.add(save(TEXT), ReadOptions(drop=("zip",)), name="clinic")
    assert list(store.peek("clinic", options)) == ["mass", "kind", "id"]
