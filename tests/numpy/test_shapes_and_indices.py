import itertools
import math

import numpy as np
import pytest

from propcheck.numpy import broadcastable, gufunc_shapes, indices, shapes
from tests.helpers import always, every_value, smallest, sometimes


def all_shapes(dims, sides):
    return [shape for n in dims for shape in itertools.product(sides, repeat=n)]


def broadcasts(*shapes):
    try:
        np.broadcast_shapes(*shapes)
    except ValueError:
        return False
    return True


def test_shapes():
    bounded = shapes(min_dims=1, max_dims=2, min_side=2, max_side=3)
    assert every_value(bounded) == all_shapes([1, 2], [2, 3])
    assert smallest(shapes()) == ()
    assert smallest(shapes(), lambda shape: math.prod(shape) > 5) == (6,)
    sometimes(shapes(), lambda shape: len(shape) == 3 and 0 in shape)
    sometimes(shapes(), lambda shape: math.prod(shape) > 300)
    always(shapes(), lambda shape: math.prod(shape) <= 1000)


@pytest.mark.parametrize("base", [(), (2,), (3, 1), (0, 2)])
@pytest.mark.parametrize(("low", "high"), [(0, 2), (2, 3)])
def test_broadcastable_shapes_are_exactly_those_that_numpy_accepts(base, low, high):
    limits = {"max_dims": 2, "min_side": low, "max_side": high}
    candidates = all_shapes(range(3), range(low, high + 1))
    pairs = [pair for pair in itertools.product(candidates, repeat=2) if broadcasts(base, *pair)]
    assert sorted(every_value(broadcastable(2, base=base, **limits))) == sorted(pairs)
    singles = [shape for shape in candidates if broadcasts(base, shape)]
    assert sorted(every_value(broadcastable(base, **limits))) == sorted(singles)


def test_broadcastable_shapes_shrink():
    assert smallest(broadcastable(3)) == ((), (), ())
    assert smallest(broadcastable((4, 5)), lambda shape: 4 in shape) == (4, 1)


def test_gufunc_shapes_suit_matmul():
    def suits(drawn):
        (a, b), result = drawn
        return np.shape(np.zeros(a) @ np.zeros(b)) == result

    always(gufunc_shapes(np.matmul), suits)
    assert smallest(gufunc_shapes("(n, 3), (n) -> (2)", min_side=1)) == (((1, 3), (1,)), (2,))


def parts(index):
    return index if type(index) is tuple else (index,)


@pytest.mark.parametrize("shape", [(), (0,), (3,), (2, 0, 3), (4, 1, 3)], ids=str)
def test_indices_are_valid(shape):
    array = np.zeros(shape)
    for kind in ("basic", "advanced"):
        for index in indices(shape, kind=kind).sample(150, seed=1):
            array[index]
            assert any(type(part) is np.ndarray for part in parts(index)) == (kind == "advanced")


def test_indices_are_of_every_sort():
    found = [part for index in indices((3, 4)).sample(300, seed=1) for part in parts(index)]
    sorts = {part.dtype.kind if type(part) is np.ndarray else type(part) for part in found}
    assert sorts == {int, slice, type(None), type(...), "i", "b"}
    plain = indices((3, 4), allow_newaxis=False, allow_ellipsis=False)
    always(
        plain, lambda index: all(p is not None and p is not ... for p in parts(index)), tries=100
    )


@pytest.mark.parametrize(
    "options",
    [
        {"min_dims": 5, "max_dims": 5},
        {"min_dims": 0, "max_dims": 0, "kind": "basic"},
        {"min_dims": 3, "max_dims": 3, "allow_newaxis": False},
    ],
)
def test_bounds_on_the_dimensions_of_the_result(options):
    array, found = np.zeros((2, 3, 4)), indices((2, 3, 4), **options).sample(60, seed=1)
    assert {np.ndim(array[index]) for index in found} == {options["min_dims"]}


def test_a_result_shape():
    array = np.zeros((2, 3))
    always(indices((2, 3), result_shape=(4, 1)), lambda i: array[i].shape == (4, 1), tries=30)
    drawn = indices((2, 3), result_shape=shapes(min_dims=3, max_dims=3))
    always(drawn, lambda i: array[i].ndim == 3, tries=30)


def test_indices_shrink():
    array = np.zeros((3, 4))
    assert smallest(indices((3, 4))) == ()
    assert smallest(indices((3, 4)), lambda index: np.ndim(array[index]) == 0) == (0, 0)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: shapes(min_dims=3, max_dims=2), "min_dims=3, which is above max_dims=2"),
        (lambda: shapes(max_dims=100), "NumPy allows"),
        (lambda: shapes(min_side=-1), "min_side to be at least 0"),
        (lambda: broadcastable(0), "at least 1"),
        (lambda: broadcastable((2,), base=(2,)), "both the shape"),
        (lambda: broadcastable((5,), min_dims=1, min_side=2, max_side=3), "has no shape"),
        (lambda: gufunc_shapes("(n)->(m)"), "cannot use the signature"),
        (lambda: gufunc_shapes(np.add), "cannot use the signature"),
        (lambda: indices(shapes()), "needs a shape"),
        (lambda: indices(3, kind="fancy"), "kind='fancy'"),
        (lambda: indices(3, min_dims=2, allow_newaxis=False), "cannot get 2 dimensions"),
        (lambda: indices(0, kind="basic", max_dims=0), "as few as 0"),
        (lambda: indices(0, result_shape=(1,)), "that has dimensions and cells"),
    ],
)
def test_mistakes(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()
