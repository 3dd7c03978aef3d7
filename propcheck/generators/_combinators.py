"""Generators made from other generators."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import partial
from itertools import islice
from numbers import Real
from operator import is_not
from types import (
    AsyncGeneratorType,
    BuiltinFunctionType,
    CoroutineType,
    FunctionType,
    GeneratorType,
    MethodType,
)
from typing import Any, NoReturn, TypeVar

from propcheck.engine._enumeration import SweepingSource
from propcheck.engine._source import Draw, GenerationError, Rejected, Source, Span
from propcheck.generators._base import (
    Bind,
    Generator,
    Quick,
    composing,
    location_of,
    need_generator,
    nothing,
    users_frame,
)
from propcheck.generators._copy import call_on_copy, copy_containers
from propcheck.generators._recursion import (
    DEEPEST_CALLS,
    TooDeep,
    need_shallow,
    nested,
    script_key,
    shallow,
)
from propcheck.generators._same import PLAIN, same
from propcheck.reporting._show import show

T = TypeVar("T")
U = TypeVar("U")

_ROUTINES = (BuiltinFunctionType, FunctionType, MethodType)
_REFUSED: Any = object()
_DRAWS_PER_LOOK = 32  # at how deep the calls of a `compose` function have gone
_shared_at = Counter[tuple[str, int]]()  # how often each top-level call of `shared` has run
_is_accepted = partial(is_not, _REFUSED)


def mapped(inner: Bind[T], f: Callable[[T], U]) -> Bind[U]:
    def bind(source: Source) -> Draw[U]:
        draw = inner(source)
        return lambda: f(draw())

    return nothing if inner is nothing else bind


def mapped_again(generator: Generator[Any], last: Callable[[Any], U]) -> Bind[U]:
    """A chain of maps as one loop, so that a long one needs no deep stack."""
    functions = [last]
    while generator._method == "map":
        functions += generator._args
        generator = generator._receiver
    functions.reverse()

    def apply(value: Any) -> Any:
        for f in functions:
            value = f(value)
        return value

    return mapped(generator._bind, apply)


def peeked(inner: Bind[T], action: Callable[[T], object]) -> Bind[T]:
    return mapped(inner, lambda value: call_on_copy(action, value)[1])


def flat_mapped(inner: Bind[T], f: Callable[[T], Generator[U]]) -> Bind[U]:
    def bind(source: Source) -> Draw[U]:
        first, key = inner(source), script_key(f)

        def draw(is_nested: bool = False) -> U:
            running = source.shared
            if key in running and not is_nested:
                return nested(source, key, (f, ()), again)
            second = f(first())
            if not isinstance(second, Generator):
                raise TypeError(
                    "flat_map needs a function that returns a generator, "
                    f"but it returned {show(second)}.\n"
                    "Hint: use map for a function that returns a plain value."
                )
            if quick := second._quick:
                return quick.draw(second, source)  # type: ignore[no-any-return]
            if is_nested:
                return second._draw(source)
            running[key] = f, ()
            try:
                return second._draw(source)
            finally:
                del running[key]

        again = partial(draw, True)
        return source.span(Span.SCRIPT, draw)

    return nothing if inner is nothing else bind


def filtered(inner: Bind[T], accept: Callable[[T], object], what: str) -> Bind[T]:
    """For an `accept` that is known to leave values as they are."""
    location = location_of(what)
    if inner is nothing:
        return nothing
    return lambda source: source.filtered(inner(source), accept, location)


def _truth(answer: object, value: object) -> bool:
    """A filter may answer with any value, but for those that are true only by a slip."""
    if isinstance(answer, CoroutineType | GeneratorType | AsyncGeneratorType):
        if not isinstance(answer, AsyncGeneratorType):
            answer.close()  # or Python would warn that it was never awaited
        problem = "a coroutine" if isinstance(answer, CoroutineType) else "a generator"
        hint = "it cannot be async, and a generator needs all(...) or any(...)."
    elif isinstance(answer, _ROUTINES) and answer is not value:
        problem, hint = f"{answer.__qualname__} without calling it", "are the () missing?"
    else:
        return bool(answer)
    raise TypeError(f"A filter returned {problem}, which is always true.\nHint: {hint}")


def chosen_by_all(inner: Bind[T], tests: Sequence[Callable[[T], object]], what: str) -> Bind[T]:
    """`chosen_by`, for several predicates, none of which sees what another did to a value."""

    def judged(value: T) -> Any:
        for test in tests:
            holds, value = call_on_copy(test, value)
            if holds is not True and not _truth(holds, value):
                return _REFUSED
        return value

    return filtered(mapped(inner, judged), _is_accepted, what)


def chosen_by(inner: Bind[T], predicate: Callable[[T], object]) -> Bind[T]:
    """`filtered`, for a user's predicate, which may change a value or use it up."""

    def bind(source: Source) -> Draw[T]:
        draw = inner(source)

        def judged() -> Any:
            if type(value := draw()) in PLAIN:
                holds = predicate(value)
            else:
                holds, value = call_on_copy(predicate, value)
            return (
                value
                if holds is True or (holds is not False and _truth(holds, value))
                else _REFUSED
            )

        return judged

    return filtered(nothing if inner is nothing else bind, _is_accepted, "filter")


def none_of(values: Sequence[object]) -> Callable[[object], bool]:
    are_plain = all(type(value) in PLAIN and value == value for value in values)

    def is_allowed(value: object) -> bool:
        if are_plain and type(value) in PLAIN:
            return value not in values
        return not any(same(value, excluded) for excluded in values)

    return is_allowed


def _own_key() -> Hashable:
    """A key that no other generator has, but that a worker's import of the same module repeats."""
    frame = users_frame()
    if frame.f_locals is not frame.f_globals:
        return object()
    place = frame.f_code.co_filename, frame.f_lasti
    _shared_at[place] += 1
    return place, _shared_at[place]


def shared(inner: Bind[T], key: Hashable) -> Bind[T]:
    name = shared, _own_key() if key is None else key

    def bind(source: Source) -> Draw[T]:
        # A later use makes no choice, and its empty span keeps the parts around it in step.
        return source.span(Span.FIELDS, source.share(name, inner(source)))

    return nothing if inner is nothing else bind


def resized(inner: Bind[T], size: int) -> Bind[T]:
    def bind(source: Source) -> Draw[T]:
        # Drawing needs the size too, because `flat_map` and `lazy` bind as they draw.
        def at_size(action: Callable[[], U]) -> U:
            outer, was_used = source.size, source.size_was_used
            source.size, source.size_was_used = size, True
            try:
                return action()
            finally:
                source.size, source.size_was_used = outer, was_used

        draw = at_size(lambda: inner(source))
        return lambda: at_size(draw)

    return nothing if inner is nothing else bind


def sized(f: Callable[[int], Generator[T]]) -> Bind[T]:
    role = "a function that returns a generator"
    return lambda source: need_generator("Arbitrary.sized", f(source.need_size()), role)(source)


def frozen(inner: Bind[T]) -> Bind[T]:
    return nothing if inner is nothing else lambda source: source.span(Span.FROZEN, inner(source))


def unprovable(inner: Bind[T]) -> Bind[T]:
    """For a generator that stands for more values than it makes, as those of URLs and paths do."""

    def bind(source: Source) -> Draw[T]:
        draw = inner(source)
        if not isinstance(source, SweepingSource):
            return draw

        def noted() -> T:
            source.endless = True
            return draw()

        return noted

    return bind


def shrunk_by(inner: Bind[T], candidates: Callable[[T], Iterable[T]]) -> Bind[T]:
    def bind(source: Source) -> Draw[T]:
        original, path = frozen(inner)(source), source.path()

        def draw() -> T:
            value = original()
            for number in path():
                found = list(islice(candidates(copy_containers(value)), number, number + 1))
                if not found:
                    raise Rejected
                # A candidate that is the value itself could be followed for ever.
                if same(found[0], value) and repr(found[0]) == repr(value):
                    raise Rejected(patience=1)
                value = found[0]
            return value

        return source.span(Span.FIELDS, draw)

    return nothing if inner is nothing else bind


def weighted(weights: Sequence[float], binds: Sequence[Bind[T]]) -> Bind[T]:
    if nothing in binds:
        rest = [pair for pair in zip(weights, binds, strict=True) if pair[1] is not nothing]
        return weighted([odds for odds, _ in rest], [bind for _, bind in rest]) if rest else nothing
    odds = (*weights,)  # a source tells one decision from another by this object's identity
    return lambda source: source.either(odds, [bind(source) for bind in binds])


def optional(inner: Bind[T]) -> Bind[T | None]:
    # None comes first, so that lowering one choice drops the whole value.
    return weighted([1, 4], [lambda source: lambda: None, inner])


def alternatives(generator: Generator[Any]) -> Sequence[object]:
    """The operands of `a | b | c`, which would otherwise give `c` half of the draws."""
    return generator._args if generator._method == "|" else [generator]


def equally(call: str, generators: Sequence[object]) -> Bind[Any]:
    if not generators:
        raise ValueError(
            f"{call} needs at least one generator, but got none.\n"
            "Hint: if they are unpacked from a list, check that it is not empty."
        )
    return weighted([1] * len(generators), [need_generator(call, g) for g in generators])


def in_proportion(call: str, pairs: Sequence[Any]) -> Bind[Any]:
    for pair in pairs:
        is_pair = isinstance(pair, tuple | list) and len(pair) == 2
        if not is_pair or isinstance(pair[0], bool) or not isinstance(pair[0], Real):
            raise TypeError(
                f"{call} needs (weight, generator) pairs, but got {show(pair)}.\n"
                f"Hint: write {call}((3, common), (1, rare))."
            )
        need_generator(call, pair[1])
    weights = [weight for weight, _ in pairs]
    if not all(0 <= weight < math.inf for weight in weights):
        raise ValueError(
            f"{call} needs weights that are finite and not negative, but got {show(weights)}.\n"
            "Hint: use 0 to turn a generator off."
        )
    if not any(weights):
        raise ValueError(
            f"{call} needs a weight above 0, but got {show(weights)}.\n"
            "Hint: a generator of weight 0 is never drawn, so raise at least one."
        )
    heaviest = max(weights)  # scaling keeps the sum within a float's range
    return weighted(
        [float(weight / heaviest) for weight in weights if weight],
        [generator._bind for weight, generator in pairs if weight],
    )


def together(binds: Sequence[Bind[Any]], source: Source) -> Draw[tuple[Any, ...]]:
    return joined([bind(source) for bind in binds])


def joined(draws: Sequence[Draw[Any]]) -> Draw[tuple[Any, ...]]:
    """One value of each. The common lengths are spelt out, which is twice as quick as a loop."""
    match draws:
        case []:
            return tuple
        case [a]:
            return lambda: (a(),)
        case [a, b]:
            return lambda: (a(), b())
        case [a, b, c]:
            return lambda: (a(), b(), c())
        case [a, b, c, d]:
            return lambda: (a(), b(), c(), d())
        case [a, b, c, d, e]:
            return lambda: (a(), b(), c(), d(), e())
        case [a, b, c, d, e, f]:
            return lambda: (a(), b(), c(), d(), e(), f())
    return lambda: tuple([draw() for draw in draws])


def fields(binds: Sequence[Bind[Any]]) -> Bind[tuple[Any, ...]]:
    if nothing in binds:
        return nothing
    return lambda source: source.span(Span.FIELDS, together(binds, source))


def tuples(call: str, generators: Iterable[object]) -> Bind[tuple[Any, ...]]:
    return fields([need_generator(call, generator) for generator in generators])


def _draw_tuple(generator: Any, source: Source) -> tuple[Any, ...]:
    source.open(Span.FIELDS)
    values: tuple[Any, ...] = ()
    for part in generator._args:
        values += (part._quick.draw(part, source),)
    source.close()
    return values


def _draw_between(generator: Any, source: Source) -> int:
    low, high = generator._args
    return source.one_integer(low, high)


def _draw_mapped(generator: Any, source: Source) -> Any:
    inner = generator._receiver
    return generator._args[0](inner._quick.draw(inner, source))


# A constant takes a choice, so as to be no simpler than others. Tuples and maps are quick only if
# their parts are, so no quick generator can contain itself.
CONSTANT = Quick(
    lambda g, source: source.item(g._args), lambda g, source: g._args[source.one_integer(0, 0)]
)
BETWEEN = Quick(lambda g, source: source.integer(*g._args), _draw_between)
MAPPED = Quick(lambda g, source: mapped(g._receiver._bind, *g._args)(source), _draw_mapped)
TUPLE = Quick(lambda g, source: tuples("tuple", g._args)(source), _draw_tuple)


def built(
    call: str, f: Callable[..., T], args: Sequence[object], named: Mapping[str, object]
) -> Bind[T]:
    parts, count, names = tuples(call, [*args, *named.values()]), len(args), list(named)

    def bind(source: Source) -> Draw[T]:
        draw = parts(source)

        def mixed() -> T:
            values = draw()
            return f(*values[:count], **dict(zip(names, values[count:], strict=True)))

        if not names:
            return lambda: f(*draw())
        return mixed if count else lambda: f(**dict(zip(names, draw())))  # noqa: B905 (it is slower)

    return nothing if parts is nothing else bind


def _run(
    f: Callable[..., T],
    args: Sequence[Any],
    named: Mapping[str, Any],
    source: Source,
    deepest: float = DEEPEST_CALLS,
) -> T:
    is_running, left = True, _DRAWS_PER_LOOK

    def draw(generator: Generator[U]) -> U:
        nonlocal left
        if not (left := left - 1):
            if not is_running:
                left = 1
                raise GenerationError(
                    "draw was called after the function given to compose had returned.\n"
                    "Hint: draw everything first, in a list and not a generator expression."
                )
            left = _DRAWS_PER_LOOK
            need_shallow(source, _run.__code__, deepest)
        if not isinstance(generator, Generator):
            need_generator("draw", generator)
        return generator._draw(source)

    outer = composing.set(draw)
    try:
        return f(draw, *args, **named)
    finally:
        composing.reset(outer)
        is_running, left = False, 1


def composed(f: Callable[..., T], args: Sequence[Any], named: Mapping[str, Any]) -> Bind[T]:
    def bind(source: Source) -> Draw[T]:
        key, call = script_key(f), (f, (*args, *named.values()))
        run = partial(_run, f, args, named, source)

        def script() -> T:
            running, mark = source.shared, len(source.choices)
            if key in running:
                return nested(source, key, call, lambda: shallow(source, len(source.choices), run))
            running[key] = call
            try:
                return run()
            except TooDeep:
                return shallow(source, mark, run)
            finally:
                del running[key]

        return source.span(Span.SCRIPT, script)

    return bind


def failing(message: str) -> Bind[Any]:
    def draw() -> NoReturn:
        raise GenerationError(message)

    return lambda source: draw
