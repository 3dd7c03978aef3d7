"""Names that only type checkers import, since typing_extensions is slow to load."""

from typing import Never, TypeAlias

from typing_extensions import TypeVar

from propcheck.generators._arbitrary import Arbitrary

# The types of options that may be left out, and then add nothing to a union.
W = TypeVar("W", default=Never)
X = TypeVar("X", default=Never)
Y = TypeVar("Y", default=Never)
Z = TypeVar("Z", default=Never)

Weighted: TypeAlias = tuple[float, Arbitrary[W]]
