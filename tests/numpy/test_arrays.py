import datetime as dt
import itertools
import math
import subprocess
import sys

import numpy as np
import pytest

from propcheck import Arbitrary, Gen
from propcheck.numpy import arrays, dtypes, scalars, shapes
from tests.helpers import always, claim, every_value, sometimes
from tests.numpy.support import smallest

VECTORS = shapes(min_dims=1, max_dims=1)
MATRICES = shapes(min_dims=2, max_dims=2)
RECORD = np.dtype([("id", ">u2"), ("at", "f4", (2, 2)), ("tag", "U2")])
KINDS = ["?", "i1", ">i4", "u8", "f2", ">f8", "g", "c8", ">M8[ns]", "m8[D]", "S3", "U3", "V2", "O"]


@pytest.mark.parametrize("dtype", [*KINDS, RECORD], ids=str)
@pytest.mark.parametrize("shape", [(), (0, 2), (2, 3), (7, 9)], ids=str)
def test_an_array_has_its_dtype_and_shape_and_is_writable(dtype, shape):
    for array in arrays(dtype, shape).sample(25, seed=1):
        assert (type(array), array.dtype, array.shape) == (np.ndarray, np.dtype(dtype), shape)
        assert array.flags.writeable


def test_the_dtype_and_the_shape_may_be_drawn():
    always(arrays(dtypes("iu"), Gen.of(2, (1, 2))), lambda a: a.dtype.kind in "iu" and a.size == 2)
    always(arrays(Gen.of(int, "U2"), (Gen.choose(1, 3), 2)), lambda a: a.shape[1:] == (2,))
    assert {a.ndim for a in arrays(dtypes()).sample(100, seed=1)} == {0, 1, 2, 3}


def test_the_axes_of_a_dtype_join_the_shape():
    assert arrays("(2,)i8", 3).sample(1)[0].shape == (3, 2)


@pytest.mark.parametrize("shape", [3, 1000])
@pytest.mark.parametrize(
    ("dtype", "holds"),
    [
        ("i8", lambda a: a == -(2**63)),
        ("u8", lambda a: a == 2**64 - 1),
        ("f4", np.isnan),
        ("f2", np.isneginf),
        ("f8", lambda a: (a == 0) & np.signbit(a)),
        ("f4", lambda a: (a > 0) & (a < np.finfo("f4").smallest_normal)),
        ("f4", lambda a: a == np.finfo("f4").max),
        ("c16", lambda a: np.isnan(a.imag)),
        ("M8[s]", np.isnat),
        ("U3", lambda a: np.char.str_len(a) == 3),
    ],
)
def test_elements_cover_the_dtype(dtype, holds, shape):
    sometimes(arrays(dtype, shape), lambda a: holds(a).any())


@pytest.mark.parametrize(
    ("dtype", "elements", "low", "high"),
    [
        ("i1", Gen.choose(-3, 100), -3, 100),
        ("u8", Gen.choose(2**64 - 500, 2**64 - 2), 2**64 - 500, 2**64 - 2),
        ("f8", Gen.float(-1e308, 1e308), -1e308, 1e308),
        ("f4", Gen.float(0.1, 0.7), 0.1, 0.7),
        (">f2", scalars(">f2", 1, 2), 1, 2),
        ("M8[D]", scalars("M8[D]", "2000", "2001"), dt.date(2000, 1, 1), dt.date(2001, 1, 1)),
    ],
)
def test_large_arrays_are_varied_and_keep_to_their_bounds(dtype, elements, low, high):
    with np.errstate(all="raise"):
        made = [array.tolist() for array in arrays(dtype, 500, elements).sample(100, seed=1)]
    assert all(low <= min(cells) and max(cells) <= high for cells in made)
    variety = [len(set(cells)) for cells in made]
    assert min(variety) == 1
    assert max(variety) > 80


def test_the_sign_of_a_zero_bound_is_kept():
    always(arrays(float, 100, Gen.float(-1.0, -0.0)), lambda a: np.signbit(a).all(), tries=100)


def test_a_large_array_holds_only_what_its_elements_make():
    even = Gen.choose(0, 1000).map(lambda n: 2 * n)
    always(arrays(int, 500, even), lambda a: not (a % 2).any(), tries=60)


def test_a_large_array_takes_few_choices():
    drawn = []
    arrays(int, (300, 300), Gen.choose(0, 9).peek(drawn.append)).sample(20, seed=1)
    assert len(drawn) < 20 * 900


def test_objects_are_cells_whatever_they_are():
    pairs = Arbitrary.list(Gen.choose(0, 9), min_size=2, max_size=2)
    for shape in (2, 40):
        always(arrays(object, shape, pairs), lambda a: a.ndim == 1 and len(a[0]) == 2, tries=20)


def test_no_object_is_in_two_cells():
    lists = arrays(object, 100, Arbitrary.list(Gen.boolean(), max_size=1))
    always(lists, lambda a: len(set(map(id, a))) == 100, tries=20)


def test_shrinking_blanks_cells_only_with_values_of_the_elements():
    odd = arrays(int, 100, Gen.choose(0, 99).filter(lambda n: n % 2))
    seen = set()
    claim(lambda a: seen.update(a.tolist()) or a.max() < 90, odd).check(seed=1).assert_falsified()
    assert all(n % 2 for n in seen)


def layout(array):
    if array.flags.c_contiguous or array.flags.f_contiguous:
        return "C" if array.flags.c_contiguous else "F"
    return "reversed" if array.strides[0] < 0 else "strided"


@pytest.mark.parametrize(
    ("order", "layouts"), [(None, {"C", "F", "strided", "reversed"}), ("C", {"C"}), ("F", {"F"})]
)
def test_layouts(order, layouts):
    assert set(map(layout, arrays(int, (2, 3), order=order).sample(100, seed=1))) == layouts


@pytest.mark.parametrize(
    ("dtype", "shape", "elements"),
    [
        ("?", None, None),
        ("i1", 256, None),
        ("u8", (30, 30), None),
        ("f2", 100, None),
        ("f8", 1000, Gen.float(0, 1)),
        ("f4", 40, Gen.float(1, 1.00001)),
        ("M8[s]", 50, None),
        ("c8", 3, None),
        ("U1", 40, None),
        (RECORD, 3, None),
        ("i8", 40, Gen.choose(0, 50).map(lambda n: 3 * n)),
    ],
)
def test_unique(dtype, shape, elements):
    for array in arrays(dtype, shape, elements, unique=True).sample(40, seed=1):
        assert len(np.unique(array)) == array.size


def test_a_fill_leaves_few_other_cells():
    sparse = arrays(float, (50, 50), Gen.float(1, 2), fill=math.nan)
    always(sparse, lambda a: np.isnan(a).mean() > 0.9 and not (a < 1).any(), tries=50)
    distinct = arrays(int, VECTORS, Gen.choose(1, 9), fill=Gen.of(0), unique=True)
    always(distinct, lambda a: len(set(a[a > 0])) == (a > 0).sum(), tries=100)
    assert smallest(arrays(int, 4, fill=7), lambda a: (a != 7).any()).tolist() == [0, 7, 7, 7]


@pytest.mark.parametrize(
    ("generator", "condition", "expected"),
    [
        (arrays(float), lambda a: True, 0.0),
        (arrays(dtypes(), 2), lambda a: True, [False, False]),
        (arrays("M8[s]", 1), lambda a: True, [dt.datetime(1970, 1, 1)]),
        (arrays(int, VECTORS), lambda a: (a > 99).any(), [100]),
        (arrays(int, VECTORS), lambda a: a.size > 40, [0] * 41),
        (arrays(int, MATRICES), lambda a: (a > 99).any(), [[100]]),
        (arrays(int, MATRICES), lambda a: (a[1:, 1:] > 0).any(), [[0, 0], [0, 1]]),
        (arrays(int, VECTORS, unique=True), lambda a: a.size > 2, [0, 1, 2]),
        (arrays(int, shapes(min_dims=1, min_side=3)), lambda a: (a > 99).any(), [0, 0, 100]),
        (arrays(int, shapes(min_dims=2, min_side=1)), lambda a: a.flat[-1] < 0, [[-1]]),
        (arrays(int, 50, unique=True), lambda a: True, list(range(50))),
    ],
)
def test_shrinking(generator, condition, expected):
    array = smallest(generator, condition)
    assert (array.tolist(), layout(array)) == (expected, "C")


def test_a_layout_that_matters_is_kept():
    array = smallest(arrays(int, (2, 2)), lambda a: not a.flags.c_contiguous)
    assert (array.tolist(), layout(array)) == ([[0, 0], [0, 0]], "F")


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("where", [..., (37, 52)], ids=["anywhere", "one place"])
def test_one_bad_cell_of_a_large_array_is_isolated(where, seed):
    verdicts = []

    def holds(array):
        verdicts.append(bool((array[where] < 1000).all()))
        return verdicts[-1]

    (array,) = claim(holds, arrays(int, (100, 100))).check(seed=seed).assert_falsified().sample
    assert array[array != 0].tolist() == [1000]
    assert len(verdicts) - verdicts.index(False) < 200


def test_prove_tries_each_array_once():
    fixed = every_value(arrays(bool, (2, 2), order="C"))
    assert sorted(tuple(a.flat) for a in fixed) == list(itertools.product([False, True], repeat=4))
    drawn = every_value(arrays(bool, order="C"), size=2)
    sides = [shape for n in range(3) for shape in itertools.product(range(3), repeat=n)]
    assert len({(a.shape, a.tobytes()) for a in drawn}) == len(drawn)
    assert len(drawn) == sum(2 ** math.prod(shape) for shape in sides)
    assert [layout(a) for a in every_value(arrays(int, 2, Gen.of(1)))] == [
        "C",
        "strided",
        "reversed",
    ]


def test_workers_find_what_one_process_does():
    prop = claim(lambda a: bool((a < 100).all()), arrays(dtypes("i"), MATRICES))
    assert prop.check(seed=1, workers=2).assert_falsified().sample[0].tolist() == [[100]]


@pytest.mark.parametrize(
    ("dtype", "value", "cell"),
    [
        ("?", 1, True),
        ("i1", 3.0, 3),
        ("f2", np.float32(0.5), 0.5),
        ("f4", math.inf, math.inf),
        ("g", np.longdouble(3), 3),
        ("c8", 1 + 2j, 1 + 2j),
        ("c8", 2, 2),
        ("M8[D]", dt.datetime(2020, 2, 29), dt.date(2020, 2, 29)),
        (">M8[D]", "2020-02", dt.date(2020, 2, 1)),
        ("M8[D]", np.datetime64("NaT", "s"), None),
        ("m8[s]", 5, dt.timedelta(seconds=5)),
        ("m8[D]", dt.timedelta(999_999_999), dt.timedelta(999_999_999)),
        (str, "of any length at all", "of any length at all"),
        ("V2", np.void(b"a\0"), b"a\0"),
        ("i1,U1", (1, "a"), (1, "a")),
    ],
)
def test_a_value_that_fits_is_stored_exactly(dtype, value, cell):
    assert arrays(dtype, 1, Gen.of(value)).sample(1)[0].tolist() == [cell]


@pytest.mark.parametrize(
    ("dtype", "value"),
    [
        ("?", 2),
        ("i1", 128),
        ("u1", -1),
        ("i8", 1.5),
        ("i8", "1"),
        ("i8", math.nan),
        ("f4", 0.1),
        ("f2", 1e6),
        ("f8", 2**53 + 1),
        ("f8", None),
        ("c8", 0.1j),
        ("M8[D]", dt.datetime(2020, 1, 1, 12)),
        ("M8[ns]", dt.datetime(2300, 1, 1)),
        ("M8[s]", dt.datetime(2020, 1, 1, tzinfo=dt.UTC)),
        ("m8[us]", dt.timedelta(999_999_999)),
        ("U2", "abc"),
        ("S2", "a"),
        (RECORD, (1, [[0, 0]], "")),
    ],
)
def test_a_value_that_does_not_fit_is_an_error(dtype, value):
    with pytest.raises(ValueError, match=r"arrays got .*, which does not fit the dtype .*\nHint: "):
        arrays(dtype, 1, Gen.of(value)).sample(1)


def test_strings_that_numpy_would_cut_short_are_redrawn():
    always(arrays("U2", 3, Gen.of("a\0", "b")), lambda a: a.tolist() == ["b"] * 3, tries=30)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: arrays("i1", 3, Gen.choose(0, 300)), "got 300, .* int8.\nHint: .* -128 to 127"),
        (lambda: arrays("f4", 3, Gen.float(0, 1e300)), r"got 1e\+300, which does not fit"),
        (lambda: arrays(int, 3, Gen.integer(0)), "with no bound"),
        (lambda: arrays(int, 4, Gen.of(1, 2, 3), unique=True), "4 unique cells from 3 values"),
        (lambda: arrays("int7"), "needs a dtype, but got 'int7'"),
        (lambda: arrays((2, 3)), r"needs a dtype, but got \(2, 3\)"),
        (lambda: arrays(None), "needs a dtype, but got None"),
        (lambda: arrays(np.floating), r"dtypes\('f'\)"),
        (lambda: arrays(dt.date), "name one dtype"),
        (lambda: arrays("M8"), r"has no unit.*\n.*'datetime64\[s\]'"),
        (lambda: arrays(int, 2.0), "needs a shape, but got 2.0"),
        (lambda: arrays(int, (True, 2)), "needs a shape"),
        (lambda: arrays(int, (-1, 2)), "negative side"),
        (lambda: arrays(int, Gen.of(-1)).sample(), "negative side"),
        (lambda: arrays(int, (10**5, 10**5)), "100,000,000 cells"),
        (lambda: arrays(int, 2, [1, 2]), "a generator for elements"),
        (lambda: arrays(int, 2, fill=0.5), "got 0.5, which does not fit"),
        (lambda: arrays(int, order="K"), "use one of 'C', 'F', None"),
        (lambda: arrays(bool, 3, unique=True), "3 unique cells from 2 values"),
    ],
)
def test_mistakes(make, message):
    with pytest.raises((TypeError, ValueError), match=message) as raised:
        make()
    assert "\nHint: " in str(raised.value)


@pytest.mark.parametrize("name", ["numpy", "pandas"])
def test_a_missing_extra_is_named(name):
    code = f"import sys; sys.modules[{name!r}] = None; import propcheck.{name}"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert run.stderr.endswith(f"Hint: pip install 'propcheck[{name}]'\n")


def test_repr():
    assert repr(arrays("i1", shapes(max_dims=2), unique=True)) == (
        "arrays('i1', shapes(max_dims=2), unique=True)"
    )


@pytest.mark.parametrize(
    ("generator", "limit"),
    [
        (arrays(object, 10**8), "1,000,000 cells"),
        (arrays("U8", 10**7, unique=True), "1,000,000 cells"),
        (arrays("U1000000", 10**6), "2,000,000,000 bytes"),
        (Arbitrary.list(arrays(float, (1000, 1000)), min_size=10**5), "100,000,000"),
    ],
)
def test_what_would_fill_the_memory_is_refused(generator, limit):
    with pytest.raises(ValueError, match=f"the limit is {limit}"):
        generator.sample(1)
