"""Random choices, one at a time: numbers, options, lengths and strings.

A draw costs little more than the Python calls in it, so the common path of each is one closure
that looks up a table. What is rare is in `_bias.py`, `_text_bias.py` and `_overrides.py`.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Hashable, Sequence
from functools import lru_cache
from itertools import accumulate
from math import floor, inf
from operator import itemgetter
from random import Random
from typing import Any, TypeVar

from propcheck.engine import _bias as bias
from propcheck.engine._bias import (
    EARLIER,
    EARLY_CASES,
    GOLDEN,
    GROUP,
    NARROW,
    SCALES,
    SLOT_BITS,
    SPREAD,
    Bias,
    length_at,
    length_table,
    plain_float,
)
from propcheck.engine._domains import Alphabet, Bound, Choice, Floats
from propcheck.engine._overrides import Constants, Override, Proposal, Repeater
from propcheck.engine._source import (
    Draw,
    Fits,
    Propose,
    Source,
)
from propcheck.engine._text_bias import BYTES, TextBias, text_bias

T = TypeVar("T")

_FEW_ITEMS = 1000  # among more than these, the ends and earlier positions are favoured
_EXTRAS = 0.25  # the share of values that are given ones, where there are any
_FIRST_CHOICES = 8  # the opening tries each given value in turn, but not in every item of a list
_WORD_CHOICES = 64  # special words come only this early in a case, so that loops end
_LARGEST_BATCH = 32  # strings
# The share of draws that pass over a generator's proposal, which would also displace a repeat.
_UNPROPOSED, _UNPROPOSED_IF_REPEATING = 0.4, 0.75
_EARLIER_CHARS = 0.4  # the share of odd characters that repeat an earlier choice
_WIDEST_EVEN = 1e16  # drawing evenly from a wider range of floats would give only vast numbers

_VAST, _VAST_ROOM = 100_000, 10_000  # a vast maximum stands for "no limit", and would fill memory
# A string inside a collection may be longer than a list there, as it is cheap.
_CHARS_PER_ITEM, _LEAST_CHARS = 7, 16


@lru_cache(maxsize=256)
def _notable_values(*domain: Hashable) -> dict[int, Any]:
    """The notable values of a domain by slot, filled in as needed. They never change."""
    return {}


class RandomChoices(Source):
    """Appends each choice to a flat list, and records nothing else.

    Only `random()` and `getrandbits()` are used, since Python may change its other methods.
    """

    def __init__(self, size: int, group: int = 1) -> None:
        """After the early cases, each `group` of them shares a bias."""
        super().__init__(size)
        self._group = group
        self._generator = Random(0)
        self.random, self.bits = self._generator.random, self._generator.getrandbits
        self.constants: Constants | None = None  # those of the code under test, if it has any
        self._proposal = Proposal()
        self._budget = 2 * min(max(size, 100), _VAST_ROOM)  # the items that one level's lists share
        self._outer_length = 1  # the product of the lengths of the collections being drawn
        self._arguments: list[Choice] = []  # for late draws, the choices that came before them
        self._batches: dict[str, list[str]] = {}  # strings that are ready, by alphabet and bounds
        self._start = 0.0  # where the block starts among the biases
        self._style = 0.0  # and where it has got to among the styles of text
        self._steady_until = 0  # the next case that needs a new bias or override
        self._case = EARLY_CASES
        self._word_turn: int | None = None  # if the group is one for special words
        self._override: Override | None = None
        self._use(bias.MIXED)

    def reseed(self, seed: int, block: int) -> None:
        self._seed(seed, block)
        self._bound.clear()

    def _seed(self, seed: int, number: int) -> None:
        self._generator.seed((2 * abs(seed) + (seed < 0)) << 64 | number % (1 << 64))
        self._batches.clear()
        self._start, self._style = self.random(), self.random()
        self._steady_until, self._outer_length = 0, 1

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
        # A negative block is a stream of its own. Swept cases are numbered apart from random ones.
        self._seed(seed, -2 * case - 1 - isinstance(arguments, RandomChoices))
        self.choices.clear()
        self.forget_case()
        self.shared.update(arguments.shared)
        self._arguments = arguments.choices
        if isinstance(arguments, RandomChoices):
            self._case, self._word_turn = arguments._case, arguments._word_turn
            self._use(arguments._bias, arguments._override)
            if self._override:
                self._override.random = self.random
        else:
            self._case = case
            self._prepare(case)

    def _prepare(self, case: int) -> None:
        group = 1 if case < EARLY_CASES else self._group
        constants, new = self.constants, bias.bias_of(case, self._start, group)
        turn, self._word_turn = bias.turns_of(case, constants.count if constants else 0)
        if constants and turn is not None:
            constants.start(turn + case % GROUP, self.random)
            self._use(new, constants)
        else:
            self._use(new)
            if not new.repeats:  # an override lasts for one case
                self._steady_until = case - case % group + group

    def _use(self, new: Bias, override: Override | None = None) -> None:
        self._bias, self._slots = new, new.slots
        # Scaled by this, a roll below 1 means a plain choice, and is still evenly spread.
        self._oddness = 1.0 / new.plain
        self._override = override or (Repeater(self.random, new) if new.repeats else None)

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

    def favour(self, draw: Draw[T], propose: Propose, fits: Fits | None = None) -> Draw[T]:
        random, proposal, choices = self.random, self._proposal, self.choices

        def favoured() -> T:
            override, oddness = self._override, self._oddness
            share = _UNPROPOSED_IF_REPEATING if override else _UNPROPOSED
            if random() < share or self._bias is bias.SIMPLEST or override is proposal:
                return draw()
            values: Any = propose(random)
            if fits and fits(values):
                choices.extend(values)
                return values  # type: ignore[no-any-return]
            proposal.values = iter(values)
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
        if count == 1:
            return lambda: choices.append(0) or items[0]  # type: ignore[func-returns-value]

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
        low, high, width = domain.low, domain.high, domain.width
        extent = high - low if high - low < _WIDEST_EVEN else 0.0
        known = _notable_values(domain.signature)

        def draw() -> float:
            value: float
            if (roll := random() * self._oddness) >= 1.0:
                if (slot := self._slots[bits(SLOT_BITS)]) in known:
                    value = known[slot]
                else:
                    value = self._odd_real(domain, slot)
                    if slot >= 0:
                        known[slot] = value
            else:
                value = low + roll * extent if extent else plain_float(roll, random(), width)
                if not (low < value < high and width == 64):
                    value = bias.placed(value, domain, random())
            if self._override:
                value = self._override.real(domain, value)
            choices.append(value)
            return value

        return draw

    def _odd_real(self, domain: Floats, slot: int) -> float:
        if slot >= 0:
            return bias.notable_float(domain, slot)
        if slot != SPREAD and type(value := self._earlier()) is float:
            if slot == EARLIER:
                return domain.fit(value)
            return bias.near_float(value, domain, self.random)
        value = plain_float(self.random(), self.random(), domain.width)
        return bias.placed(value, domain, self.random())

    def char(self, alphabet: Alphabet) -> Draw[str]:
        random, favoured = self.random, text_bias(alphabet)
        usual, count = favoured.usual, float(len(favoured.usual))

        def draw() -> str:
            if (roll := random() * self._oddness) < 1.0:
                value = usual[floor(roll * count)]
            else:
                old = self._earlier() if random() < _EARLIER_CHARS else None
                value = old if type(old) is str and old in alphabet else favoured.odd_char(random)
            if self._override:
                value = self._override.char(alphabet, value)
            self.choices.append(value)
            return value

        return draw

    def _room(self, low: int, high: int, share: int = 1, least: int = 1) -> int:
        """How far a length may exceed `low`, given what the enclosing collections have taken."""
        room = high - low if high - low <= _VAST else _VAST_ROOM
        if self._outer_length > 1:
            supply = 2 * room if 2 * room > self._budget else self._budget
            if (left := least + share * supply // self._outer_length) < room:
                room = left
        return room if room < self._bias.longest else self._bias.longest

    def length(self, low: int, high: int) -> Draw[int]:
        def draw() -> int:
            room = self._room(low, high)
            length = length_at(self.random(), low, room)
            if self._override:
                length = min(self._override.length(low, high, length), low + room)
            self.choices.append(length)
            return length

        return draw if low < high else self.full_length(high)

    def full_length(self, high: int) -> Draw[int]:
        def draw() -> int:
            self.choices.append(high)
            return high

        return draw

    def text(self, alphabet: Alphabet, low: int, high: int) -> Draw[str]:
        choices, batches, favoured = self.choices, self._batches, text_bias(alphabet)
        key, is_binary = f"{alphabet.signature} {low:x} {high:x}", alphabet is BYTES

        def draw() -> str:
            if not (batch := batches.get(key)):
                batch = batches[key] = self._strings(favoured, low, high)
            text = batch.pop()
            if self._override:
                other = self._override.text(favoured, low, high, text)
                text = other if low <= len(other) <= high else text
            if self._word_turn is not None and len(choices) < _WORD_CHOICES:
                turn = self._word_turn + self._case % GROUP + len(choices)
                word = favoured.word(turn, self.random)
                text = word if word and low <= len(word) <= high else text
            choices.append(len(text))
            choices.extend(text.encode("latin-1") if is_binary else text)
            return text

        return draw

    def _strings(self, favoured: TextBias, low: int, high: int) -> list[str]:
        """A batch of strings. They share a style, so it is small where variety matters most."""
        room = self._room(low, high, _CHARS_PER_ITEM, _LEAST_CHARS)
        lengths = [length_at(self.random(), low, room)]
        count = self._outer_length // 2
        if self._case < EARLY_CASES:
            style = self.random()
        else:
            # There are few batches, so their styles are spread evenly and not left to chance.
            count += self._group - 1
            style = self._style = (self._style + GOLDEN) % 1.0
        if count > 1:
            count = min(count, _LARGEST_BATCH)
            lengths += itemgetter(*self.bits(8 * count).to_bytes(count))(length_table(low, room))
        return favoured.strings(style, lengths, low, high, self.random, self.bits)

    def binary(self, low: int, high: int) -> Draw[bytes]:
        string = self.text(BYTES, low, high)
        return lambda: string().encode("latin-1")
