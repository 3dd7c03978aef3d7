"""What mypy --strict and pyright must infer for arrays. This file is checked, and never run."""

from typing import Any, assert_type

import numpy as np
import pandas as pd  # type: ignore[import-untyped]
from numpy.typing import NDArray

from propcheck import Gen, Property
from propcheck.numpy import arrays, broadcastable, dtypes, gufunc_shapes, scalars, shapes
from propcheck.pandas import Column, column, frames, indexes, series

Shape = tuple[int, ...]

assert_type(arrays(np.float32), Gen[NDArray[np.float32]])
assert_type(arrays(np.dtype(np.int8), (2, 3), Gen.choose(0, 9)), Gen[NDArray[np.int8]])
assert_type(arrays(np.int8, (Gen.choose(0, 9), 3), unique=True), Gen[NDArray[np.int8]])
assert_type(arrays("U3", shapes(max_dims=2), order="C"), Gen[NDArray[Any]])
assert_type(arrays(float, Gen.choose(0, 9), fill=0.0), Gen[NDArray[Any]])
assert_type(arrays(dtypes("iu"), 3), Gen[NDArray[Any]])
assert_type(scalars(np.uint8, 0, 9), Gen[np.uint8])
assert_type(scalars("M8[s]", allow_nan=False), Gen[Any])
assert_type(dtypes(), Gen[np.dtype[Any]])
assert_type(shapes(), Gen[Shape])
assert_type(broadcastable(3), Gen[tuple[Shape, ...]])
assert_type(broadcastable((2, 3)), Gen[Shape])
assert_type(gufunc_shapes(np.matmul), Gen[tuple[tuple[Shape, ...], Shape]])
arrays(np.int8, "3")  # type: ignore[call-overload]

Property.def_("typed").for_all(arrays(np.int8)).such_that(
    lambda a: assert_type(a, NDArray[np.int8]).size >= 0
)

assert_type(column(int, unique=True), Column)
assert_type(frames({"a": int, "b": Gen.boolean()}, index=indexes("string")), Gen[pd.DataFrame])
assert_type(series("Int64", name=Gen.of("x", None)), Gen[pd.Series])
