"""Generators of NumPy's arrays, scalars, dtypes, shapes and indices."""

from importlib.util import find_spec

if find_spec("numpy") is None:
    raise ModuleNotFoundError(
        "propcheck.numpy needs NumPy, which is not installed.\n"
        "Hint: pip install 'propcheck[numpy]'",
        name="numpy",
    )

from propcheck.numpy._arrays import arrays
from propcheck.numpy._dtypes import dtypes, structured_dtypes
from propcheck.numpy._elements import scalars
from propcheck.numpy._indices import indices
from propcheck.numpy._shapes import broadcastable, gufunc_shapes, shapes

__all__ = [
    "arrays",
    "broadcastable",
    "dtypes",
    "gufunc_shapes",
    "indices",
    "scalars",
    "shapes",
    "structured_dtypes",
]
