"""Steps through a spec, as its users see them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

from propcheck.reporting._document import (
    Block,
    Document,
    Listing,
    Phrase,
    Table,
    Text,
    Values,
    counted,
)
from propcheck.reporting._reportable import Reportable
from propcheck.reporting._show import show
from propcheck.reporting._traceback import error_blocks
from propcheck.spec._fields import fields_of

S = TypeVar("S")

CONFORM = "conform"
_SHOWN_AT_EACH_END = 50


class Step(NamedTuple, Generic[S]):
    """One transition: an action's name and argument, and the spec's states on each side of it.

    `arg` is `None` for an action without `over`.
    """

    action: str
    arg: Any
    before: S
    after: S


class Trace(Reportable, tuple[Step[S], ...]):
    """A tuple of steps from an initial state, which prints as a table."""

    _initial: S
    _owed: Sequence[Mapping[str, int]]
    _has_fault: bool
    _attempt: tuple[str, str] | None  # a last call that led to no state, and why

    def _document(self) -> Document:
        return Document(Text("Trace"), counted(len(self), "step"), self._blocks())

    def _blocks(self) -> list[Block]:
        start = Values([("initial state", self._initial)])
        columns = ["Step", "Action", "Changed", "Owed"][: 4 if any(self._owed) else 3]
        indices = range(len(self))
        if (hidden := len(self) - 2 * _SHOWN_AT_EACH_END) > 1:
            gap: list[Phrase | int] = ["", Text(f"... {hidden:,} more", "muted"), "", ""]
            first, last = indices[:_SHOWN_AT_EACH_END], indices[-_SHOWN_AT_EACH_END:]
            rows = [*map(self._row, first), gap, *map(self._row, last)]
        else:
            rows = [*map(self._row, indices)]
        if self._attempt:
            call, why = self._attempt
            rows.append([len(self) + 1, Text(call, "code"), Text(why, "bad"), ""])
        return [start, Table(columns, [row[: len(columns)] for row in rows])] if rows else [start]

    def _row(self, index: int) -> list[Phrase | int]:
        step = self[index]
        owed = ", ".join(f"{id} within {left}" for id, left in self._owed[index].items())
        call = Text(call_text(step.action, step.arg), "code")
        return [index + 1, call, _changes(step.before, step.after), owed]

    def _to_list(self) -> list[dict[str, object]]:
        return [
            {
                "action": step.action,
                "arg": None if step.arg is None else show(step.arg),
                "before": show(step.before),
                "after": show(step.after),
                "owed": dict(owed),
            }
            for step, owed in zip(self, self._owed, strict=True)
        ]


@dataclass(frozen=True)
class Violation(Generic[S]):
    """A requirement that does not hold, and the steps that show it.

    When a function raised, `error` is the exception, and `requirement` names its owner: a
    requirement, an action, `"terminal"`, `"boundary"` or `"symmetry"`. An implementation that
    departs from the spec violates `"conform"`.
    """

    requirement: str
    trace: Trace[S]
    error: BaseException | None = None
    _compared: Sequence[Phrase] = field(default=(), compare=False, repr=False)

    def _headline(self) -> tuple[Text, str]:
        where = f"after {counted(len(self.trace), 'step')}" if self.trace else "at the start"
        if self.requirement == CONFORM:
            return Text("Violated", "bad"), f"the implementation departs from the spec {where}"
        if self.error is None:
            return Text("Violated", "bad"), f'"{self.requirement}" {where}'
        return Text("Erroneous", "bad"), f'an error in "{self.requirement}" {where}'

    def _blocks(self) -> list[Block]:
        why = error_blocks(self.error, self._compared) if self.error else [Listing(self._compared)]
        return [*self.trace._blocks(), *why]

    def _to_dict(self) -> dict[str, object]:
        error = None if self.error is None else show(self.error, 1000)
        return {"requirement": self.requirement, "trace": self.trace._to_list(), "error": error}


def call_text(action: str, arg: object) -> str:
    return action if arg is None else f"{action}({show(arg, 60)})"


def _changes(before: object, after: object) -> str | Text:
    old, new = fields_of(before), fields_of(after)
    if not new or old.keys() != new.keys() or type(before) is not type(after):
        changes = [show(after)] if after != before else []
    else:
        changes = [f"{name}={show(new[name])}" for name in new if new[name] != old[name]]
    return ", ".join(changes) or Text("nothing", "muted")
