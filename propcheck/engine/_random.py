"""The random source: single choices, and then collections, redrawing and recursion.

A draw costs little more than the Python calls in it, so the common path of each is one closure
that looks up a table. What is rare is in `_bias.py`, `_text_bias.py` and `_overrides.py`.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import lru_cache
from itertools import accumulate, repeat
from math import floor, inf
from random import Random
from time import perf_counter
from typing import Any, TypeVar

from propcheck.engine import _bias as bias
from propcheck.engine._bias import (
    EARLIER,
    EARLY_CASES,
    EVERYDAY,
    FRACTIONS,
    GROUP,
    NARROW,
    SCALES,
    SLOT_BITS,
    SPREAD,
    Bias,
    any_of,
)
from propcheck.engine._domains import Alphabet, Bound, Choice, Floats
from propcheck.engine._overrides import Constant, Constants, Override, Proposal, Repeater
from propcheck.engine._source import (
    Draw,
    GaveUp,
    GenerationError,
    Location,
    Seen,
    Share,
    Source,
    Uniform,
)
from propcheck.engine._text_bias import BYTES, text_bias

T = TypeVar("T")

# Seeding costs more than a small case, so it is done once for each block of this many.
BLOCK = 256

_FEW_ITEMS = 1000  # among more than these, the ends and earlier positions are favoured
_EXTRAS = 0.25  # the share of values that are given ones, where there are any
_FIRST_CHOICES = 8  # the opening tries each given value in turn, but not in every item of a list
_UNPROPOSED, _UNPROPOSED_IF_REPEATING = 0.4, 0.75

# The ways to choose a length, each up to its number. The rest are round numbers.
_SHORT, _ON_A_LOG_SCALE, _FULL = 0.42, 0.9, 0.93
_SHORT_LENGTHS = (0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6, 7, 8)
_PER_SHORT_LENGTH = len(_SHORT_LENGTHS) / _SHORT
_VAST, _VAST_ROOM = 100_000, 10_000  # a vast maximum stands for "no limit", and would fill memory
_CHARS_PER_ITEM = 8  # a string inside a collection may be longer than a list there, as it is cheap


@lru_cache(maxsize=256)
def _notable_values(*domain: Hashable) -> dict[int, Any]:
    """The notable values of a domain by slot, as far as any source has needed them."""
    return {}


class RandomChoices(Source):
    """Appends each choice to a flat list, and records nothing else.

    Only `random()` and `getrandbits()` are used, since Python may change its other methods.
    """

    def __init__(self, size: int, constants: Sequence[Constant] = ()) -> None:
        super().__init__(size)
        self._generator = Random(0)
        self.random, self.bits = self._generator.random, self._generator.getrandbits
        self._constants = Constants(constants) if constants else None
        self._proposal = Proposal()
        self._budget = 2 * min(max(size, 100), _VAST_ROOM)  # the items that one level's lists share
        self._outer_length = 1  # the product of the lengths of the collections being drawn
        self._arguments: list[Choice] = []  # for late draws, the choices that came before them
        self._start = 0  # where the block starts among the biases
        self._steady_until = 0  # the next case that needs a new bias or override
        self._case = EARLY_CASES
        self._wants_words = False
        self._use(bias.MIXED)

    def reseed(self, seed: int, block: int) -> None:
        self._generator.seed((2 * abs(seed) + (seed < 0)) << 64 | block)
        self._bound.clear()
        self._start, self._steady_until, self._outer_length = self.bits(16), 0, 1

    def begin(self, case: int) -> None:
        """Start a case. It depends on the seed, and on the earlier cases of its block."""
        self._case = case
        self.choices.clear()
        if self.shared:
            self.shared.clear()
        if case >= self._steady_until:
            self._prepare(case)

    def follow(self, arguments: Source, seed: int, case: int) -> None:
        """Start on what a case draws after its `arguments`, whichever cases have run before."""
        self.reseed(~seed, case)  # the complement keeps this stream apart from theirs
        self.choices.clear()
        self.shared, self._arguments = arguments.shared, arguments.choices
        if not isinstance(arguments, RandomChoices):
            self._case = case
            self._prepare(case)
            return
        self._case, self._wants_words = arguments._case, arguments._wants_words
        self._use(arguments._bias)
        self._override = arguments._override
        if self._override:
            self._override.random = self.random

    def _prepare(self, case: int) -> None:
        group = bias.group_of(case)
        self._wants_words = group == bias.WORDS_GROUP
        self._use(bias.bias_of(case, self._start))
        if self._constants and group == bias.CONSTANTS_GROUP:
            self._constants.start(bias.turn_of(case), self.random)
            self._override = self._constants
        if case >= EARLY_CASES and not self._override:
            self._steady_until = case - case % GROUP + GROUP

    def _use(self, new: Bias) -> None:
        self._bias = new
        plain, self._slots, repeats, _, _, self._longest = new
        # Scaled by this, a roll below 1 means a plain choice, and is still evenly spread.
        self._oddness = 1 / plain
        self._override: Override | None = Repeater(self.random, new) if repeats else None

    def _earlier(self) -> Choice:
        choices = self._arguments if self._arguments and self.bits(1) else self.choices
        choices = choices or self._arguments
        return choices[floor(self.random() * len(choices))] if choices else None

    def one_integer(self, low: Bound, high: Bound, origin: int = 0) -> int:
        value: int
        if (roll := self.random() * self._oddness) >= 1.0:
            value = self._odd_integer(low, high, origin, self._slots[self.bits(SLOT_BITS)])
        elif low >= -NARROW and high <= NARROW:
            value = low + floor(roll * (high - low + 1))
        else:
            value = bias.spread(low, high, origin, self.random, self.bits)
        if self._override:
            value = self._override.integer(low, high, value)
        self.choices.append(value)
        return value

    def integer(self, low: Bound, high: Bound, origin: int = 0) -> Draw[int]:
        """`one_integer`, with what can be worked out once worked out once."""
        # 0 stands for a range too wide to scale a float to.
        count = high - low + 1.0 if low >= -NARROW and high <= NARROW else 0.0
        is_unbounded = low == -inf and high == inf and not origin
        random, bits, choices = self.random, self.bits, self.choices
        known = _notable_values(low, high, origin)

        def draw() -> int:
            value: int
            if (roll := random() * self._oddness) >= 1.0:
                if (slot := self._slots[bits(SLOT_BITS)]) in known:
                    value = known[slot]
                else:
                    value = self._odd_integer(low, high, origin, slot)
                    if slot >= 0:
                        known[slot] = value
            elif count:
                value = low + floor(roll * count)
            elif is_unbounded:
                width, offset = SCALES[floor(roll * 256.0)]
                value = offset + bits(width)
            else:
                value = bias.spread(low, high, origin, random, bits)
            if self._override:
                value = self._override.integer(low, high, value)
            choices.append(value)
            return value

        return draw

    def _odd_integer(self, low: Bound, high: Bound, origin: int, slot: int) -> int:
        if slot >= 0:
            return bias.notable(low, high, origin, slot)
        if slot != SPREAD and type(value := self._earlier()) is int:
            value = value if slot == EARLIER else bias.near(value, self.random)
            if low <= value <= high:
                return value
        return bias.spread(low, high, origin, self.random, self.bits)

    def favour(self, draw: Draw[T], propose: Callable[[Uniform], Iterable[int]]) -> Draw[T]:
        random, proposal = self.random, self._proposal

        def favoured() -> T:
            override, oddness = self._override, self._oddness
            share = _UNPROPOSED_IF_REPEATING if override else _UNPROPOSED
            if random() < share or self._bias is bias.SIMPLEST or override is proposal:
                return draw()
            proposal.values = iter(propose(random))
            # The fresh choices will be replaced, so let them be of the cheapest kind.
            self._override, self._oddness = proposal, 1.0
            try:
                return draw()
            finally:
                self._override, self._oddness = override, oddness

        return favoured

    def even(self, count: int) -> Draw[int]:
        def draw() -> int:
            value = bias.below(count, self.bits)
            self.choices.append(value)
            return value

        return draw

    def pick(self, count: int) -> Draw[int]:
        return self.item(range(count)) if count <= _FEW_ITEMS else self.integer(0, count - 1)

    def item(self, items: Sequence[T]) -> Draw[T]:
        if len(items) > _FEW_ITEMS:
            return super().item(items)
        random, choices, count = self.random, self.choices, float(len(items))

        def draw() -> T:
            position = floor(random() * count)
            if self._override:
                position = self._override.option(count, position)
            choices.append(position)
            return items[position]

        return draw

    def branch(self, weights: tuple[float, ...]) -> Draw[int]:
        sums = list(map(float, accumulate(weights)))
        random, choices, total = self.random, self.choices, sums[-1]
        decision = id(weights), weights  # it holds the tuple, so that no other can take its id

        def draw() -> int:
            option = bisect_right(sums, random() * total)
            if self._override:
                option = self._override.option(decision, option)
            choices.append(option)
            return option

        return draw

    def extra(self, count: int) -> Draw[int]:
        last_in_turn = min(count, EARLY_CASES - 1)

        def draw() -> int:
            roll = self.random() / _EXTRAS
            if self._case <= last_in_turn and len(self.choices) < _FIRST_CHOICES:
                option = self._case
            else:
                option = 1 + floor(roll * count) if roll < 1 else 0
            self.choices.append(option)
            return option

        return draw

    def path(self) -> Draw[tuple[int, ...]]:
        def draw() -> tuple[int, ...]:
            self.choices.append(())
            return ()

        return draw

    def real(self, domain: Floats) -> Draw[float]:
        random, bits, choices = self.random, self.bits, self.choices
        low, high, is_double = domain.low, domain.high, domain.width == 64
        # 0 stands for a range so wide that drawing evenly would give only vast numbers.
        extent = high - low if high - low < 1e16 else 0.0
        known, per_fraction = _notable_values(domain.signature), len(FRACTIONS) / EVERYDAY

        def draw() -> float:
            value: float
            if (roll := random() * self._oddness) >= 1.0:
                if (slot := self._slots[bits(SLOT_BITS)]) in known:
                    value = known[slot]
                else:
                    value = self._odd_real(domain, slot)
                    if slot >= 0:
                        known[slot] = value
            elif extent or roll < EVERYDAY:
                if extent:
                    value = low + roll * extent
                else:
                    count, divisor = FRACTIONS[floor(roll * per_fraction)]
                    value = floor(random() * count) / divisor
                if not (low < value < high and is_double):
                    value = bias.placed(value, domain, random())
            else:
                value = bias.extreme_float(domain, random)
            if self._override:
                value = self._override.real(domain, value)
            choices.append(value)
            return value

        return draw

    def _odd_real(self, domain: Floats, slot: int) -> float:
        if slot >= 0:
            return bias.notable_float(domain, slot)
        if slot != SPREAD and type(value := self._earlier()) is float:
            return (
                domain.fit(value)
                if slot == EARLIER
                else bias.near_float(value, domain, self.random)
            )
        return bias.any_float(domain, self.random)

    def char(self, alphabet: Alphabet) -> Draw[str]:
        random, favoured = self.random, text_bias(alphabet)
        usual, count = favoured.usual, float(len(favoured.usual))

        def draw() -> str:
            if (roll := random() * self._oddness) < 1.0:
                value = usual[floor(roll * count)]
            elif random() < 0.4 and type(earlier := self._earlier()) is str and earlier in alphabet:
                value = earlier
            else:
                value = favoured.odd_char(random)
            if self._override:
                value = self._override.char(alphabet, value)
            self.choices.append(value)
            return value

        return draw

    def _lengths(self, low: int, high: int, share: int = 1, *, is_choice: bool) -> Draw[int]:
        """On a log scale, with the maximum and round numbers now and then."""
        random, choices = self.random, self.choices
        most = high - low if high - low <= _VAST else _VAST_ROOM
        supply = share * max(self._budget, 2 * most)

        def draw() -> int:
            # How far it may exceed `low`, given what the enclosing collections have taken.
            room = 1 + supply // self._outer_length
            if room > most:
                room = most
            if room > self._longest:
                room = self._longest
            roll = random()
            if roll < _SHORT and (more := _SHORT_LENGTHS[floor(roll * _PER_SHORT_LENGTH)]) <= room:
                pass
            elif roll < _ON_A_LOG_SCALE:
                more = floor((room + 2.0) ** (0.15 + 0.85 * random()) - 1e-9) - 1
            elif roll < _FULL:
                more = room
            else:
                more = _round_length(low, low + room, any_of(bias.EDGE_SLOTS, random)) - low
            if not is_choice:
                return low + more
            if self._override:
                more = min(self._override.length(low, high, low + more) - low, room)
            choices.append(low + more)
            return low + more

        return draw

    def length(self, low: int, high: int) -> Draw[int]:
        return self._lengths(low, high, is_choice=True) if low < high else self.full_length(high)

    def full_length(self, high: int) -> Draw[int]:
        def draw() -> int:
            self.choices.append(high)
            return high

        return draw

    def text(self, alphabet: Alphabet, low: int, high: int) -> Draw[str]:
        random, bits, choices = self.random, self.bits, self.choices
        favoured, is_binary = text_bias(alphabet), alphabet is BYTES
        length, string = self._lengths(low, high, _CHARS_PER_ITEM, is_choice=False), favoured.string

        def draw() -> str:
            text = ""
            if self._wants_words and len(choices) < _FIRST_CHOICES * GROUP:
                text = favoured.word(bias.turn_of(self._case) + len(choices), random)
                text = text if low <= len(text) <= high else ""
            if not text and (count := length()):
                text = string(count, low, high, random, bits)
            if self._override:
                other = self._override.text(favoured, low, high, text)
                text = other if low <= len(other) <= high else text
            choices.append(len(text))
            choices.extend(text.encode("latin-1") if is_binary else text)
            return text

        return draw

    def binary(self, low: int, high: int) -> Draw[bytes]:
        string = self.text(BYTES, low, high)
        return lambda: string().encode("latin-1")


def _round_length(low: int, high: int, slot: int) -> int:
    known = _notable_values(low, high, low)
    if slot not in known:
        known[slot] = bias.notable(low, high, low, slot)
    return known[slot]


_ATTEMPTS = 1000  # redraws before a filter gives up on a case
_DISCARDS = 50_000  # and the same for the choices thrown away, where each attempt is large
_OVERFLOWS = 20  # attempts to end a recursive value that may run out of stack
_DEEPEST = 32  # levels of recursion, which keeps replays well inside Python's stack
_BUSHY = 0.6  # the share of trees in which a subtree leaves some nodes for its siblings


class _NoBaseCase(BaseException):
    """While a recursive value was being closed off, this alternative led back into it."""


class RandomSource(RandomChoices):
    def __init__(self, size: int, constants: Sequence[Constant] = ()) -> None:
        super().__init__(size, constants)
        self.accepted: set[Location] = set()  # the locations that have let something through
        self.rejections = 0  # of single draws, by filters
        self.acceptances = 0
        self._depth = 0
        self._nodes_left = 0  # how many more the current subtree may open freely
        self._is_bushy = False
        self._closing: list[object] | None = None  # the nodes entered since none were left
        self._strict = True

    def _undo(self, mark: int) -> None:
        del self.choices[mark:]
        if self.shared:
            for key, kept in list(self.shared.items()):
                if type(kept) is Share and kept.source is self and kept.start >= mark:
                    del self.shared[key]

    def _discard(self, mark: int, attempt: int) -> None:
        self._undo(mark)
        if attempt % 4 == 3:
            # The bias, the opening or the budget may be what rules out every acceptable value.
            self._use(bias.MIDDLE[self.bits(8)])
            self._case, self._wants_words, self._steady_until = EARLY_CASES, False, 0
            self._outer_length = 1 if attempt > 10 else self._outer_length

    def filtered(self, draw: Draw[T], accept: Callable[[T], object], location: Location) -> Draw[T]:
        choices = self.choices

        def redraw(mark: int) -> T:
            started, outer, nodes, discarded = (
                perf_counter(),
                self._outer_length,
                self._nodes_left,
                0,
            )
            try:
                for attempt in range(_ATTEMPTS):
                    self.rejections += 1
                    discarded += len(choices) - mark
                    if discarded > _DISCARDS and attempt > 20:
                        break
                    self._discard(mark, attempt)
                    self._nodes_left = nodes
                    if accept(value := draw()):
                        return value
            finally:
                self._outer_length = outer
            raise GaveUp(location, perf_counter() - started)

        def checked() -> T:
            mark = len(choices)
            if not accept(value := draw()):
                value = redraw(mark)
            self.acceptances += 1
            self.accepted.add(location)
            return value

        return checked

    def sequence(self, item: Draw[T], low: int, high: int) -> Draw[list[T]]:
        length = self.length(low, high)

        def draw() -> list[T]:
            if self._depth:
                return self._gather(length, item, low)
            count, outer, items = length(), self._outer_length, []
            self._outer_length = outer * count
            try:
                for _ in repeat(None, count):
                    items.append(item())
            finally:
                self._outer_length = outer
            return items

        return draw

    def distinct(
        self,
        item: Draw[T],
        low: int,
        high: int,
        key: Callable[[T], object],
        location: Location,
        *,
        ordered: bool,
    ) -> Draw[list[T]]:
        length = self.length(low, high)

        def draw() -> list[T]:
            started = perf_counter()
            items = self._gather(length, item, low, key)
            if len(items) < low:
                raise GaveUp(location, perf_counter() - started)
            self.accepted.add(location)
            return items

        return draw

    def _gather(
        self, length: Draw[int], item: Draw[T], low: int, key: Callable[[T], object] | None = None
    ) -> list[T]:
        """A list that ends early, if it may, when new items or the nodes of a tree run out."""
        choices, outer = self.choices, self._outer_length
        at, count = len(choices), length()
        count = count if self._strict else low
        self._outer_length = outer * count
        admit = key and Seen().admit
        items: list[T] = []
        misses = 0
        try:
            while len(items) < count:
                mark, nodes = len(choices), self._nodes_left
                value = item()
                if key is None or admit(key(value)):
                    items.append(value)
                    misses = 0
                    has_used_nodes = self._nodes_left < nodes
                    if has_used_nodes and self._nodes_left <= 0 and len(items) >= low:
                        break
                else:
                    self._discard(mark, misses)
                    misses += 1
                    # The last of a few possible items takes longer to hit the more there are.
                    if misses > (_ATTEMPTS + 30 * low if len(items) < low else 8 + len(items) // 2):
                        break
        finally:
            self._outer_length = outer
        choices[at] = len(items)
        return items

    def either(self, weights: tuple[float, ...], draws: Sequence[Draw[T]]) -> Draw[T]:
        branch = self.branch(weights)

        def draw() -> T:
            if self._closing is None:
                return draws[branch()]()
            mark = len(self.choices)
            preferred = [branch(), branch()] if self._strict else []
            for option in dict.fromkeys([*preferred, *range(len(draws))]):
                self._undo(mark)
                self.choices.append(option)
                try:
                    return draws[option]()
                except _NoBaseCase:
                    pass
            raise _NoBaseCase

        return draw

    def node(self, key: object, draw: Draw[T]) -> Draw[T]:
        def enter() -> T:
            if not self._depth:
                self._nodes_left = 1 + self._lengths(0, (self.size or 0) // 2, is_choice=False)()
                self._is_bushy = self.random() < _BUSHY
            # A subtree that left nothing for its siblings would make every tree lean one way.
            kept = (
                floor(self._nodes_left * self.random() * 0.7)
                if self._is_bushy and self._depth
                else 0
            )
            self._nodes_left -= kept + 1
            self._depth += 1
            try:
                if self._closing is None and self._nodes_left >= 0 and self._depth < _DEEPEST:
                    return draw()
                return self._close(key, draw)
            finally:
                self._depth -= 1
                self._nodes_left += kept

        return enter

    def _close(self, key: object, draw: Draw[T]) -> T:
        """Draw a node that does not contain itself, by backing out of alternatives that do."""
        if self._closing is not None:
            entered = key if self._strict else draw
            if entered in self._closing:
                raise _NoBaseCase
            self._closing.append(entered)
            try:
                return draw()
            finally:
                self._closing.pop()
        mark, overflows = len(self.choices), 0
        try:
            # Every fourth attempt avoids only the very same node, and not all with its key.
            # It may still end with empty lists, by a depth limit, or by chance in a `flat_map`.
            for attempt in range(_ATTEMPTS):
                self._strict = attempt % 4 != 3
                self._closing = [key if self._strict else draw]
                try:
                    return draw()
                except _NoBaseCase:
                    pass
                except RecursionError:
                    if (overflows := overflows + 1) > _OVERFLOWS:
                        break
                self._discard(mark, attempt)
        finally:
            self._closing, self._strict = None, True
        raise GenerationError(
            "A recursive generator has no base case: every alternative contains itself.\n"
            "Hint: give it a way to end, such as a leaf in one_of, optional, "
            "or a list that may be empty."
        )
