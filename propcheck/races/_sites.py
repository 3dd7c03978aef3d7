"""The places in a function's bytecode where it may touch what another thread can see."""

from __future__ import annotations

import dis
import re
from dataclasses import dataclass, field
from enum import Enum
from functools import lru_cache
from types import CodeType
from typing import NamedTuple
from zlib import crc32


class Kind(Enum):
    """What is about to happen. Tokens rest on these values, so they never change."""

    READ = "reads"  # an attribute
    LOOKUP = "looks up"  # a method, a global or a closure's variable, which is seldom rebound
    WRITE = "sets"  # any of those
    USE = "looks into"  # a container
    CHANGE = "changes"  # a container
    CALL = "calls"
    LOCK = "enters"  # a lock or a queue
    WAIT = "waits in"
    DELAY = "delays"  # a task's start or its sleep, or a thread's start
    RESUME = "resumes"  # what was delayed
    # The jumps that close a loop. No switch is chosen at these.
    FOR = "for"
    WHILE = "while"
    SPIN = "spin"  # a `while` loop that assigns nothing

    __hash__ = object.__hash__  # several times as fast as `Enum`'s


@dataclass(slots=True, eq=False)
class Site:
    kind: Kind
    name: str
    function: str = ""
    file: str = ""
    line: int = 0
    target: str = ""  # for a call, the name of what it is called on or with
    key: int = field(init=False)

    def __post_init__(self) -> None:
        # With no line or offset in it, a key survives edits nearby and other versions of Python.
        self.key = crc32(f"{self.function} {self.kind.value} {self.name}".encode())


class _Value(NamedTuple):
    """What can be told about a value on the interpreter's stack."""

    name: str = ""
    owner: str = ""  # the name of what it is an attribute of
    is_plain: bool = False  # a constant, a number or a range, which no thread can change
    is_result: bool = False  # of a call, and then `name` is that of the call's target


_PLAIN, _UNKNOWN = _Value(is_plain=True), _Value()
_CHANGING = re.compile(
    "(append|extend|pop)(left|item)?|insert|remove|clear|add|discard|update|setdefault|sort|reverse"
    "|rotate|move_to_end|heap(push|pop|replace|pushpop)|insort|next|(put|get)_nowait|put|write"
)
_HARMLESS = {"range", "isinstance", "super", "id", "abs", "type", "__exit__", "__aexit__"}
_TESTS = re.compile(r"(POP_)?JUMP_\w*IF_(TRUE|FALSE)\w*|TO_BOOL|UNARY_NOT")
_READS_WHOLE = re.compile(
    r"UNPACK_\w+|FORMAT_(VALUE|SIMPLE)|CONVERT_VALUE|LIST_EXTEND|(SET|DICT)_UPDATE|DICT_MERGE"
)
_INLINED = re.compile(r"\.<locals>\.<(list|set|dict)comp>")  # functions only up to Python 3.11
# For each instruction that takes an item: its kind, and how far down the stack its container is.
_ITEMS = {
    "BINARY_SUBSCR": (Kind.USE, 2),
    "BINARY_SLICE": (Kind.USE, 3),
    "CONTAINS_OP": (Kind.USE, 1),
    "FOR_ITER": (Kind.USE, 1),
    "STORE_SUBSCR": (Kind.CHANGE, 2),
    "DELETE_SUBSCR": (Kind.CHANGE, 2),
    "STORE_SLICE": (Kind.CHANGE, 3),
}


def function_name(code: CodeType) -> str:
    return _INLINED.sub("", code.co_qualname)


def sites_in(code: CodeType) -> dict[int, Site]:
    """The sites by the offset of their instruction."""
    return _sites_in(code, code.co_filename, function_name(code))


@lru_cache(maxsize=4096)
def _sites_in(code: CodeType, file: str, function: str) -> dict[int, Site]:
    instructions = list(dis.get_instructions(code))
    stack, sites = _Stack(), {}
    start, line = None, code.co_firstlineno
    for at, instruction in enumerate(instructions):
        # A tracer hears of an instruction at its first prefix.
        start = instruction.offset if start is None else start
        stack.arrive(instruction.offset)
        if instruction.opname == "EXTENDED_ARG":
            continue
        line = _line(instruction) or line
        access = stack.run(instruction)
        if loop := _loop_closed_by(instructions, at):
            access = loop, "", ""
        # pytest's rewritten assertions use names that start with "@".
        if access and not access[1].startswith("@"):
            sites[start] = Site(access[0], access[1], function, file, line, access[2])
        start = None
    return sites


def _line(instruction: dis.Instruction) -> int | None:
    return instruction.positions and instruction.positions.lineno


def _loop_closed_by(instructions: list[dis.Instruction], at: int) -> Kind | None:
    jump = instructions[at]
    if "BACKWARD" not in jump.opname or "NO_INTERRUPT" in jump.opname:
        return None
    body = [it for it in instructions[:at] if it.offset >= jump.argval] or [jump]
    names = [it.opname for it in body if it.opname != "EXTENDED_ARG"] or [""]
    if names[0] in ("FOR_ITER", "GET_ANEXT"):
        return Kind.FOR
    return Kind.WHILE if any(name.startswith("STORE_") for name in names) else Kind.SPIN


class _Stack:
    """Follows names through the stack, in one pass from the top of a function to its end."""

    def __init__(self) -> None:
        self._depth = 0
        self._values: dict[int, _Value] = {}
        self._depth_at: dict[int, int] = {}  # where a jump has been seen to lead
        self._is_plain: dict[str, bool] = {}  # of each local, by all that it was given so far

    def arrive(self, offset: int) -> None:
        self._depth = self._depth_at.get(offset, self._depth)

    def _peek(self, down: int) -> _Value:
        return self._values.get(self._depth - down, _UNKNOWN)

    def run(self, instruction: dis.Instruction) -> tuple[Kind, str, str] | None:
        """The kind, name and target of the instruction's access, if it makes one."""
        op, opcode, arg = instruction.opname, instruction.opcode, instruction.arg
        before = self._depth
        after = before + dis.stack_effect(opcode, arg, jump=False)
        if opcode in dis.hasjrel:
            jumped = before + dis.stack_effect(opcode, arg, jump=True)
            self._depth_at.setdefault(instruction.argval, jumped)
        if op == "BINARY_OP" and instruction.argrepr == "[]":
            op = "BINARY_SUBSCR"
        access, results = self._effect(op, instruction, after - before)
        self._depth = after
        self._values.update(enumerate(results, after - len(results)))
        return access

    def _effect(
        self, op: str, instruction: dis.Instruction, growth: int
    ) -> tuple[tuple[Kind, str, str] | None, list[_Value]]:
        """The access, and the values that the instruction leaves on top."""
        top, name = self._peek(1), instruction.argval
        if "_FAST" in op:
            return None, self._locals(op, name)
        if op in ("LOAD_CONST", "LOAD_SMALL_INT"):
            return None, [_PLAIN]
        if op in ("LOAD_GLOBAL", "LOAD_DEREF", "LOAD_NAME"):
            return (Kind.LOOKUP, name, ""), [_Value(name)] * growth
        if op in ("LOAD_ATTR", "LOAD_METHOD"):
            kind = Kind.LOOKUP if growth else Kind.READ
            return (kind, name, ""), [_Value(name, top.name)] * (growth + 1)
        if op == "LOAD_SUPER_ATTR":
            return None, [_Value(name, "self")] * (growth + 3)
        if re.fullmatch("(STORE|DELETE)_(ATTR|GLOBAL|DEREF|NAME)", op):
            return (Kind.WRITE, name, ""), []
        if op in _ITEMS:
            kind, down = _ITEMS[op]
            container = self._peek(down)
            item = _UNKNOWN if op == "CONTAINS_OP" else container._replace(is_result=False)
            access = None if container.is_plain else (kind, container.name, "")
            return access, [item] * (kind is Kind.USE)
        if op in ("CALL", "CALL_KW", "CALL_FUNCTION_EX"):
            return self._call(self._depth + growth - 1, has_arguments=bool(instruction.arg))
        if op in ("BINARY_OP", "COMPARE_OP"):
            left = self._peek(2)
            if left.is_plain or top.is_plain:
                return None, [_PLAIN]
            is_in_place = op == "BINARY_OP" and instruction.argrepr.endswith("=")
            access = _whole(left, Kind.CHANGE if is_in_place else Kind.USE) or _whole(top)
            return access, [_PLAIN if op == "COMPARE_OP" else _UNKNOWN]
        if _TESTS.fullmatch(op):
            return _whole(top), [_PLAIN] * (growth == 0)
        if _READS_WHOLE.fullmatch(op):
            return _whole(top), [_UNKNOWN] * (growth + 1)
        return None, self._shuffled(op, instruction.arg or 0, growth)

    def _locals(self, op: str, names: str | tuple[str, str]) -> list[_Value]:
        loaded, stores = [], op.count("STORE")
        for at, name in enumerate((names,) if isinstance(names, str) else names):
            if at < stores:
                self._is_plain[name] = self._peek(at + 1).is_plain and self._is_plain.get(
                    name, True
                )
            elif "LOAD" in op:
                loaded.append(_Value(name, is_plain=self._is_plain.get(name, False)))
        return loaded

    def _call(
        self, bottom: int, *, has_arguments: bool
    ) -> tuple[tuple[Kind, str, str] | None, list[_Value]]:
        # The function is in one of two slots, and the arguments come after them.
        first, second, argument = (self._values.get(bottom + up, _UNKNOWN) for up in range(3))
        callee = first if first.name else second
        if callee.name in _HARMLESS:
            return None, [_UNKNOWN if callee.name in ("super", "type") else _PLAIN]
        target = callee.owner or (argument.name if has_arguments and not argument.is_plain else "")
        kind = Kind.CHANGE if _CHANGING.fullmatch(callee.name) else Kind.CALL
        access = (kind, target, "") if kind is Kind.CHANGE else (kind, callee.name, target)
        return access, [_Value(target, is_result=True)]

    def _shuffled(self, op: str, arg: int, growth: int) -> list[_Value]:
        if op == "COPY":
            return [self._peek(arg)]
        if op == "SWAP":
            values = [self._peek(down) for down in range(arg, 0, -1)]
            return [values[-1], *values[1:-1], values[0]]
        if op in ("BEFORE_WITH", "BEFORE_ASYNC_WITH", "LOAD_SPECIAL"):
            return [_Value("__exit__"), _UNKNOWN]
        if op == "IS_OP":
            return [_PLAIN]
        return [_UNKNOWN] * (1 if op.startswith("BUILD_") else growth)


def _whole(value: _Value, kind: Kind = Kind.USE) -> tuple[Kind, str, str] | None:
    """The access that an operator makes, if its operand may be a shared container."""
    is_shared = value.name and not value.is_plain and not value.is_result
    return (kind, value.name, "") if is_shared else None
