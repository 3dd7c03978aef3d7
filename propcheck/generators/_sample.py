"""What a generator really makes: a few of its values, or a histogram of many."""

from __future__ import annotations

import datetime as dt
import os
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sized
from decimal import Decimal
from fractions import Fraction
from itertools import count, groupby, islice
from random import Random
from typing import Any, NoReturn, TypeVar

from propcheck._validate import need_count, need_integer
from propcheck.engine._random import BLOCK, RandomSource
from propcheck.engine._source import Draw, GaveUp, GenerationError, Location, Skip, Source
from propcheck.generators._base import Bind, Generator
from propcheck.generators._same import table_kind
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
from propcheck.reporting._traceback import error_blocks, place

T = TypeVar("T")
_MOST_VALUES = 10_000_000


def seed_from(call: str, seed: int | Random | None) -> int:
    if seed is None:
        return int.from_bytes(os.urandom(4))
    return seed.getrandbits(32) if isinstance(seed, Random) else need_integer(call, "seed", seed)


def is_hopeless(failures: int, seconds: float) -> bool:
    """Whether a filter that has never held has been given enough cases, or enough time."""
    return failures >= 100 or (failures >= 3 and seconds >= 1)


def impossible(location: Location) -> GenerationError:
    where = place(location.file, location.line)
    if location.is_collection:
        return GenerationError(
            f"The {location.what} made at {where} could not find enough distinct items.\n"
            "Hint: lower min_size, or draw the items from a generator that has more values."
        )
    return GenerationError(
        f"The {location.what} made at {where} rejected every value that it was offered.\n"
        "Hint: build valid values directly, with bounds or .map(), and filter out only a few."
    )


def bound(bind: Bind[T], source: Source) -> Draw[T]:
    """`bind(source)`, except that an error in binding is raised by each draw, like any other."""
    try:
        return bind(source)
    except RecursionError:
        failure: Exception = RecursionError(
            "The generator is nested more deeply than Python's stack allows.\n"
            "Hint: replace a long chain or deep nest of generators by one call, or by compose."
        )
    except Exception as error:
        failure = error

    def fail() -> NoReturn:
        raise failure

    return fail


def values(bind: Bind[T], source: RandomSource, seed: int) -> Iterator[T]:
    """Endless values as a long check sees them, past the simple cases that it opens with."""
    draw = bound(bind, source)
    failures, seconds, skips = Counter[Location](), 0.0, 0
    for case in count(BLOCK):
        if case % BLOCK == 0:
            source.reseed(seed, case // BLOCK)
        source.begin(case)
        try:
            value = draw()
        except GaveUp as failure:
            failures[failure.location] += 1
            seconds += failure.seconds
            if is_hopeless(failures[failure.location], seconds):
                raise impossible(failure.location) from None
        except Skip as skip:
            skip.is_handled = True
            if (skips := skips + 1) > 10_000:
                raise GenerationError(
                    "assume() in a generator, or Gen.nothing(), skipped 10,000 values in a row.\n"
                    "Hint: build valid values directly."
                ) from None
        else:
            failures.clear()
            seconds = skips = 0
            yield value


def need_few(call: str, n: object) -> int:
    if (wanted := need_count(call, "n", n)) > _MOST_VALUES:
        raise ValueError(
            f"{call} got n={show(n)}, and the limit is {_MOST_VALUES:,}.\n"
            "Hint: it keeps every value. To go through more, use check(tries=...)."
        )
    return wanted


def sample(bind: Bind[T], n: int, size: int, seed: int) -> list[T]:
    return list(islice(values(bind, RandomSource(size), seed), n))


_BARS = 12
_SHOWN = 6
_WIDTH, _FRAME_WIDTH = 80, 300  # characters of one example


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
