"""Where one operand of a comparison occurs in the input, put the other in its place."""

from __future__ import annotations

import math
import re
from base64 import b64encode
from collections.abc import Callable, Collection, Iterator
from itertools import chain, cycle, islice, takewhile
from typing import Any, Literal

from propcheck.checking.guided._corpus import State, goal
from propcheck.checking.guided._editable import Editable, Job, Text, Trial, assigned
from propcheck.checking.guided._mutate import Mutator, answers
from propcheck.checking.guided._tracer import Comparison, Number, Plain, watching
from propcheck.engine._domains import LAST_CODE
from propcheck.engine._recording import Part, Plan, edited

_MOST_TRIALS = 120  # for one case
_MOST_FOR_A_GOAL = 10
_MOST_WANTED = 24  # of one comparison, such as the keys of a large table
_PLACES = 3  # that are tried, where an operand occurs in many
_MOST_HELD = 8  # equations that are watched, in case an edit spoils one
_SAMPLES = 3  # of a pattern, in one attempt to match it
_PATTERN_PER_SAMPLE, _MOST_SAMPLES = 2, 100  # when it is first met
_REPAIRS = 4  # runs to put earlier comparisons right again, such as a length and a checksum
_DIGEST = 8  # characters, from which a text that must equal another may be a checksum
_ENCODINGS: tuple[Callable[[str], str], ...] = (
    lambda text: text[::-1],
    lambda text: text.encode("latin-1", "replace").hex(),
    lambda text: b64encode(text.encode("latin-1", "replace")).decode(),
    lambda text: text.encode(errors="replace").decode("latin-1"),
)
_ORDERS: tuple[Literal["big", "little"], ...] = ("big", "little")


def substitute(state: State, case: Editable, comparisons: list[Comparison]) -> Job[None]:
    """The last comparisons come first, as they are the ones that turned the case away."""
    trials = 0
    held = [it.site for it in comparisons if it.kind == "==" and not it.is_fixed and it.met()]
    held = held[-_MOST_HELD:]
    splits = (it for it in comparisons if it.kind == "separator")
    separators = [*dict.fromkeys(it.wanted[0] for it in splits)][-_PLACES:]
    for comparison in reversed(comparisons):
        sites = None
        for wanted in state.mutator.some(comparison.wanted, _MOST_WANTED):
            if trials >= _MOST_TRIALS:
                return
            if goal(comparison, wanted) in state.corpus.solved:
                continue
            plans = chain(
                islice(_plans(case, comparison, wanted, state.mutator), _MOST_FOR_A_GOAL),
                _appended(case, separators, wanted) if comparison.is_fixed else (),
            )
            first = next(plans, None)
            if first is None or not state.corpus.is_worth_trying(goal(comparison, wanted)):
                continue
            if len(comparison.wanted) > _MOST_WANTED:
                # A word from a large table is of interest only if it leads to other code.
                trials += 1
                yield Trial(first, is_profiled=True)
                continue
            if type(wanted) is re.Pattern:
                if state.corpus.attempts[goal(comparison, wanted)] == 1:
                    yield from _sample_pattern(state, case, comparison.value, wanted)
                for plan in islice(chain([first], plans), _MOST_FOR_A_GOAL // 2):
                    trials += 1
                    yield Trial(plan)
                continue
            sites = sites or watching([comparison.site])
            for plan in chain([first], plans):
                trials += 1
                if (yield from _attempt(state, Trial(plan, sites), comparison, wanted, held)):
                    break


def _sample_pattern(state: State, case: Editable, old: str, pattern: re.Pattern[Any]) -> Job[None]:
    """A pattern is code with no probes in it, so the longer it is, the more samples it gets."""
    for _ in range(min(len(pattern.pattern) // _PATTERN_PER_SAMPLE, _MOST_SAMPLES)):
        for plan in islice(_in_texts(case, old, [state.mutator.spelt(pattern)], state.mutator), 1):
            yield Trial(plan)


def _attempt(
    state: State, trial: Trial, target: Comparison, wanted: Plain, held: list[int]
) -> Job[bool]:
    if not (yield from repaired(state, trial, held, until=target.site)):
        return False
    again = [it for it in state.tracer.comparisons.values() if it.site == target.site]
    if not any(wanted in each.met() for each in again):
        return False
    state.corpus.solve(goal(target, wanted))
    if target.kind != "<" and (target.is_fixed or type(wanted) is str):
        state.promote((target.site, target.turn))
    if target.kind == "==" and not target.is_fixed and len(state.fields) < _MOST_HELD:
        # Parsers of text compare small positions and short words all the time.
        is_long = len(wanted) >= _DIGEST if isinstance(wanted, str) else abs(wanted) > 255
        if is_long or any(text.is_bytes for text in state.last.texts):
            state.fields.add(target.site)
    return True


def repaired(state: State, trial: Trial, held: Collection[int], until: int = -1) -> Job[bool]:
    """Run an edit, and put right what it has spoilt of the equations at `held`, such as a checksum.

    There is no need if it gets to the comparison at `until` all the same.
    """
    if not held:
        return (yield trial)
    trial = trial._replace(sites={*trial.sites, *held})
    plans: Iterator[Plan] = iter(())
    has_run, last = (yield trial), None
    for _ in range(_REPAIRS):
        made = [*state.tracer.comparisons.values()]
        spoilt = [it for it in made[-4:] if it.site in held and not (it.is_fixed or it.met())]
        if not (has_run and spoilt) or any(it.site == until for it in made):
            break
        if spoilt[-1].site != last:  # Otherwise the last repair was in the wrong place.
            case, last = state.last, spoilt[-1].site
            plans = chain(*[_plans(case, it, it.wanted[0], state.mutator) for it in spoilt[-2:]])
        if (plan := next(plans, None)) is None:
            break
        has_run = yield trial._replace(plan=plan)
    return has_run


def _appended(case: Editable, separators: list[str], wanted: object) -> Iterator[Plan]:
    """The code may have looked for a field that the input lacks."""
    for text in case.texts[-1:] if type(wanted) is str else ():
        for separator in separators:
            yield text.put(f"{text.value}{separator}{wanted}")


def _plans(
    case: Editable, comparison: Comparison, wanted: object, mutator: Mutator
) -> Iterator[Plan]:
    value, kind = comparison.value, comparison.kind
    if type(value) is str and type(wanted) is re.Pattern:
        for _ in range(_SAMPLES):
            news = answers(kind, value, mutator.spelt(wanted))
            yield from islice(_in_texts(case, value, news, mutator), _PLACES)
    elif type(value) is str and type(wanted) is str:
        yield from _for_text(case, comparison, wanted, mutator)
    elif isinstance(value, int | float) and isinstance(wanted, int | float) and value != wanted:
        yield from _for_number(case, value, wanted, mutator)
        if kind == "<":
            beyond = math.inf if wanted > value else -math.inf
            past = (
                wanted + (1 if beyond > 0 else -1)
                if type(wanted) is int
                else math.nextafter(wanted, beyond)
            )
            yield from _for_number(case, value, past, mutator)


def _for_text(
    case: Editable, comparison: Comparison, wanted: str, mutator: Mutator
) -> Iterator[Plan]:
    value, kind = comparison.value, comparison.kind
    if not (value or comparison.is_fixed):
        yield from islice(_in_texts(case, "", [wanted], mutator), 1)
        return
    is_found = False
    for plan in _in_texts(case, value, answers(kind, value, wanted), mutator, comparison.turn):
        is_found = True
        yield plan
    if not is_found and len(value) == 1:  # It may mark the end of the input, as "\0" does.
        yield from islice(_in_texts(case, "", [wanted], mutator), 1)
    if is_found or kind != "==" or not (value and wanted) or len(value + wanted) == 2:
        return
    # The code has made the operand from the input: by adding to it, or by changing each character.
    yield from _by_pieces(case, value, wanted)
    start = _alike(value, wanted)
    end = _alike(value[start:][::-1], wanted[start:][::-1])
    if start or end:
        old, new = value[start : len(value) - end], wanted[start : len(wanted) - end]
        yield from _in_texts(case, old, [new], mutator)
    for spell in _ENCODINGS:
        yield from _in_texts(case, spell(value), [spell(wanted)], mutator)
    for text in case.texts:
        if len(text.value) == len(value):
            codes = [*zip(cycle(map(ord, text.value)), cycle(map(ord, value)), map(ord, wanted))]
            yield text.put("".join(chr((c + new - old) % LAST_CODE) for c, old, new in codes))
            yield text.put("".join(chr((c ^ new ^ old) % LAST_CODE) for c, old, new in codes))


def _by_pieces(case: Editable, value: str, wanted: str) -> Iterator[Plan]:
    """Where `value` is several pieces with fixed text between, cut `wanted` at the same text."""
    found: list[tuple[Part, int]] = []
    fixed, end = [], 0
    for part, piece in case.pieces:
        if (at := value.find(piece, end)) >= 0:
            found.append((part, len(piece)))
            fixed.append(value[end:at])
            end = at + len(piece)
    if len(found) < 2 or not (wanted.startswith(fixed[0]) and wanted.endswith(value[end:])):
        return
    rest, edits = wanted[len(fixed[0]) :].removesuffix(value[end:]), {}
    for (part, length), after in zip(found, [*fixed[1:], None], strict=True):
        cut = len(rest) if after is None else rest.find(after) if after else length
        if cut < 0:
            return
        new, rest = rest[:cut], rest[cut + len(after or "") :]
        edits[part] = [[len(new), *new] if part.children else new[:1]]
    yield edited(edits)


def _alike(one: str, other: str) -> int:
    """How many characters the two have in common at their start."""
    return sum(1 for _ in takewhile(bool, map(str.__eq__, one, other)))


def _in_texts(
    case: Editable, old: str, news: list[str], mutator: Mutator, turn: int = 0
) -> Iterator[Plan]:
    places: list[tuple[Text, int]] = []
    for text in case.texts if old else case.texts + case.empty_texts:
        within, sought = text.value, old
        if old not in within and len(within.lower()) == len(within):
            within, sought = within.lower(), old.lower()
        at = within.find(sought)
        while at >= 0:
            places.append((text, at))
            at = within.find(sought, at + 1)
    # A parser stops where it is stuck, and a kept case has little after that.
    likely = [*islice((it for it in places if it[1] >= turn > 0), 1), *places[-1:]]
    for text, at in [*likely, *mutator.some(places[:-1], _PLACES)]:
        for new in news:
            yield text.put(text.value[:at] + new + text.value[at + len(old) :])


def _for_number(case: Editable, old: Number, new: Number, mutator: Mutator) -> Iterator[Plan]:
    variables = [
        variable for variable in case.numbers + case.lengths if variable.value in (old, -old)
    ]
    for variable in mutator.some(variables, _PLACES):
        value = new if variable.value == old else -new
        if variable.low <= value <= variable.high and abs(value) < 2**1000:
            yield assigned({variable: type(variable.value)(value)})
    if not case.texts or max(abs(old), abs(new)) >= 2**128:
        return
    for before, after in _spellings(old, new, any(text.is_bytes for text in case.texts)):
        yield from _in_texts(case, before, [after], mutator)


def _spellings(old: Number, new: Number, has_bytes: bool) -> Iterator[tuple[str, str]]:
    if type(old) is not int or type(new) is not int:
        yield f"{old:.15g}", f"{new:.15g}"
        return
    if has_bytes:
        for width in (8, 4, 3, 2, 1):
            if all(-(256**width) <= 2 * each < 2 * 256**width for each in (old, new)):
                for order in _ORDERS[: min(width, 2)]:
                    one, other = ((n % 256**width).to_bytes(width, order) for n in (old, new))
                    yield one.decode("latin-1"), other.decode("latin-1")
    elif 0 <= min(old, new) <= max(old, new) <= LAST_CODE:
        yield chr(old), chr(new)
    # Padded, for a field of a fixed width.
    for width in range(len(str(new)), len(str(old)), -1)[:1]:
        yield str(old).zfill(width), str(new)
    yield str(old), str(new)
    if len(str(new)) < len(str(old)):
        yield str(old), str(new).zfill(len(str(old)))
    if old > 9:
        yield f"{old:x}", f"{new:x}"
