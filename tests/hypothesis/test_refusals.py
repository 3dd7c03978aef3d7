"""Random arguments for a strategy are refused here exactly if the real Hypothesis refuses them."""

import datetime as dt
import enum
import os
import re
import warnings
from decimal import Decimal
from fractions import Fraction
from ipaddress import ip_network
from math import inf, nan
from random import Random

import hypothesis
import numpy as np
import pytest
from hypothesis import provisional, strategies
from hypothesis.extra import numpy, pandas

from tests.hypothesis import support

CALLS = int(os.environ.get("DIFFERENTIAL_CALLS", 30))  # for each strategy
THEIRS = [strategies, provisional, numpy, pandas]
OURS = [support.st, support.provisional, support.npst, support.pdst]


class Of:
    """An argument that is a strategy, which each library makes for itself."""

    def __init__(self, name, *args):
        self.name, self.args = name, args

    def __repr__(self):
        return f"{self.name}{self.args}"


class Colour(enum.Enum):
    RED = 1


MAYBE, FLAG = [None, True, False], [True, False]
INTS, BOOLS, NOTHING = Of("integers", 0, 99), Of("booleans"), Of("nothing")
ELEMENTS = [INTS, INTS, INTS, NOTHING, 5]
SIZES = {"min_size": [0, 0, 1, 3, -1, None, 1.5], "max_size": [None, 0, 2, 5, -1, "2"]}
UNIQUE = {"unique": FLAG, "unique_by": [None, None, abs, (abs, str), (), 3]}
FLOATS = [None, 0, 0.0, -0.0, 1, -1.5, 0.1, 1e-320, -1e-320, 1e39, 2**53 + 1, inf, -inf, nan, "1"]
EXACT = [None, 0, -3, 2, "0.25", Decimal("1.005"), Fraction(1, 3), 0.5, inf, nan, "x"]
NAIVE, AWARE = dt.datetime(2020, 1, 1), dt.datetime(2021, 1, 1, tzinfo=dt.UTC)
MOMENTS = [None, NAIVE, dt.datetime(1999, 1, 1), AWARE, AWARE.replace(year=2000), NAIVE.date()]
SHAPES = [(), (1,), (3,), (2, 1, 4), (0, 2), (5, 5), [2]]
DIMS = {"min_dims": [0, 1, 2, 4, -1], "max_dims": [None, 0, 1, 3, 33]}
SIDES = {"min_side": [0, 1, 2, 4, -1], "max_side": [None, 0, 1, 3, 6]}
ORDER = {"endianness": ["?", "<", "=", ">", "|"]}
PERIODS = {"max_period": ["Y", "D", "ns", "x"], "min_period": ["Y", "s", "as"], **ORDER}
LENGTHS = {"min_len": [0, 1, 5], "max_len": [0, 1, 16], **ORDER}
CATEGORIES = [None, ["Lu"], ["L", "Nd"], ["Cs"], [], ["Xx"], "Lu"]
CHARS = [None, "", "ab", "é", ["ab"]]

# For each strategy, what to pass by position, and what may be passed by name.
ARGUMENTS = {
    "integers": (
        [],
        dict.fromkeys(["min_value", "max_value"], (None, 0, 5, -5, 2.0, 2.5, inf, "1")),
    ),
    "floats": (
        [],
        {
            **dict.fromkeys(["min_value", "max_value"], FLOATS),
            **dict.fromkeys(["allow_nan", "allow_infinity", "allow_subnormal"], MAYBE),
            **dict.fromkeys(["exclude_min", "exclude_max"], FLAG),
            "width": [16, 32, 64, 64, 8],
        },
    ),
    "complex_numbers": (
        [],
        {
            "min_magnitude": [0, 1, 2.5, -1, inf, None],
            "max_magnitude": [None, 0, 1, 10, inf, -1],
            **dict.fromkeys(["allow_nan", "allow_infinity"], MAYBE),
            "allow_subnormal": FLAG,
            "width": [32, 64, 128, 16],
        },
    ),
    "decimals": (
        [],
        {
            **dict.fromkeys(["min_value", "max_value"], EXACT),
            **dict.fromkeys(["allow_nan", "allow_infinity"], MAYBE),
            "places": [None, 0, 2, -1, 1.5],
        },
    ),
    "fractions": (
        [],
        {"min_value": EXACT, "max_value": EXACT, "max_denominator": [None, 0, 1, 3, 1000, 1.5]},
    ),
    "characters": (
        [],
        {
            "codec": [None, "ascii", "utf-8", "latin-1", "nope", "hex"],
            **dict.fromkeys(["min_codepoint", "max_codepoint"], (None, 0, 98, 200, 0xD800, -1)),
            **dict.fromkeys(["categories", "exclude_categories"], CATEGORIES),
            **dict.fromkeys(["include_characters", "exclude_characters"], CHARS),
        },
    ),
    "text": ([], {"alphabet": ["", "ab", ["ab"], [1], Of("characters"), NOTHING, None], **SIZES}),
    "binary": ([], SIZES),
    "from_regex": (
        [["a+", b"a", re.compile("[a-z]"), "(", 5, "é"]],
        {"fullmatch": [True, False, None], "alphabet": [None, "abc", Of("characters"), INTS]},
    ),
    "lists": ([ELEMENTS], SIZES | UNIQUE),
    "iterables": ([ELEMENTS], SIZES | UNIQUE),
    "sets": ([[*ELEMENTS, Of("sampled_from", [1, 2])]], SIZES),
    "frozensets": ([ELEMENTS], SIZES),
    "dictionaries": ([ELEMENTS, ELEMENTS], SIZES),
    "tuples": ([ELEMENTS, ELEMENTS], {}),
    "one_of": ([ELEMENTS, ELEMENTS], {}),
    "sampled_from": ([[[], [1], (1, 2), {1}, {1: 2}, "ab", range(3), range(0), Colour, 5]], {}),
    "permutations": ([[[], [1, 2], {1, 2}, "ab", 5]], {}),
    "slices": ([[0, 1, 5, -1, None, 1.5]], {}),
    "uuids": ([], {"version": [None, 1, 4, 5, 0, 6], "allow_nil": FLAG}),
    "ip_addresses": (
        [],
        {"v": [None, 4, 6, 5], "network": [None, "10.0.0.0/8", ip_network("::/126"), "x", 5]},
    ),
    "dates": ([], dict.fromkeys(["min_value", "max_value"], (NAIVE.date(), dt.date.min, None, 5))),
    "datetimes": (
        [],
        {"min_value": MOMENTS, "max_value": MOMENTS, "timezones": [Of("just", dt.UTC), dt.UTC]},
    ),
    "times": (
        [],
        dict.fromkeys(["min_value", "max_value"], (dt.time(1), dt.time(2), AWARE.timetz())),
    ),
    "timedeltas": (
        [],
        dict.fromkeys(["min_value", "max_value"], (dt.timedelta(1), -dt.timedelta(1), 0)),
    ),
    "recursive": (
        [[BOOLS, 5], [lambda inner: inner.map(str), 5]],
        {"min_leaves": [None, 0, 1, 200], "max_leaves": [0, 1, 10, -1]},
    ),
    "builds": ([[int, complex, 5, Colour]], {}),
    "functions": ([], {"like": [abs, 5], "returns": [INTS, 5], "pure": FLAG}),
    "domains": ([], {"max_length": [3, 4, 255, 256], "max_element_length": [0, 1, 63, 64]}),
    "array_shapes": ([], DIMS | SIDES),
    "broadcastable_shapes": ([SHAPES], DIMS | SIDES),
    "mutually_broadcastable_shapes": (
        [],
        {"num_shapes": [0, 1, 3, 3], "signature": ["(n),(n)->()", "n"], "base_shape": SHAPES}
        | DIMS
        | SIDES,
    ),
    "basic_indices": ([SHAPES], DIMS | {"allow_newaxis": FLAG, "allow_ellipsis": FLAG}),
    "integer_array_indices": ([SHAPES], {"dtype": ["i1", "u2", "f4"], "result_shape": [(2,)]}),
    "valid_tuple_axes": ([[0, 1, 3, -1]], SIZES),
    "integer_dtypes": ([], {"sizes": [8, (16, 64), (), (12,)], **ORDER}),
    "floating_dtypes": ([], {"sizes": [16, (32, 64), (8,)], **ORDER}),
    "complex_number_dtypes": ([], {"sizes": [64, (32,)], **ORDER}),
    "datetime64_dtypes": ([], PERIODS),
    "timedelta64_dtypes": ([], PERIODS),
    "byte_string_dtypes": ([], LENGTHS),
    "unicode_string_dtypes": ([], LENGTHS),
    "array_dtypes": ([], {"min_size": [1, 3, -1], "max_size": [1, 5], "allow_subarrays": FLAG}),
    "from_dtype": (
        [[*map(np.dtype, ["i1", "u2", "f2", "c8", "?", "S3", "U2", "M8[s]"]), "i1"]],
        {"allow_nan": MAYBE, "max_size": [None, 1], "max_magnitude": [None, 1]},
    ),
    "arrays": (
        [["i1", "f4", "?", "nope"], [0, 3, (2, 2), (), -1, (2.5,), None, Of("just", (2,))]],
        {"elements": [None, BOOLS, {}, 5], "fill": [None, NOTHING, 5]},
    ),
    "range_indexes": ([], SIZES),
    "indexes": ([], {"elements": [None, INTS, 5], "dtype": [None, int, "f8", "nope"]} | SIZES),
    "series": (
        [],
        {"elements": [None, INTS, 5], "dtype": [None, int, "Int8", str], "index": [None, 5]},
    ),
}


def is_refused(library, modules, name, args, options, draws):
    def made(value):
        return getattr(modules[0], value.name)(*value.args) if isinstance(value, Of) else value

    function = next(getattr(module, name) for module in modules if name in dir(module))
    try:
        with warnings.catch_warnings(action="ignore"):
            strategy = function(*map(made, args), **{k: made(v) for k, v in options.items()})
            strategy.validate()
            if draws:
                support.values_of(strategy, draws, library)
    except Exception:
        return True
    return False


def verdicts_on(*call):
    """Theirs and ours. Some things are checked only in drawing, which is too slow to do for all."""
    for draws in (0, 10):
        theirs = is_refused(hypothesis, THEIRS, *call, draws)
        if theirs == (ours := is_refused(support.hypothesis, OURS, *call, draws)):
            break
    return theirs, ours


@pytest.mark.parametrize("name", ARGUMENTS)
def test_the_same_arguments_are_refused(name):
    random, (positional, named) = Random(name), ARGUMENTS[name]
    differences, verdicts = {}, set()
    for _ in range(CALLS):
        args = [random.choice(pool) for pool in positional]
        some = random.sample(sorted(named), min(len(named), random.randint(0, 4)))
        options = {key: random.choice(named[key]) for key in sorted(some)}
        theirs, ours = verdicts_on(name, args, options)
        if theirs != ours:
            differences[f"{args} {options}"] = "only they refuse" if theirs else "only we refuse"
        verdicts.add(theirs)
    assert differences == {}
    assert verdicts == {True, False}
