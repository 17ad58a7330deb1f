import pytest
from hypothesis import given
from hypothesis import strategies as st

from paratope.pipelines.spec.space import Space, parse_dimension, write_dimension

FORMS = [
    {"low": 1, "high": 9},
    {"low": 1, "high": 100, "log": True},
    {"low": 2, "high": 11, "step": 4},
    {"low": 0.1, "high": 0.7, "step": 0.1},
    {"low": 1e-3, "high": 10.0, "log": True},
    {"low": -1.0, "high": 1.0, "when": {"a": {"above": 1}}},
    ["a", 1, True, None, [1, 2]],
    [[1, 2]],
    "fixed",
]


@given(st.sampled_from(FORMS), st.floats(0, 1))
def test_every_share_gives_a_value_of_the_dimension(written, share):
    dimension = parse_dimension(written)
    assert dimension.at(share) in dimension


@pytest.mark.parametrize("written", FORMS)
def test_dimensions_are_written_as_they_are_read(written):
    assert write_dimension(parse_dimension(written)) == written


@pytest.mark.parametrize(
    ("written", "levels"),
    [
        ({"low": 0.1, "high": 0.4, "step": 0.1}, [0.1, 0.2, 0.3, 0.4]),
        ({"low": 0.01, "high": 100, "log": True}, [0.01, 1, 100]),
        ({"low": 1, "high": 9}, [1, 5, 9]),
        ({"low": 1, "high": 2}, [1, 2]),
    ],
)
def test_levels(written, levels):
    assert parse_dimension(written).levels(3) == levels


def test_a_parameter_is_left_out_unless_its_condition_holds():
    dimensions = {
        "interval": parse_dimension({"low": 1, "high": 9, "when": {"islands": {"above": 1}}}),
        "islands": parse_dimension([1, 4]),
        "spread": parse_dimension({"choices": [1, 2], "when": {"init": ["mean"]}}),
    }
    space = Space(dimensions, {"init": "mean"})
    assert space.with_values({"interval": 5, "islands": 1, "spread": 2}) == {"islands": 1, "spread": 2}
    assert space.with_values({"interval": 5, "islands": 4, "spread": 2})["interval"] == 5
    assert set(space.searched) == {"interval", "islands", "spread"}
    assert Space(dimensions | {"islands": parse_dimension(1)}, {"init": "rows"}).searched == []
