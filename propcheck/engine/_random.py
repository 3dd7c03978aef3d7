"""The random source: single choices, and then collections, redrawing and recursion.

A draw costs little more than the Python calls in it, so the common path of each is one closure
that looks up a table. What is rare is in `_bias.py`, `_text_bias.py` and `_overrides.py`.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from itertools import accumulate, repeat
from math import floor, inf
from operator import itemgetter
from random import Random
from time import perf_counter
from typing import Any, TypeVar

from propcheck.engine import _bias as bias
from propcheck.engine._bias import (
    EARLIER,
    EARLY_CASES,
    GOLDEN,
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
    GaveUp,
    GenerationError,
    Location,
    Propose,
    Seen,
    Share,
    Source,
)
from propcheck.engine._text_bias import BYTES, TextBias, text_bias

T = TypeVar("T")

# Seeding costs more than a small case, so it is done once for each block of this many.
BLOCK = 256

_FEW_ITEMS = 1000  # among more than these, the ends and earlier positions are favoured
_EXTRAS = 0.25  # the share of values that are given ones, where there are any
_FIRST_CHOICES = 8  # the opening tries each given value in turn, but not in every item of a list
_WORD_CHOICES = 64  # special words come only this early in a case, so that loops end
_LARGEST_BATCH = 32  # strings
_UNPROPOSED, _UNPROPOSED_IF_REPEATING = 0.4, 0.75

_VAST, _VAST_ROOM = 100_000, 10_000  # a vast maximum stands for "no limit", and would fill memory
# A string inside a collection may be longer than a list there, as it is cheap.
_CHARS_PER_ITEM, _LEAST_CHARS = 7, 16


@lru_cache(maxsize=256)
def _notable_values(*domain: Hashable) -> dict[int, Any]:
    """The notable values of a domain by slot, as far as any source has needed them."""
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
        self._word_turn: int | None = None  # if the case is one for special words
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
            self._prepare(case)

    def _prepare(self, case: int) -> None:
        self._case, group = case, 1 if case < EARLY_CASES else self._group
        constants, new = self.constants, bias.bias_of(case, self._start, group)
        turn, self._word_turn = bias.turns_of(case, constants.count if constants else 0)
        if constants and turn is not None:
            constants.start(turn, self.random)
            self._use(new, constants)
        else:
            self._use(new)
            if not new.repeats and self._word_turn is None:  # or the next case needs its own
                self._steady_until = case - case % group + group

    def _use(self, new: Bias, override: Override | None = None) -> None:
        self._bias = new
        plain, self._slots, repeats, _, _, self._longest = new
        # Scaled by this, a roll below 1 means a plain choice, and is still evenly spread.
        self._oddness = 1 / plain
        self._override = override or (Repeater(self.random, new) if repeats else None)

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
        # 0 stands for a range so wide that drawing evenly would give only vast numbers.
        extent = high - low if high - low < 1e16 else 0.0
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
            return (
                domain.fit(value)
                if slot == EARLIER
                else bias.near_float(value, domain, self.random)
            )
        value = plain_float(self.random(), self.random(), domain.width)
        return bias.placed(value, domain, self.random())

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

    def _room(self, low: int, high: int, share: int = 1, least: int = 1) -> int:
        """How far a length may exceed `low`, given what the enclosing collections have taken."""
        room = high - low if high - low <= _VAST else _VAST_ROOM
        if self._outer_length > 1:
            supply = 2 * room if 2 * room > self._budget else self._budget
            if (left := least + share * supply // self._outer_length) < room:
                room = left
        return room if room < self._longest else self._longest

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
            if self._word_turn is not None and len(choices) < _WORD_CHOICES:
                word = favoured.word(self._word_turn + len(choices), self.random)
                text = word if word and low <= len(word) <= high else text
            if self._override:
                other = self._override.text(favoured, low, high, text)
                text = other if low <= len(other) <= high else text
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


_ATTEMPTS = 1000  # redraws before a filter gives up on a case
_DISCARDS = 50_000  # and the same for the choices thrown away, where each attempt is large
_DEEPEST = 32  # levels of recursion, which keeps replays well inside Python's stack
_BUSHY = 0.6  # the share of trees in which a subtree leaves some nodes for its siblings
_MOST_KEPT = 0.7  # and the largest share of the nodes that it leaves


class _NoBaseCase(BaseException):
    """While a recursive value was being closed off, this alternative led back into it."""


class RandomSource(RandomChoices):
    def __init__(self, size: int, group: int = 1) -> None:
        super().__init__(size, group)
        self.accepted: set[Location] = set()  # the locations that have let something through
        self.rejections = 0  # of single draws, by filters
        self.acceptances = 0
        self._depth = 0
        self._nodes_left = 0  # how many more the current subtree may open freely
        self._is_bushy = False
        self._closing: list[object] | None = None  # the nodes entered since none were left
        self._strict = True
        self._overflowed: set[object] = set()  # the keys of nodes that ran out of stack

    def _seed(self, seed: int, number: int) -> None:
        super()._seed(seed, number)
        self._overflowed.clear()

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
            self._case, self._word_turn, self._steady_until = EARLY_CASES, None, 0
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
            if not (count := length()):
                return []
            if self._depth:
                return self._gather(count, item, low)
            outer, items = self._outer_length, []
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
            if not low:
                return self._gather(count, item, 0, key) if (count := length()) else []
            started = perf_counter()
            items = self._gather(length(), item, low, key)
            if len(items) < low:
                raise GaveUp(location, perf_counter() - started)
            self.accepted.add(location)
            return items

        return draw

    def _gather(
        self, count: int, item: Draw[T], low: int, key: Callable[[T], object] | None = None
    ) -> list[T]:
        """The items after a length. They end early, if they may, when new ones or nodes run out."""
        choices, outer = self.choices, self._outer_length
        at, missing = len(choices) - 1, count if self._strict else low
        self._outer_length = outer * missing
        admit = Seen().admit if key else bool
        items: list[T] = []
        misses = 0
        try:
            while missing:
                mark, nodes = len(choices), self._nodes_left
                value = item()
                if key is None or admit(key(value)):
                    items.append(value)
                    missing, misses = missing - 1, 0
                    used_a_node = self._nodes_left < nodes
                    if used_a_node and self._nodes_left <= 0 and len(items) >= low:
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
        branch, choices = self.branch(weights), self.choices

        def back_out(mark: int, tried: list[int]) -> T:
            # Another at random, so that the last nodes of a tree vary, and then all in order.
            for option in [branch() if self._strict else 0, *range(len(draws))]:
                if option not in tried:
                    self._undo(mark)
                    choices.append(option)
                    try:
                        return draws[option]()
                    except _NoBaseCase:
                        tried.append(option)
            raise _NoBaseCase

        def draw() -> T:
            if self._closing is None:
                return draws[branch()]()
            mark = len(choices)
            if self._strict:
                option = branch()
            else:
                choices.append(option := 0)
            try:
                return draws[option]()
            except _NoBaseCase:
                pass
            return back_out(mark, [option])

        return draw

    def node(self, key: object, draw: Draw[T]) -> Draw[T]:
        def enter() -> T:
            kept = 0
            if not self._depth:
                room = self._room(0, (self.size or 0) // 2)
                self._nodes_left = 1 + length_at(self.random(), 0, room)
                self._is_bushy = self.random() < _BUSHY
            elif self._is_bushy:
                # A subtree that left nothing for its siblings would make every tree lean one way.
                kept = floor(self._nodes_left * self.random() * _MOST_KEPT)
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
        mark = len(self.choices)
        try:
            # Every fourth attempt avoids only the very same node, and not all with its key.
            # It may still end with empty lists, by a depth limit, or by chance in a `flat_map`.
            for attempt in range(_ATTEMPTS):
                self._strict = (attempt + 1) % (100 if key in self._overflowed else 4) != 0
                self._closing = [key if self._strict else draw]
                try:
                    return draw()
                except _NoBaseCase:
                    pass
                except RecursionError:
                    self._overflowed.add(key)  # such attempts are slow, so they become rare
                self._discard(mark, attempt)
        finally:
            self._closing, self._strict = None, True
        raise GenerationError(
            "A recursive generator has no base case: every alternative contains itself.\n"
            "Hint: give it a way to end, such as a leaf in one_of, optional, "
            "or a list that may be empty."
        )
