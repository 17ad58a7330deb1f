import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paratope.pipelines.spec import study_file
from paratope.pipelines.tasks.splits import Splitter

class_sizes = st.lists(st.integers(1, 30), min_size=2, max_size=8).map(lambda sizes: [*sizes, 12])


def splits(sizes, groups=None, **section):
    strata = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    splitter = Splitter(np.arange(len(strata), dtype=np.int32), strata, groups, seed=sum(sizes))
    return strata, splitter.validation(study_file.ValidationSection(**section))


@given(class_sizes, st.integers(2, 10))
def test_folds_score_each_row_once_and_share_each_class_evenly(sizes, folds):
    strata, found = splits(sizes, folds=folds)
    scored = np.sort(np.concatenate([split.scored for split in found]))
    assert scored.tolist() == np.flatnonzero(np.array(sizes)[strata] > 1).tolist()
    counts = np.array([np.bincount(strata[split.scored], minlength=len(sizes)) for split in found])
    assert np.ptp(counts, axis=0).max() <= 1
    assert np.ptp(counts.sum(1)) <= 1


@pytest.mark.parametrize("method", ["kfold", "holdout", "bootstrap"])
@given(class_sizes, st.floats(0.05, 0.95))
def test_every_class_trains_and_no_scored_row_does(method, sizes, fraction):
    strata, found = splits(sizes, method=method, folds=3, repeats=2, fraction=fraction)
    for split in found:
        assert len(split.scored)
        assert not set(split.train) & set(split.scored)
        assert set(split.train) | set(split.scored) == set(range(len(strata)))
        assert set(strata[split.train]) == set(strata)


@pytest.mark.parametrize("method", ["kfold", "holdout", "bootstrap"])
def test_a_group_is_never_on_both_sides(method):
    groups = np.random.default_rng(0).integers(0, 25, 200).astype(np.int32)
    for split in splits([120, 80], groups, method=method, folds=5)[1]:
        assert len(split.scored)
        assert not set(groups[split.train]) & set(groups[split.scored])


def test_a_holdout_is_stratified_and_a_bootstrap_as_large_as_the_data():
    strata, (holdout,) = splits([100, 50, 10], method="holdout", fraction=0.2)
    assert np.bincount(strata[holdout.scored]).tolist() == [20, 10, 2]
    strata, found = splits([600, 400], method="bootstrap")
    assert all(np.bincount(strata[split.train]).tolist() == [600, 400] for split in found)
    assert np.mean([len(split.scored) for split in found]) == pytest.approx(368, abs=15)


def test_repeats_differ_and_folds_never_change():
    found = splits([4, 4], folds=2, repeats=2)[1]
    assert found[0].scored.tolist() != found[2].scored.tolist()
    assert len({split.seed for split in found}) == 4
    # Stored studies depend on these.
    assert (found[0].scored.tolist(), found[0].seed) == ([1, 2, 6, 7], 382842644)
