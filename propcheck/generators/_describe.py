"""What a generator says of itself: the code that made it, a few values, or a histogram of many."""

from __future__ import annotations

import datetime as dt
import inspect
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sized
from decimal import Decimal
from fractions import Fraction
from itertools import groupby, islice
from types import ModuleType
from typing import Any

from propcheck.engine._random import RandomSource
from propcheck.generators._base import Generator
from propcheck.generators._same import table_kind
from propcheck.generators._sample import values
from propcheck.reporting._document import (
    Bars,
    Block,
    Document,
    Lines,
    Listing,
    Text,
    counted,
    share,
)
from propcheck.reporting._reportable import Reportable
from propcheck.reporting._show import show
from propcheck.reporting._traceback import error_blocks

_DEEPEST = 20  # levels of generators that a `repr` shows
_BARS = 12
_SHOWN = 6
_WIDTH, _FRAME_WIDTH = 80, 300  # characters of one example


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
    """The code that made a generator, as nearly as can be told."""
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


class Description(Reportable):
    """What `describe()` gives: a report for `print`, `rich.print` or a notebook cell."""

    def __init__(self, document: Document) -> None:
        self._contents = document

    def _document(self) -> Document:
        return self._contents

    def __repr__(self) -> str:
        return str(self)


def preview(generator: Generator[Any]) -> Description:
    """The same few values each time, so that running a cell again does not change a notebook."""
    try:
        blocks = [_examples(values(generator._bind, RandomSource(100), seed=0))]
    except Exception as error:
        blocks = error_blocks(error)
    return Description(Document(Text("Generator"), repr(generator), blocks))


def describe(generator: Generator[Any], n: int, size: int, seed: int) -> Description:
    source = RandomSource(size)
    drawn = list(islice(values(generator._bind, source, seed), n))
    # Values need not be hashable, or even equal to themselves, so their text tells them apart.
    texts = [show(value, 100_000) for value in drawn]
    distinct = len(set(texts))
    facts = [f"{counted(n, 'value')} at size {size}, {distinct:,} distinct ({share(distinct, n)})."]
    if offered := source.rejections + source.acceptances:
        thrown = f"{source.rejections:,} of {offered:,} draws ({share(source.rejections, offered)})"
        facts.append(f"Filters threw away {thrown}.")
    bars = _histogram(drawn) if distinct > _BARS else []
    if len(bars) > 1:
        blocks: list[Block] = [Bars(bars, n), _examples(drawn)]
    elif distinct > max(_BARS, n - n // 50 - 1):  # all but a few differ
        blocks = [_examples(drawn)]
    else:
        # There are few values, or nothing to measure, as with tuples that all have one length.
        examples = dict(zip(texts, drawn, strict=True))
        commonest = Counter(texts).most_common(_BARS)
        blocks = [Bars([(show(examples[text], 40), count) for text, count in commonest], n)]
        if distinct > _BARS:
            facts.append("The commonest are:")
    blocks = [Lines(facts), *blocks, Lines([Text(f"Seed {seed}.", "muted")])]
    return Description(Document(Text("Generator"), repr(generator), blocks))


def _examples(drawn: Iterable[object]) -> Block:
    texts = dict.fromkeys(
        show(value, _FRAME_WIDTH if table_kind(type(value)) == "DataFrame" else _WIDTH)
        for value in islice(drawn, 5 * _SHOWN)
    )
    return Listing([Text("For example:", "muted"), *(f"  {t}" for t in islice(texts, _SHOWN))])


def _histogram(drawn: list[Any]) -> list[tuple[str, int]]:
    """Bars for ranges of whatever can be measured, and then one for each other kind of value."""
    measures = defaultdict(list)
    others = Counter[str]()
    for value in drawn:
        match value:
            case bool() | None:
                others[show(value)] += 1
            case float() | Decimal() if not Decimal(value).is_finite():
                others[show(value)] += 1
            case int() | float() | Decimal() | Fraction():
                measures[""].append(Fraction(value))
            case _ if table_kind(type(value)) == "ndarray":
                measures["size "].append(Fraction(value.size))
            case Sized():
                measures["length "].append(Fraction(len(value)))
            case dt.date():
                measures["year "].append(Fraction(value.year))
            case _:
                others[type(value).__name__] += 1
    return [
        (name + " to ".join(dict.fromkeys(map(_short, (group[0], group[-1])))), len(group))
        for name, numbers in sorted(measures.items())
        for group in _groups(sorted(numbers), origin=2000 if name == "year " else 0)
    ] + others.most_common(_BARS)


def _groups(numbers: list[Fraction], origin: int) -> list[list[Fraction]]:
    """Split sorted numbers into equal ranges, or by magnitude if one range would hold too many."""

    def split(key: Callable[[Fraction], object]) -> list[list[Fraction]]:
        return [list(group) for _, group in groupby(numbers, key)]

    def magnitude(number: Fraction) -> tuple[bool, bool, int]:
        return number < origin, number > origin, int(number - origin).bit_length()

    low, width = numbers[0], numbers[-1] - numbers[0]
    is_whole = all(number.denominator == 1 for number in numbers)
    step = width // _BARS + 1 if is_whole else width / _BARS or 1
    equal = split(lambda number: min((number - low) // step, _BARS - 1))
    if max(map(len, equal)) <= len(numbers) / 3:
        return equal
    scaled = split(magnitude)
    if len(scaled) > 2 * _BARS:
        scaled = split(lambda x: (magnitude(x)[:2], min(magnitude(x)[2], 64).bit_length()))
    return min(equal, scaled, key=lambda groups: max(map(len, groups)))


def _short(number: Fraction) -> str:
    if number.denominator == 1 and abs(number) < 10**9:
        return str(number)
    if abs(number) > sys.float_info.max:
        return f"{Decimal(int(number)):.4g}"
    return f"{float(number):.4g}"
