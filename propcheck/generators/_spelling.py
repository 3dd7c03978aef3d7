"""A generator's `repr`: the code that made it, as nearly as can be told."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from typing import Any

from propcheck.generators._base import Generator
from propcheck.reporting._values import show


def _argument(value: object, depth: int) -> str:
    if isinstance(value, Generator):
        return spell(value, depth + 1)
    if type(value) is tuple and len(value) == 2 and isinstance(value[1], Generator):
        return f"({show(value[0])}, {spell(value[1], depth + 1)})"
    if inspect.isfunction(value) and value.__name__ == "<lambda>":
        parameters = ", ".join(inspect.signature(value).parameters)
        return f"lambda {parameters}: ..." if parameters else "lambda: ..."
    if inspect.isclass(value) or inspect.isroutine(value):
        return str(value.__qualname__.rpartition("<locals>.")[2])
    return show(value)


def _call(method: Any, args: tuple[Any, ...], options: Mapping[str, Any], depth: int) -> str:
    parameters = inspect.signature(method).parameters
    defaults = [p.default for name, p in parameters.items() if name != "self"]
    while args and len(args) <= len(defaults) and args[-1] is defaults[len(args) - 1]:
        args = args[:-1]
    words = [_argument(value, depth) for value in args]
    for name, value in options.items():
        if name not in parameters or value is not parameters[name].default:
            words.append(f"{name}={_argument(value, depth)}")
    return ", ".join(words)


def spell(generator: Generator[Any], depth: int = 0) -> str:
    if depth > 20:
        return "..."
    calls = []
    while True:
        receiver, name, args, options = generator._code
        if name == "|":
            text = " | ".join(_argument(option, depth) for option in args)
            return f"({text}){''.join(reversed(calls))}" if calls else text
        if not name:
            return f"{receiver}{''.join(reversed(calls))}"
        front = type(generator).__mro__[1]
        calls.append(f".{name}({_call(getattr(front, name), args, options or {}, depth)})")
        if isinstance(receiver, str):
            return receiver + "".join(reversed(calls))
        generator = receiver
