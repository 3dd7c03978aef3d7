"""A generator's `repr`: the code that made it, as nearly as can be told."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from types import ModuleType
from typing import Any

from propcheck.generators._base import Generator
from propcheck.reporting._show import show

_DEEPEST = 20


def _argument(value: object, depth: int) -> str:
    if isinstance(value, Generator):
        return spell(value, depth + 1)
    if type(value) is tuple and len(value) == 2 and isinstance(value[1], Generator):
        return f"({show(value[0])}, {spell(value[1], depth + 1)})"
    if type(value) is dict and any(isinstance(each, Generator) for each in value.values()):
        return "{" + ", ".join(f"{show(k)}: {_argument(v, depth)}" for k, v in value.items()) + "}"
    if inspect.isfunction(value) and value.__name__ == "<lambda>":
        parameters = ", ".join(inspect.signature(value).parameters)
        return f"lambda {parameters}: ..." if parameters else "lambda: ..."
    if inspect.isclass(value) or inspect.isroutine(value):
        return str(value.__qualname__.rpartition("<locals>.")[2])
    return show(value)


def _arguments(method: Any, args: tuple[Any, ...], options: Mapping[str, Any], depth: int) -> str:
    parameters = inspect.signature(method).parameters
    defaults = [parameter.default for parameter in parameters.values()]
    while args and len(args) <= len(defaults) and args[-1] is defaults[len(args) - 1]:
        args = args[:-1]
    words = [_argument(value, depth) for value in args]
    for name, value in options.items():
        if name not in parameters or value is not parameters[name].default:
            words.append(f"{name}={_argument(value, depth)}")
    return ", ".join(words)


def _options(generator: Generator[Any]) -> Mapping[str, Any]:
    return {} if generator._quick else generator._options


def spell(generator: Generator[Any], depth: int = 0) -> str:
    if depth > _DEEPEST:
        return "..."
    calls = ""
    while generator._method != "|":
        receiver, name = generator._receiver, generator._method
        if name == "__call__":  # a `compose` function with arguments
            arguments = _arguments(lambda: None, generator._args, _options(generator), depth)
            return f"{_argument(receiver, depth)}({arguments}){calls}"
        arguments = _arguments(getattr(receiver, name), generator._args, _options(generator), depth)
        calls = f".{name}({arguments}){calls}"
        if isinstance(receiver, ModuleType):
            return calls.removeprefix(".")
        if isinstance(receiver, type):
            return receiver.__name__ + calls
        generator = receiver
    operands = " | ".join(_argument(operand, depth) for operand in generator._args)
    return f"({operands}){calls}" if calls else operands
