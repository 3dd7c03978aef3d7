"""Copies, so that what one function does to a value is hidden from the next.

All go through `_Copier`, and differ in which objects the copy shares with the value:

- `copy` shares only what cannot change or cannot be copied.
- `equal_copy` also shares each object whose copy would not be equal to it.
- `copies_of_constant` also shares each object that can be hashed and is no mutable dataclass.
- `copy_containers` shares everything but built-in containers, arrays and frames.

So only `copy` hides a change to an object that is compared by identity. `call_on_copy` is for one
call of a user's function, which may change the value or use it up.
"""

from __future__ import annotations

import copyreg
import itertools
import sys
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, ItemsView, Iterator, KeysView
from contextlib import suppress
from enum import Enum
from io import BytesIO, IOBase, StringIO
from operator import is_
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any, Generic, Self, TypeAlias, TypeVar
from weakref import ref

from propcheck.generators._same import PLAIN, by_type, same, table_kind
from propcheck.reporting._show import show

T = TypeVar("T")
U = TypeVar("U")
Memo: TypeAlias = dict[int, Any]  # what stands for each object, by its id


class Uncopyable(TypeError):
    """A value is nested too deeply to be copied."""


class Stream(Generic[T]):
    """An iterator that can be copied, and can still show all its items once it is used up."""

    def __init__(self, items: list[T]) -> None:
        self._items, self._used = items, 0

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> T:
        if self._used == len(self._items):
            raise StopIteration
        self._used += 1
        return self._items[self._used - 1]

    def __repr__(self) -> str:
        return f"iter({show(self._items, limit=2000)})"


_CONTAINERS = {list, dict, set, bytearray, deque, defaultdict, OrderedDict, Counter, Stream}
_CONTAINERS |= {BytesIO, StringIO, memoryview}
_FIXED = (type, FunctionType, BuiltinFunctionType, CodeType, ModuleType, Enum, property, ref)
_FIXED_MODULES = {"datetime", "decimal", "fractions", "ipaddress", "pathlib", "re", "uuid"}
_FIXED_MODULES |= {"numpy", "typing", "zoneinfo"}
_FROZEN = (tuple, frozenset)
_Tee: type = type(itertools.tee(())[0])


@by_type
def _is_fixed(kind: type) -> bool:
    """Whether values of this type cannot change, or stand for nothing but themselves."""
    if issubclass(kind, _FIXED) or kind in (object, complex, range):
        return True
    if issubclass(kind, Iterator) or table_kind(kind) or kind.__hash__ is None:
        return False
    module = kind.__module__.partition("._")[0]
    return module in _FIXED_MODULES or "sentinel" in kind.__name__.lower()


@by_type
def _is_ordinary(kind: type) -> bool:
    """Whether its instances are a `__dict__` and no more, which makes them quick to copy."""
    hooks = {"__slots__", "__new__", "__del__", "__deepcopy__", "__reduce__", "__reduce_ex__"}
    hooks |= {"__getstate__", "__setstate__"}
    is_plain = all(hooks.isdisjoint(vars(base)) for base in kind.__mro__[:-1])
    return is_plain and "__dict__" in dir(kind) and "__weakref__" in dir(kind)


def has_identity(kind: type) -> bool:
    """Whether code can tell such an object from its copy, and may well rely on that."""
    return kind.__eq__ is object.__eq__ and not issubclass(kind, Iterator)  # type: ignore[comparison-overlap]


def _recipe(value: Any) -> Any:
    """How pickling would rebuild the value: a function, its arguments, a state, items and pairs."""
    kind = type(value)
    # A copy would release what the original still needs. And `itertools` warns, then refuses.
    owns_resource = hasattr(kind, "__del__") and not issubclass(kind, StringIO | BytesIO)
    if owns_resource or kind.__module__ == "itertools":
        raise TypeError(f"it is a {kind.__name__}")
    recipe = copyreg.dispatch_table.get(kind, lambda value: value.__reduce_ex__(4))(value)
    if isinstance(recipe, str):
        return None  # the name of a global
    make, args, state, items, pairs = (*recipe, None, None, None)[:5]
    return make, args, state, list(items or ()), list(pairs or ())


def _view_of_copy(view: Any) -> Any:
    twin: Any = memoryview(bytearray(view))
    return twin.cast(view.format, view.shape) if view.nbytes else twin


class _Copier:
    """Makes one copy. Parts that were one object in the value are one object in the copy."""

    def __init__(self, known: Memo | None = None) -> None:
        self.memo: Memo = {**known} if known else {}
        self.originals: list[object] = []  # kept alive, so that no `id` in the memo is reused

    def whole(self, value: T) -> T:
        try:
            twin: T = self.part(value)
        except RecursionError:
            raise Uncopyable(
                f"{show(value, 60)} is nested more deeply than Python's stack allows.\n"
                "Hint: generate a flat description of it, and build it in the test."
            ) from None
        return twin

    def part(self, value: Any) -> Any:
        kind = type(value)
        if kind in PLAIN:
            return value
        if id(value) in self.memo:
            return self.memo[id(value)]
        self.originals.append(value)
        twin: Any
        if kind is list:
            twin = self.memo[id(value)] = []
            twin += self._parts(value)
        elif kind is dict:
            twin = self.memo[id(value)] = {}
            twin.update(zip(self._parts(value), self._parts(value.values()), strict=True))
        elif kind is tuple or kind is frozenset:
            parts = self._parts(value)
            twin = value if self._are_shared(parts, value) else kind(parts)
        else:
            twin = value if _is_fixed(kind) else self.other(value)
        return self.memo.setdefault(id(value), twin)

    def _parts(self, values: Any) -> Any:
        return values if PLAIN.issuperset(map(type, values)) else [*map(self.part, values)]

    @staticmethod
    def _are_shared(parts: Any, values: Any) -> bool:
        return parts is values or all(a is b for a, b in zip(parts, values, strict=True))

    def other(self, value: Any) -> Any:
        """The copy of an object that is not one of the commonest containers."""
        try:
            return self._rebuilt(value)
        except RecursionError:
            raise
        except Exception:
            self.memo.pop(id(value), None)
            return self.failed(value)

    def failed(self, value: Any) -> Any:
        """What stands for an object that cannot be copied."""
        return value

    def is_sentinel(self, value: Any, recipe: Any) -> bool:
        return has_identity(type(value)) and recipe[1] == (type(value),) and not any(recipe[2:])

    def _rebuilt(self, value: Any) -> Any:
        kind = type(value)
        if _is_ordinary(kind) and (attributes := vars(value)):
            twin = self.memo[id(value)] = object.__new__(kind)
            vars(twin).update(zip(attributes, self._parts(attributes.values()), strict=True))
            return twin
        if kind is _Tee:
            return value.__copy__()
        if kind is memoryview:
            return value if value.readonly else _view_of_copy(value)
        if table_kind(kind):
            return self._table(value)
        if hasattr(kind, "__deepcopy__") and not hasattr(kind, "model_fields"):
            return value.__deepcopy__(self.memo)  # pydantic's would copy the sentinels in a model
        if (recipe := _recipe(value)) is None or self.is_sentinel(value, recipe):
            return value
        make, args, state, items, pairs = recipe
        parts = self._parts(args)
        if isinstance(value, tuple) and not state and self._are_shared(parts, args):
            return value
        twin = self.memo[id(value)] = make(*parts)
        if state is not None:
            self._set_state(twin, self.part(state))
        for item in self._parts(items):
            twin.append(item)
        for key, item in self._parts(pairs):
            twin[key] = item
        return twin

    def _table(self, value: Any) -> Any:
        """Their own copies share the objects in their cells."""
        kind = table_kind(type(value))
        twin = self.memo[id(value)] = value.copy("K") if kind == "ndarray" else value.copy()
        if kind == "ndarray" and value.dtype == object:
            for index, cell in sys.modules["numpy"].ndenumerate(value):
                twin[index] = self.part(cell)
        elif kind == "Series" and value.dtype == object:
            cells = self.part(value.to_numpy())
            twin = self.memo[id(value)] = type(value)(cells, twin.index, object, value.name)
        elif kind == "DataFrame":
            for at in [at for at, dtype in enumerate(value.dtypes) if dtype == "O"]:
                twin.isetitem(at, self.part(value.iloc[:, at]))
        return twin

    @staticmethod
    def _set_state(twin: Any, state: Any) -> None:
        if hasattr(type(twin), "__setstate__"):
            twin.__setstate__(state)
            return
        attributes, slots = state if isinstance(state, tuple) else (state, {})
        if attributes:
            vars(twin).update(attributes)
        for name, item in slots.items():
            object.__setattr__(twin, name, item)


class _EqualCopier(_Copier):
    def other(self, value: Any) -> Any:
        if has_identity(type(value)):
            return value
        twin = super().other(value)
        with suppress(Exception):
            if isinstance(value, Iterator) or _is_container(value) or same(twin, value):
                return twin
        self.memo[id(value)] = value
        return value


class _ConstantCopier(_EqualCopier):
    def other(self, value: Any) -> Any:
        return super().other(value) if _is_container(value) or _is_mutable(value) else value

    def is_sentinel(self, value: Any, recipe: Any) -> bool:
        return not _is_container(value) and recipe[1] == (type(value),) and not any(recipe[2:])


def _is_mutable(value: object) -> bool:
    """By Python's convention, a value that can change has no hash."""
    if not getattr(getattr(type(value), "__dataclass_params__", None), "frozen", True):
        return True
    try:
        hash(value)
    except Exception:
        return True
    return False


class _ContainerCopier(_Copier):
    def other(self, value: Any) -> Any:
        return super().other(value) if _is_container(value) else value


def _is_container(value: object) -> bool:
    kind = type(value)
    return kind in _CONTAINERS or isinstance(value, tuple) or bool(table_kind(kind))


def _is_flat(value: Any) -> bool:
    return type(value) in (tuple, list) and PLAIN.issuperset(map(type, value))


def _copied(value: Any, copier: type[_Copier]) -> Any:
    if type(value) in PLAIN:
        return value
    return value[:] if _is_flat(value) else copier().whole(value)


def copy(value: T) -> T:
    """A copy that shares nothing that can change. Sentinels, functions and the like stay the same.

    A part that cannot be copied, such as a lock or a generator object, is shared.
    """
    try:
        twin: T = _copied(value, _Copier)
    except Uncopyable:
        return value
    return twin


def equal_copy(value: T) -> T:
    """A copy that is equal to the value, so objects that `==` compares by identity are shared."""
    twin: T = _copied(value, _EqualCopier)
    return twin


def copies_of_constant(value: T) -> Callable[[], T]:
    """Makes equal copies of whatever in the value can change and is compared by value."""
    if _is_flat(value):
        return lambda: value[:]  # type: ignore[index]
    first = _ConstantCopier()
    if first.whole(value) is value:
        return lambda: value
    # Finding out what to share takes longer than copying, so it is done once.
    shared = {id(it): it for it in first.originals if first.memo.get(id(it)) is it}
    return lambda: _Copier(shared).whole(value)


def is_always_shared(value: object) -> bool:
    """Whether it is clear at a glance that no equal copy is ever made of a value."""
    return _is_flat(value) if type(value) is tuple else _is_always_shared(type(value))


@by_type
def _is_always_shared(kind: type) -> bool:
    return kind in PLAIN or _is_fixed(kind) or (has_identity(kind) and kind not in _CONTAINERS)


def copy_containers(value: T) -> T:
    """New containers, arrays and frames, with the same objects in them."""
    twin: T = _copied(value, _ContainerCopier)
    return twin


def equal_copy_noting(value: T) -> tuple[T, list[Any]]:
    """`equal_copy`, and the objects that it shares although they may be able to change."""
    if _is_flat(value):
        return value[:], []  # type: ignore[index]
    copier = _EqualCopier()
    twin, memo = copier.whole(value), copier.memo
    shared = [it for it in copier.originals if memo.get(id(it)) is it]
    return twin, [it for it in shared if not (isinstance(it, _FROZEN) or _is_fixed(type(it)))]


class _WholeCopier(_Copier):
    def is_sentinel(self, value: Any, recipe: Any) -> bool:
        return False


def copy_noting(value: T, known: Memo) -> tuple[T, list[tuple[Any, Any]]]:
    """A copy, sentinels included, of all but `known`. With it, each part and its new copy."""
    copier = _WholeCopier(known)
    twin, memo = copier.whole(value), copier.memo
    return twin, [(it, memo[id(it)]) for it in copier.originals if memo.get(id(it), it) is not it]


class _Replacer(_Copier):
    """Copies only what leads to an object that the memo began with."""

    changes = 0

    def part(self, value: Any) -> Any:
        before, is_known = self.changes, id(value) in self.memo
        twin = super().part(value)
        if is_known:
            self.changes += twin is not value
        elif twin is not value and self.changes == before:
            twin = self.memo[id(value)] = value
        return twin

    def failed(self, value: Any) -> Any:
        if isinstance(value, KeysView):
            return dict.fromkeys(self._parts([*value])).keys()
        return dict(self._parts([*value])).items() if isinstance(value, ItemsView) else value


def replaced(value: T, others: Memo) -> T:
    """The value with other objects in the place of some, wherever they are in it."""
    return _Replacer(others).whole(value) if others else value


class _Snapshot(_WholeCopier):
    """A copy, and what else must be known to undo a function's effect on the value."""

    def __init__(self) -> None:
        super().__init__()
        self.has_identity = False
        self.has_taken = False  # whether the copy took over an iterator, which spoils the original
        self.files: list[tuple[Any, int]] = []

    def other(self, value: Any) -> Any:
        self.has_identity |= has_identity(type(value))
        return super().other(value)

    def failed(self, value: Any) -> Any:
        if isinstance(value, IOBase):
            with suppress(OSError, ValueError):  # a pipe has no position
                self.files.append((value, value.tell()))
        elif isinstance(value, Iterator) and type(value).__module__ in ("builtins", "itertools"):
            self.has_taken = True
            return itertools.tee(value, 1)[0]
        return value


def is_intact(value: Any, twin: Any, copies: Memo) -> bool:
    """Whether a value is still in the state that its copy is in, whatever its `==` says."""
    return _is_intact(value, twin, copies, {})


def _is_intact(value: Any, twin: Any, copies: Memo, seen: Memo) -> bool:
    if type(value) in PLAIN:
        return type(value) is type(twin) and same(value, twin)
    if value is twin or id(value) in seen:
        return True
    seen[id(value)], kind = value, type(value)
    if not _is_like(kind, type(twin)):
        return False
    if isinstance(value, type):
        return _is_like(value, twin)
    if _is_fixed(kind) or table_kind(kind):
        return same(value, twin)
    if kind is set or kind is frozenset:
        return bool({copies.get(id(member), member) for member in value} == twin)
    if _is_ordinary(kind):
        value, twin, kind = vars(value), vars(twin), dict
        if [*value] == [*twin] and all(map(is_, value.values(), twin.values())):
            return True
    if kind is dict:
        value, twin = list(value.items()), list(twin.items())
    elif kind not in (list, tuple):
        try:
            value, twin = _recipe(value), _recipe(twin)
        except Exception:
            return False
    return len(value) == len(twin) and all(
        _is_intact(a, b, copies, seen) for a, b in zip(value, twin, strict=True)
    )


def _is_like(kind: type, other: type) -> bool:
    """Each `Mock` has a class of its own, and so has its copy."""
    return kind is other or (
        kind.__name__ == other.__name__ and (kind.__module__ == other.__module__ == "unittest.mock")
    )


def call_on_copy(function: Callable[[T], U], value: T) -> tuple[U, T]:
    """`function(value)`, and the value as it was before, whatever the function did to it."""
    if type(value) in PLAIN:
        return function(value), value
    if _is_flat(value):
        return function(value[:]), value  # type: ignore[index]
    snapshot = _Snapshot()
    twin = snapshot.whole(value)
    if snapshot.has_taken:
        value, twin = twin, copy(twin)
    if snapshot.has_identity and not snapshot.has_taken:
        # The function may ask which object this is, so it gets the real one.
        answer = function(value)
        value = value if is_intact(value, twin, snapshot.memo) else twin
    else:
        answer = function(twin)
    for file, position in snapshot.files:
        if not file.closed:
            file.seek(position)
    return answer, value
