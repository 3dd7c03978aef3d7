import subprocess
import sys
from dataclasses import dataclass
from typing import Annotated, Generic, TypeVar

import annotated_types as at
import numpy as np
import pandas as pd
import pytest
from numpy.typing import NDArray

from propcheck import Extra, Gen, Range, Registry
from tests.hints.support import kinds, refusal, values

T = TypeVar("T", bound=np.generic)


@dataclass
class Image(Generic[T]):
    pixels: NDArray[T]


@pytest.mark.parametrize("cls", [np.int8, np.float64, np.str_, pd.Series, pd.Timestamp])
def test_a_value_has_the_type(cls):
    assert kinds(values(cls, 10)) == {cls}


def test_an_array_has_the_dtype():
    assert {image.pixels.dtype.name for image in values(Image[np.float32], 20)} == {"float32"}


def test_a_range_narrows_a_scalar_within_its_own_limits():
    drawn = values(Annotated[np.int8, Range(125, 999), Extra()])
    assert (kinds(drawn), set(drawn)) == ({np.int8}, {125, 126, 127})
    drawn = values(Annotated[np.float32, at.Gt(0.1), at.Le(0.2), Extra()])
    assert kinds(drawn) == {np.float32}
    assert all(0.1 < value <= 0.2 for value in drawn)
    assert set(values(Annotated[np.integer, Range(0, 1)], 50)) == {0, 1}


def test_a_length_is_that_of_the_first_axis():
    assert {len(array) for array in values(Annotated[np.ndarray, at.Len(2, 3)], 50)} == {2, 3}


def test_a_registry_wins():
    assert values(np.int8, 1, Registry().register(np.int8, Gen.of("mine"))) == ["mine"]


@pytest.mark.parametrize(
    ("hint", "message"),
    [
        (Annotated[np.int8, Range(200, 300)], "no value meets them all"),
        (Annotated[NDArray[np.int8], Range(0, 3)], "Range(0, 3) does not apply to it"),
        (set[np.ndarray], "must be hashable"),
        (np.matrix, "Cannot generate matrix"),
    ],
)
def test_refusals(hint, message):
    assert message in refusal(hint)


def test_other_types_load_none_of_the_packages():
    code = "import sys, propcheck; propcheck.from_type(list[int | str]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pandas", "pydantic", "attr"} & set(loaded)
