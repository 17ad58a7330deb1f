import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paratope.datasets.relatives import row_keys
from paratope.pipelines.tasks.design import Design, Layout
from paratope.pipelines.tasks.packing import pack_splits, unpack_splits
from paratope.pipelines.tasks.splits import ColumnSplitter, RandomSplitter, TimeSplitter
from paratope.pipelines.tasks.table import SplitId

METHODS = ["kfold", "holdout", "bootstrap"]
NESTED = {"test": "nested", "reuses_outer_folds": True}
class_sizes = st.lists(st.integers(1, 30), min_size=2, max_size=8).map(lambda sizes: [*sizes, 12])


def labels(sizes):
    return np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)


def all_splits(truth, values=None, groups=None, splitter=None, **design):
    rows = np.arange(len(truth), dtype=np.int32)
    random = RandomSplitter(truth, groups, row_keys(pd.DataFrame(rows if values is None else values)))
    return Layout(Design(**design), splitter(random) if splitter else random, random).splits(rows, rows[:0])


def folds(truth, **design):
    return [split for key, split in all_splits(truth, test="none", **design).items() if key.purpose == "validation"]


@given(class_sizes, st.integers(3, 10))
def test_folds_score_each_row_once_and_share_each_class_evenly(sizes, count):
    truth = labels(sizes)
    found = folds(truth, folds=count)
    scored = np.sort(np.concatenate([split.scored for split in found]))
    assert scored.tolist() == np.flatnonzero(np.array(sizes)[truth] > 1).tolist()
    counts = np.array([np.bincount(truth[split.scored], minlength=len(sizes)) for split in found])
    assert np.abs(counts - counts.mean(0)).max() < 2
    assert np.ptp(counts.sum(1)) <= 1


@pytest.mark.parametrize("method", METHODS)
@given(class_sizes, st.floats(0.05, 0.95))
def test_every_class_trains_and_no_scored_row_does(method, sizes, fraction):
    truth = labels(sizes)
    for split in folds(truth, validation=method, folds=2, fraction=fraction):
        assert len(split.scored)
        assert sorted([*set(split.train), *split.scored]) == list(range(len(truth)))
        assert set(truth[split.train]) == set(truth)


@pytest.mark.parametrize("design", [*({"validation": method} for method in METHODS), NESTED, {"test": "nested"}])
def test_a_group_is_never_on_both_sides(design):
    groups = np.random.default_rng(0).permutation(np.arange(200, dtype=np.int32) % 25)
    for split in all_splits(labels([120, 80]), groups=groups, **design).values():
        assert not set(groups[split.train]) & set(groups[split.scored])


def test_few_groups_mean_fewer_folds():
    groups = np.arange(90, dtype=np.int32) % 3
    splits = all_splits(labels([45, 45]), groups=groups, **NESTED)
    assert [key.outer_fold for key in splits if key.purpose == "test"] == [0, 1, 2]
    assert len(folds(labels([45, 45]), groups=groups)) == 3


@pytest.mark.parametrize("design", [NESTED, {"validation": "bootstrap"}])
def test_speakers_who_each_say_every_word_can_all_be_scored(design):
    words = np.random.default_rng(0).integers(0, 10, 400, np.int32)
    splits = all_splits(words, groups=np.arange(400, dtype=np.int32) % 4, **design)
    assert {row for split in splits.values() for row in split.scored} == set(range(400))


def test_groups_that_hold_a_rare_class_are_spread_evenly():
    groups = np.repeat(np.arange(50, dtype=np.int32), 10)
    truth = ((groups < 10) & (np.arange(500) % 10 == 0)).astype(np.int32)
    assert [truth[split.scored].sum() for split in folds(truth, groups=groups, folds=5)] == [2] * 5


def test_a_holdout_is_stratified_and_a_bootstrap_as_large_as_the_data():
    truth = labels([100, 50, 10])
    assert np.bincount(truth[all_splits(truth)[SplitId("test")].scored]).tolist() == [20, 10, 2]
    truth = labels([600, 400])
    for split in folds(truth, validation="bootstrap"):
        assert np.bincount(truth[split.train]) == pytest.approx([600, 400], abs=2)
        assert len(split.scored) == 368


@pytest.mark.parametrize("design", [{}, NESTED, {"validation": "bootstrap"}])
@pytest.mark.parametrize("edit", ["label", "cell", "deletion", "order"])
def test_a_small_edit_moves_few_rows_and_no_seed(edit, design):
    random = np.random.default_rng(0)
    values, truth = random.normal(size=600), random.integers(0, 3, 600, np.int32)
    before = all_splits(truth, values, **design)
    kept = {"deletion": np.arange(1, 600), "order": random.permutation(600)}.get(edit, np.arange(600))
    truth[0] = (truth[0] + (edit == "label")) % 3
    values[0] += edit == "cell"
    after = all_splits(truth[kept], values[kept], **design)
    for key, split in before.items():
        assert after[key].seed == split.seed
        assert len(set(split.scored) - set(kept[after[key].scored])) <= (0 if edit == "order" else 5)


def test_rows_that_coincide_are_spread_alike_in_any_order():
    random = np.random.default_rng(0)
    values, truth, order = random.integers(0, 2, 400), random.integers(0, 2, 400, np.int32), random.permutation(400)
    tested = []
    for rows in (np.arange(400), order):
        scored = rows[all_splits(truth[rows], values[rows])[SplitId("test")].scored]
        tested.append(np.bincount(2 * truth[scored] + values[scored], minlength=4).tolist())
    assert tested[0] == tested[1]
    assert min(tested[0]) >= 10


def test_seeds_and_repeats_give_other_folds():
    found = [*folds(labels([20, 20]), folds=2, repeats=2), *folds(labels([20, 20]), folds=2, seed=1)]
    assert len({split.scored.tobytes() for split in found}) == len({split.seed for split in found}) == 6


def test_a_nested_test_shares_its_fits_and_keeps_each_search_from_its_test_rows():
    splits = all_splits(labels([60, 40]), **NESTED)
    fits = {(split.fit, split.seed, split.train.tobytes()) for split in splits.values()}
    assert (len(splits), len(fits), len({fit for fit, *_ in fits})) == (31, 16, 16)
    assert sorted(row for n in range(5) for row in splits[SplitId("test", n)].scored) == list(range(100))
    for key, split in splits.items():
        if key.purpose == "validation" and key.outer_fold is not None:
            assert not {*split.train, *split.scored} & set(splits[SplitId("test", key.outer_fold)].scored)


def test_only_a_large_table_has_a_sample():
    assert SplitId("sample") not in all_splits(labels([3000, 2000]))
    truth = labels([30_000, 2000, 5])
    splits = all_splits(truth, folds=5)
    sample, first = splits[SplitId("sample")], splits[SplitId("validation")]
    assert len(sample.train) == pytest.approx(len(first.train) / 8, abs=3)
    assert len(sample.scored) == pytest.approx(2000, abs=3)
    assert set(sample.train) < set(first.train)
    assert set(sample.scored) < set(first.scored)
    assert set(truth[sample.train]) == {0, 1, 2}


@pytest.mark.parametrize("test", ["holdout", "nested"])
@pytest.mark.parametrize("groups", [None, np.arange(300, dtype=np.int32) % 30])
def test_time_order_trains_on_the_past_alone(groups, test):
    order = np.random.default_rng(0).integers(0, 60, 300, np.int32)
    splits = all_splits(
        labels([150, 150]), groups=groups, splitter=lambda random: TimeSplitter(order, random), folds=4, test=test
    )
    del splits[SplitId("final")]
    for split in splits.values():
        assert order[split.train].max() < order[split.scored].min()
        assert groups is None or not set(groups[split.train]) & set(groups[split.scored])
    if groups is None and test == "holdout":
        assert sorted(splits[SplitId("test")].scored) == np.flatnonzero(order >= np.quantile(order, 0.8)).tolist()


def test_a_fold_column_scores_each_value_and_trains_on_no_relative():
    fold_of_row, groups = np.int32([0, 0, 1, 1, 2, 2, -1, -1]), np.int32([0, 1, 1, 2, 3, 4, 5, 6])
    found = folds(labels([4, 4]), groups=groups, splitter=lambda random: ColumnSplitter(fold_of_row, random))
    assert [split.scored.tolist() for split in found] == [[0, 1], [2, 3], [4, 5]]
    assert found[0].train.tolist() == [3, 4, 5, 6, 7]


@pytest.mark.parametrize("design", [NESTED, {"validation": "bootstrap"}, {"validation": "runs"}])
@pytest.mark.parametrize("groups", [None, np.arange(1000, dtype=np.int32) // 2])
def test_splits_are_stored_whole_and_small(design, groups):
    splits = all_splits(labels([600, 400]), groups=groups, **design)
    packed = pack_splits(splits, groups)
    unpacked, unpacked_groups = unpack_splits(packed)
    np.testing.assert_equal([vars(split) for split in unpacked.values()], [vars(split) for split in splits.values()])
    np.testing.assert_equal(unpacked_groups, groups)
    assert list(unpacked) == list(splits)
    assert len(packed) < 10_000
