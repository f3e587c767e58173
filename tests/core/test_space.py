import numpy as np
import pytest
from hypothesis import given

from metaopt import Categorical, Fixed, InputError, Integer, Ordered, Permutation, Real, Space
from metaopt.core.space import reflect
from metaopt.testing import spaces
from metaopt.testing.strategies import seeds

RNG = np.random.default_rng(0)


def test_a_point_worked_by_hand():
    space = Space(
        {
            "r": Real(-1, 3),
            "l": Real(1, 100, log=True),
            "k": Fixed("k"),
            "i": Integer(5, 8),
            "o": Ordered("abc"),
            "c": Categorical("xy"),
            "p": Permutation("uvw"),
            "e": Categorical("mn"),
        },
        fixed={"e": "n"},
    )
    solution = space.solution(space.decode(np.array([[0.25, 0.5, 1.0, 0.34, 0.49, 0.9, 0.1, 0.5]]))[0])
    assert solution == {
        "r": 0,
        "l": pytest.approx(10),
        "k": "k",
        "i": 8,
        "o": "b",
        "c": "x",
        "p": list("vwu"),
        "e": "n",
    }
    assert type(solution["i"]) is int


def test_every_state_gets_an_equal_share_the_ends_too():
    values = Space({"n": Integer(0, 4)}).decode((np.arange(1000)[:, None] + 0.5) / 1000)
    assert np.bincount(values[:, 0]).tolist() == [200] * 5


@pytest.mark.parametrize("variable", [Real(0.1, 0.3), Real(-0.7, 1e-9), Real(1e-5, 0.3, log=True), Real(900, 1100.1)])
def test_rounding_never_leaves_the_box(variable):
    low, high = Space({"x": variable}).decode(np.array([[0.0], [1.0]]))[:, 0]
    assert variable.low <= low < high <= variable.high


@given(spaces(), seeds)
def test_encode_undoes_decode_under_any_shuffle(space, seed):
    rng = np.random.default_rng(seed)
    space = space.shuffled(rng)
    values = space.decode(rng.random((5, space.dimension)))
    assert space.decode(space.encode(values)) == pytest.approx(values)


def test_the_shuffle_puts_every_label_in_the_middle_equally_often():
    space = Space({"c": Categorical("abc"), "o": Ordered("abc")})
    middles = np.vstack([space.shuffled(RNG).decode(np.full((1, 2), 0.5)) for _ in range(900)])
    assert np.bincount(middles[:, 0]) == pytest.approx([300] * 3, abs=50)
    assert set(middles[:, 1]) == {1}


@given(spaces(), seeds)
def test_perturb_changes_exactly_the_chosen_variables(space, seed):
    rng = np.random.default_rng(seed)
    genes, chosen = rng.random((20, space.dimension)), rng.random((20, space.dimension)) < 0.5
    if space.dimension:
        after = space.perturb(genes, chosen, rng)
        assert np.array_equal(np.where(space.discrete, space.bins(after) != space.bins(genes), after != genes), chosen)
        assert after.min() >= 0 and after.max() <= 1


def test_perturb_draws_evenly_from_the_states_that_are_left():
    space = Space({"five": Categorical(range(5)), "two": Categorical(range(2))})
    genes, avoid = np.tile([0.3, 0.2], (3000, 1)), np.tile([0.7, 0.8], (3000, 1))
    five, two = space.decode(space.perturb(genes, np.ones((3000, 2), bool), RNG, avoid)).T
    assert np.bincount(five) == pytest.approx([1000, 0, 1000, 0, 1000], rel=0.1)
    assert set(two) == {1}


def test_reflection():
    assert reflect(np.array([-0.25, 0.3, 1.0, 1.25, 2.25, -3.5])).tolist() == [0.25, 0.3, 1.0, 0.75, 0.25, 0.5]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Real(1, 0), "in order"),
        (lambda: Real(0, np.inf), "finite"),
        (lambda: Real(0, 1, log=True), "positive"),
        (lambda: Integer(0, 1.5), "whole"),
        (lambda: Categorical("aba"), '"a" is listed twice'),
        (lambda: Space.box([1, 2]), "pairs"),
        (lambda: Space({"x": (0, 1)}), "x must be a Real"),
        (lambda: Space({"colour": Categorical(["red", "blue"])}, {"colour": "rde"}), 'did you mean "red"'),
        (lambda: Space({"colour": Categorical(["red"])}, {"color": "red"}), 'did you mean "colour"'),
        (lambda: Space({"n": Integer(1, 3)}, {"n": 4}), "from 1 to 3"),
    ],
)
def test_bad_spaces_are_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()


@pytest.mark.parametrize(
    ("variable", "values"),
    [
        (Real(0.05, 0.1, step=0.01), [0.05, 0.06, 0.07, 0.08, 0.09, 0.1]),
        (Real(-1, 0.2, step=0.5), [-1, -0.5, 0]),
        (Real(1e-7, 3e-7, step=1e-7), [1e-7, 2e-7, 3e-7]),
        (Integer(1, 64, log=True), list(range(1, 65))),
        (Integer(990, 1000, log=True), list(range(990, 1001))),
    ],
)
def test_steps_and_log_scaled_integers_reach_exactly_their_values(variable, values):
    space = Space({"v": variable})
    decoded = np.unique(space.decode(np.linspace(0, 1, 5001)[:, None]), axis=0)
    assert decoded[:, 0].tolist() == values
    assert space.combinations == len(values)
    np.testing.assert_array_equal(space.decode(space.encode(decoded)), decoded)


def test_a_log_scaled_integer_gives_each_decade_the_same_share():
    values = Space({"n": Integer(10, 9999, log=True)}).decode(np.linspace(0, 1, 3000)[:, None])
    assert np.bincount(np.log10(values[:, 0]).astype(int))[1:] == pytest.approx([1000] * 3, rel=0.02)


def test_a_value_between_steps_is_refused():
    space = Space({"feed": Real(0.05, 0.2, step=0.01)})
    assert space.row({"feed": 0.05 + 0.01 * 2}).tolist() == [0.07]
    with pytest.raises(InputError, match=r"can be 0\.07 but not 0\.072"):
        space.row({"feed": 0.072})
