"""Equality for generated values: `==`, extended to NaN, NumPy arrays and pandas objects."""

from __future__ import annotations

import sys
from bisect import bisect_left
from collections import Counter, OrderedDict, UserList, deque
from collections.abc import Callable, Iterable, Mapping, Set
from contextlib import suppress
from functools import lru_cache
from numbers import Number
from typing import Any, TypeVar

from propcheck.reporting._show import show

T = TypeVar("T")

PLAIN = frozenset({int, str, bool, float, bytes, type(None)})
_SEQUENCES = (list, tuple, deque)
_BUILT_IN = {kind.__eq__ for kind in (*_SEQUENCES, dict, OrderedDict, Counter, set, frozenset)}
_WRAPPERS = {UserList.__eq__, Mapping.__eq__}  # which are equal to plain lists and dicts
_NEVER_NAN = PLAIN - {float}


def by_type(question: Callable[[type], T]) -> Callable[[type], T]:
    """Remember the answers, but not for ever, since a test may make classes as it goes."""
    return lru_cache(maxsize=1024)(question)


@by_type
def table_kind(kind: type) -> str:
    """Which of NumPy's and pandas's containers this is, if any. Their `==` gives no boolean."""
    for module, names in (
        ("numpy", ["ndarray", "void"]),
        ("pandas", ["DataFrame", "Series", "Index"]),
        ("pandas.api.extensions", ["ExtensionArray"]),
    ):
        for name in names:
            if issubclass(kind, getattr(sys.modules.get(module), name, ())):
                return name
    return ""


@by_type
def _compared_fields(kind: Any) -> tuple[str, ...]:
    """The attributes that `==` compares, in a record whose `__eq__` nobody wrote by hand."""
    owner = next(base for base in kind.__mro__ if "__eq__" in vars(base))
    if owner.__module__.startswith("pydantic.") and hasattr(kind, "model_fields"):
        return "__dict__", "__pydantic_extra__", "__pydantic_private__"
    if owner.__name__ == "SimpleNamespace":
        return ("__dict__",)
    written_in = getattr(getattr(owner.__eq__, "__code__", None), "co_filename", "")
    if written_in.startswith("<attrs"):
        fields = owner.__attrs_attrs__
        return () if any(f.eq_key for f in fields) else tuple(f.name for f in fields if f.eq)
    if written_in == "<string>" and hasattr(owner, "__dataclass_fields__"):
        return tuple(f.name for f in sys.modules["dataclasses"].fields(owner) if f.compare)
    return ()


def _is_built_in(value: object) -> bool:
    """Whether it is a container that is compared as the standard library's are."""
    return type(value).__eq__ in _BUILT_IN


def _missing(value: Any) -> str:
    """The name of a value that is not equal to itself, and "" for any other."""
    name = type(value).__name__
    if name in ("NAType", "NaTType"):
        return name
    if name in ("datetime64", "timedelta64"):
        return "NaTType" if value != value else ""
    if name == "Decimal":
        return "nan" if value.is_nan() else ""  # comparing a signalling one raises
    return "nan" if isinstance(value, float | Number) and value != value else ""


def _all_same(these: Any, those: Any) -> bool:
    return len(these) == len(those) and all(map(same, these, those))


def _same_cells(a: Any, b: Any) -> bool:
    numpy = sys.modules["numpy"]
    if numpy.shape(a) != numpy.shape(b) or a.dtype.names != b.dtype.names:
        return False
    if a.dtype.names:
        return all(same(a[name], b[name]) for name in a.dtype.names)
    if hasattr(a, "mask") or hasattr(b, "mask") or "O" in (a.dtype.kind, b.dtype.kind):
        return same(a.tolist(), b.tolist())
    if "c" in (a.dtype.kind, b.dtype.kind):
        return same(a.real, b.real) and same(a.imag, b.imag)
    if not numpy.all((a == b) | ((a != a) & (b != b))):
        return False
    # NumPy rounds an integer to compare it with a float, and takes a duration for its count.
    return bool(a.dtype.kind == b.dtype.kind) or same(a.tolist(), b.tolist())


def _same_tables(kind: str, a: Any, b: Any) -> bool:
    """The same shape, labels and cells. As with `1 == 1.0`, the dtypes may differ."""
    if kind in ("ndarray", "void"):
        return _same_cells(a, b)
    if kind in ("DataFrame", "Series") and not _all_same(a.axes, b.axes):
        return False
    if kind == "DataFrame":
        return _all_same([cells for _, cells in a.items()], [cells for _, cells in b.items()])
    if all(isinstance(each.dtype, sys.modules["numpy"].dtype) for each in (a, b)):
        return _same_cells(a.to_numpy(), b.to_numpy())
    return same(list(a), list(b))


def _same_parts(a: Any, b: Any) -> bool:
    """Whether two containers or records differ only in what `==` cannot compare."""
    if (names := _compared_fields(type(a))) and type(a) is type(b):
        return all(same(getattr(a, name), getattr(b, name)) for name in names)
    if not (_is_built_in(a) and _is_built_in(b)):
        return False
    if isinstance(a, OrderedDict) and isinstance(b, OrderedDict):
        return _all_same(a.items(), b.items())
    if isinstance(a, dict) and isinstance(b, dict):
        others = {Key(key): item for key, item in b.items()}
        return len(a) == len(b) == len(others) and all(
            same(item, others.get(Key(key), others)) for key, item in a.items()
        )
    if isinstance(a, Set) and isinstance(b, Set):
        return len(a) == len(b) and set(map(Key, a)) == set(map(Key, b))
    is_alike = any(isinstance(a, kind) and isinstance(b, kind) for kind in _SEQUENCES)
    return is_alike and _all_same(a, b)


@by_type
def _is_numpy_number(kind: type) -> bool:
    numpy = sys.modules.get("numpy")
    return bool(numpy and issubclass(kind, numpy.number) and kind is not numpy.timedelta64)


def _holds_table(value: Any) -> bool:
    """Whether `==` would misjudge a container. It ignores shapes, rounds, and raises on `NA`."""
    if isinstance(value, dict):
        value = list(value.values())
    elif names := _compared_fields(type(value)):
        value = [getattr(value, name, None) for name in names]
    if isinstance(value, _SEQUENCES):
        return not PLAIN.issuperset(map(type, value)) and any(map(_holds_table, value))
    kind = type(value)
    return bool(table_kind(kind)) or _is_numpy_number(kind) or kind.__name__ == "NAType"


def same(a: Any, b: Any) -> bool:
    """`a == b`, except that NaN is the same as NaN, and arrays and frames are compared whole."""
    if a is b:
        return True
    if type(a) in PLAIN and type(b) in PLAIN:
        return bool(a == b or (a != a and b != b))
    kind, other_kind = table_kind(type(a)), table_kind(type(b))
    if kind or other_kind:
        return kind == other_kind and _same_tables(kind, a, b)
    if (missing := (_missing(a), _missing(b))) != ("", ""):
        if missing == ("nan", "nan") and (a.imag or b.imag):
            return same(a.real, b.real) and same(a.imag, b.imag)
        return missing[0] == missing[1]
    if _is_numpy_number(type(a)) or _is_numpy_number(type(b)):
        a, b = (each.item() if _is_numpy_number(type(each)) else each for each in (a, b))
        return not table_kind(type(answer := a == b)) and bool(answer)
    if "numpy" in sys.modules and _either_holds_table(a, b):
        return _same_parts(a, b)
    answer = a == b
    # A NumPy scalar compares itself with each item of a list.
    return (not table_kind(type(answer)) and bool(answer)) or _same_parts(a, b)


def _either_holds_table(a: Any, b: Any) -> bool:
    try:
        return _holds_table(a) or _holds_table(b)
    except RecursionError:
        return False  # it contains itself, which `==` can deal with


def first_difference(a: Any, b: Any) -> str | None:
    """Where two arrays, series or frames differ, which a report that cuts them may not show."""
    kind = table_kind(type(a))
    if kind in ("", "void") or kind != table_kind(type(b)):
        return None
    if a.shape != b.shape:
        return f"in their shapes: {a.shape} and {b.shape}"
    if kind in ("DataFrame", "Series"):
        for name, *labels in zip(("row", "column"), a.axes, b.axes, strict=False):
            if found := _first_cells(*labels):
                return f"in the label of {name} {found[0]}: {found[1]}"
    if kind == "DataFrame":
        for (name, these), (_, those) in zip(a.items(), b.items(), strict=True):
            if found := _first_cells(these.array, those.array):
                return f"at row {found[0]}, column {show(name)}: {found[1]}"
    elif kind != "ndarray":
        found = _first_cells(*((a.array, b.array) if kind == "Series" else (a, b)))
        return found and f"at row {found[0]}: {found[1]}"
    elif a.ndim and (found := _first_cells(a.ravel(), b.ravel())):
        index = sys.modules["numpy"].unravel_index(found[0], a.shape)
        return f"at [{', '.join(map(str, index))}]: {found[1]}"
    return None


def _first_cells(a: Any, b: Any) -> tuple[int, str] | None:
    at = bisect_left(range(len(a)), True, key=lambda end: not same(a[: end + 1], b[: end + 1]))
    return (at, f"{show(a[at])} and {show(b[at])}") if at < len(a) else None


def _digests(values: Iterable[Any]) -> int:
    parts = [v if type(v) in _NEVER_NAN else Key(v, _digest(v)) for v in values]
    return hash(tuple(parts))  # which is a plain tuple's own hash


def _digest(value: Any) -> int:
    """A hash of any value, on which values that are the same agree."""
    if type(value) in PLAIN:
        return hash(value) if value == value else 0
    if _is_built_in(value) and not isinstance(value, dict):
        return _digests(value) if isinstance(value, _SEQUENCES) else sum(map(_digest, value))
    if _is_built_in(value):
        # A `Counter` is equal to one that also has counts of zero.
        return sum(_digests(pair) for pair in value.items() if not same(pair[1], 0))
    if isinstance(value, bytearray):
        return hash(bytes(value))
    if type(value).__eq__ in _WRAPPERS:
        return _digest(dict(value) if isinstance(value, Mapping) else list(value))
    if kind := table_kind(type(value)):
        cells = value.to_numpy(dtype=object) if kind not in ("ndarray", "void") else value
        # As Python values, times of different units are of different types.
        if cells.dtype.kind in "mM":
            cells = cells.astype(f"{cells.dtype.kind}8[s]").astype("i8")
        return _digest(cells.tolist())
    if names := _compared_fields(type(value)):
        return _digests(getattr(value, name, None) for name in names)
    with suppress(TypeError):
        return 0 if _missing(value) else hash(value)
    return 0


class Key:
    """Stands for any value in a set or dict, where it is compared by `same`."""

    __slots__ = ("_hash", "_value")

    def __init__(self, value: object, digest: int | None = None) -> None:
        self._value = value
        try:
            self._hash = _digest(value) if digest is None else digest
        except RecursionError:  # It contains itself. Only the outermost key may give up.
            self._hash = 0

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return same(self._value, other._value if isinstance(other, Key) else other)


def key_of(value: Any) -> object:
    """What `Key` is for, but most plain values can stand for themselves."""
    kind = type(value)
    if kind in PLAIN:
        return value if value == value else Key(value)
    return value if kind is tuple and _NEVER_NAN.issuperset(map(type, value)) else Key(value)


@by_type
def _is_opaque(kind: type) -> bool:
    """Whether nothing but an `__eq__` written by hand can tell two of its values apart."""
    is_known = kind.__eq__ in _BUILT_IN | _WRAPPERS or table_kind(kind) or _compared_fields(kind)
    return kind.__hash__ is None and not is_known and not issubclass(kind, bytearray)


def key_or_value(value: Any) -> object:
    """For a unique list. It searches what it cannot hash, which beats keys with equal hashes."""
    return value if _is_opaque(type(value)) else key_of(value)
