"""Users' values as text: bounded, in a stable order, and whatever their `repr` does."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from types import FunctionType
from typing import Any, NamedTuple

from propcheck.reporting._document import printable

_LIMIT = 4000
_LINE_LIMIT = 200
_MAX_DEPTH = 40
_LEAST_SHARE = 60  # characters, which hold a column's name, its dtype and a value
_ARRAY_MODULES = ("numpy", "pandas", "propcheck.reporting._show_arrays")


def show(value: object, limit: int = _LINE_LIMIT) -> str:
    """One line of about `limit` characters at most. A cut says how much it left out."""
    return _Reader(limit).read(value).flat()


def show_named(names: Iterable[str], values: Iterable[object]) -> str:
    """As in "n = 1, text = 'a'"."""
    texts = (_Reader(_LINE_LIMIT, marks_unset=True).read(value).flat() for value in values)
    return ", ".join(f"{name} = {text}" for name, text in zip(names, texts, strict=True))


def pretty(value: object, width: int = 80, limit: int = _LIMIT) -> list[str]:
    """Like `show`, but broken into indented lines where it is wider than `width`."""
    return list(_Reader(limit).read(value).lines(width))


def assignments(named: Iterable[tuple[str, object]], width: int) -> Iterator[str]:
    """The lines of `name = value` for each value."""
    for name, value in named:
        yield from _Reader(_LIMIT, marks_unset=True).read(value, f"{name} = ").lines(width)


class _Node(NamedTuple):
    """A value's text: its opening, its items and its closing. A leaf is all opening."""

    opening: str
    items: tuple[_Node, ...] = ()
    closing: str = ""

    def flat(self) -> str:
        opening = " ".join(line.lstrip() for line in self.opening.split("\n"))
        return opening + ", ".join(item.flat() for item in self.items) + self.closing

    def lines(self, width: int) -> Iterator[str]:
        if not self.items:
            yield from self.opening.split("\n")
        elif len(flat := self.flat()) <= width:
            yield flat
        else:
            yield self.opening
            yield from ("    " + line for line in self._item_lines(width - 4))
            yield self.closing.removeprefix(",")

    def _item_lines(self, width: int) -> list[str]:
        # Short items share lines, or a hundred small numbers would fill the screen.
        packed = all(len(item.flat()) <= width // 4 for item in self.items)
        lines: list[str] = []
        for item in self.items:
            *first, last = item.lines(width - 1)
            if packed and lines and not first and len(lines[-1]) + len(last) + 2 <= width:
                lines[-1] += f" {last},"
            else:
                lines += [*first, f"{last},"]
        return lines


class _Reader:
    """Turns one value into nodes, until its allowance of characters runs out."""

    def __init__(self, limit: int, *, marks_unset: bool = False) -> None:
        self.room = limit
        # It matters in an input, but in a comparison it would pass for a difference.
        self.marks_unset = marks_unset
        self.parents: list[int] = []

    def read(self, value: object, prefix: str = "") -> _Node:
        if id(value) in self.parents or len(self.parents) > _MAX_DEPTH:
            return self._leaf(prefix, "...")
        self.parents.append(id(value))
        try:
            if parts := _take_apart(value, self.marks_unset):
                room, node = self.room, self._branch(prefix, *parts)
                if self.room > 0 or type(value).__name__ != "DataFrame":
                    return node
                self.room = room  # The failure may rest on any column, so each gets a share.
                return self._branch(prefix, *(_take_apart(value, False) or parts), is_shared=True)
            return self._leaf(prefix, _repr(value))
        except Exception as error:
            kind = type(value).__name__
            return self._leaf(prefix, f"<{kind} whose repr raised {type(error).__name__}>")
        finally:
            self.parents.pop()

    def _leaf(self, prefix: str, text: str) -> _Node:
        kept = max(self.room, 60)
        if len(text) > kept + 30:
            text = f"{text[:kept]}... ({len(text) - kept:,} more characters)"
        self.room -= len(prefix) + len(text) + 2
        lines = map(printable, text.split("\n"))
        return _Node(printable(prefix) + f"\n{' ' * len(prefix)}".join(lines))

    def _branch(
        self,
        prefix: str,
        opening: str,
        items: _Items,
        size: int,
        closing: str,
        *,
        is_shared: bool = False,
    ) -> _Node:
        self.room -= len(prefix + opening + closing)
        nodes: list[_Node] = []
        for name, item in items:
            if self.room <= 0:
                nodes.append(_Node(f"... ({size - len(nodes):,} more)"))
                break
            share = max(self.room // (size - len(nodes)), _LEAST_SHARE) if is_shared else self.room
            kept = max(0, self.room - share)
            self.room -= kept
            key = name if isinstance(name, str) else self.read(name[0]).flat() + ": "
            nodes.append(self.read(item, key))
            self.room += kept
        opening = printable(prefix + opening)
        return _Node(opening, tuple(nodes), closing) if nodes else _Node(opening + closing)


# Each item follows a prefix such as "name=", or a dictionary's key, which comes in a tuple.
_Items = Iterable[tuple[str | tuple[object], object]]


def _take_apart(value: Any, marks_unset: bool) -> tuple[str, _Items, int, str] | None:
    """The opening, items, size and closing of a value, unless it has a `repr` of its own."""
    kind = type(value)
    if str(kind.__module__).startswith(_ARRAY_MODULES) and "numpy" in sys.modules:
        from propcheck.reporting._show_arrays import as_code

        if code := as_code(value, lambda part: show(part, _LIMIT // 2)):
            return code
    written_by: object = kind.__repr__
    if written_by is dict.__repr__:
        return "{", (((key,), item) for key, item in value.items()), len(value), "}"
    if written_by is list.__repr__:
        return "[", (("", item) for item in value), len(value), "]"
    if written_by is tuple.__repr__:
        return "(", (("", item) for item in value), len(value), ",)" if len(value) == 1 else ")"
    if written_by in (set.__repr__, frozenset.__repr__) and value:
        opening, closing = ("{", "}") if kind is set else (kind.__name__ + "({", "})")
        return opening, (("", item) for item in sorted(value, key=_set_order)), len(value), closing
    if _has_pydantic_repr(kind):
        items = list(_model_items(value, marks_unset))
        return value.__repr_name__() + "(", items, len(items), ")"
    if fields := _fields(value):
        return kind.__name__ + "(", ((f"{k}=", v) for k, v in fields.items()), len(fields), ")"
    return None


def _has_pydantic_repr(kind: type) -> bool:
    methods = (getattr(kind, name, None) for name in ("__repr__", "__repr_str__"))
    return all(str(getattr(each, "__module__", "")).startswith("pydantic.") for each in methods)


def _model_items(model: Any, marks_unset: bool) -> _Items:
    fields = getattr(model, "__pydantic_fields__", ()) if marks_unset else ()
    for name, item in model.__repr_args__():
        mark = "<unset> " if name in fields and name not in model.model_fields_set else ""
        yield f"{name}={mark}" if name else "", item


def _fields(value: Any) -> dict[str, object]:
    """The fields of a record whose `repr` nobody wrote by hand."""
    method: Any = type(value).__repr__
    if method is object.__repr__:
        state = object.__getstate__(value)
        parts = state if isinstance(state, tuple) else (state,)  # A class with slots gives two.
        return {name: item for part in parts for name, item in (part or {}).items()}
    if isinstance(value, tuple) and getattr(method, "__module__", "") == "collections":
        return dict(zip(type(value)._fields, value, strict=True))  # type: ignore[attr-defined]
    if "__create_fn__" in getattr(getattr(method, "__wrapped__", None), "__qualname__", ""):
        fields = sys.modules["dataclasses"].fields(value)
    elif isinstance(method, FunctionType) and method.__code__.co_filename.startswith("<attrs"):
        fields = value.__attrs_attrs__
    else:
        return {}
    # A field can ask to be left out, or in attrs to be disguised: it may be a secret.
    return {field.name: getattr(value, field.name) for field in fields if field.repr is True}


def _set_order(item: object) -> tuple[float, str]:
    if isinstance(item, int | float) and item == item:
        return item, ""
    return float("inf"), show(item)


def _repr(value: object) -> str:
    # The reprs of these two hold an address, which differs from run to run.
    if isinstance(value, FunctionType):
        return value.__name__
    if type(value).__repr__ is object.__repr__:
        return f"<{type(value).__name__}>"
    if type(value) is int and value.bit_length() > 2000:
        return hex(value)  # Python may refuse to write this many decimal digits.
    return repr(value)
