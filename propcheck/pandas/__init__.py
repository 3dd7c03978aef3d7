"""Generators of pandas' frames, series and indexes."""

from importlib.util import find_spec

if find_spec("pandas") is None:
    raise ModuleNotFoundError(
        "propcheck.pandas needs pandas, which is not installed.\n"
        "Hint: pip install 'propcheck[pandas]'",
        name="pandas",
    )

from propcheck.pandas._columns import Column, column
from propcheck.pandas._frames import frames, indexes, range_indexes, series

__all__ = ["Column", "column", "frames", "indexes", "range_indexes", "series"]
