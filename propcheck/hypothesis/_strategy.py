"""`SearchStrategy`, which is a generator that is made on first use, and the ways to combine it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from enum import Enum, Flag
from functools import cache, partial, reduce, wraps
from operator import or_
from threading import RLock
from time import perf_counter
from typing import Any, NoReturn, Protocol, TypeVar

from propcheck.checking import _case as native
from propcheck.engine._source import Draw, GenerationError, Source, Span
from propcheck.generators import _base as base
from propcheck.generators import _combinators as combinators
from propcheck.generators import _recursion as recursion
from propcheck.generators._arbitrary import Arbitrary, Gen
from propcheck.generators._base import Bind, Generator, location_of, need_function
from propcheck.hints._annotations import signature_of
from propcheck.hypothesis._control import NO_RUNNER, here
from propcheck.hypothesis._errors import InvalidArgument, InvalidState, Unsatisfiable, need
from propcheck.reporting._show import show

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)
Made = Generator[Any] | Bind[Any]

_MOST_REMEMBERED = 4096
_KEYS = {int, bool, str, bytes, type(None)}  # for these, equal means interchangeable
_making = RLock()


class SearchStrategy(Arbitrary[T_co]):
    """Suites count on a strategy's arguments being looked at only when a test uses it."""

    # These are on the class because a user's subclass need not call `__init__`.
    _made: Arbitrary[Any] | None = None
    _receiver: Any = None
    _quick = None
    _method = ""
    _is_being_made = _is_recursive = False

    def __init__(self, bind: Bind[T_co] | None = None, /, *call: Any, **options: Any) -> None:
        if bind:
            super().__init__(bind, *call, **options)
            self._made = Arbitrary(bind, *call, **options)

    def __repr__(self) -> str:
        return super().__repr__() if self._method else f"{type(self).__name__}()"

    def __deepcopy__(self, memo: object) -> SearchStrategy[T_co]:
        return self

    @property
    def _bind(self) -> Bind[T_co]:
        return self.arbitrary()._bind

    def _draw(self, source: Source) -> T_co:
        return (self._made or self.arbitrary())._draw(source)

    def _define(self) -> Made:
        """For a user's subclass. `later` puts another function in its place."""
        return combinators.composed(Like(self.do_draw, _run_script, self.do_draw, True), (), {})

    def arbitrary(self) -> Arbitrary[T_co]:
        if self._made:
            return self._made
        with _making:
            if self._is_being_made:  # it is defined in terms of itself
                self._is_recursive = True
                return Arbitrary(lambda source: self._bind(source), self, "arbitrary")
            self._is_being_made = True
            try:
                made: Any = self._define()
                is_bind = not isinstance(made, Generator)
                made = Arbitrary(made, self, "arbitrary") if is_bind else made
                made = made.arbitrary() if isinstance(made, SearchStrategy) else made
            except InvalidArgument:
                raise
            except (TypeError, ValueError, ArithmeticError) as error:
                raise InvalidArgument(f"{self!r} is not valid: {error}") from error
            finally:
                self._is_being_made = False
            self._made = Arbitrary.lazy(Like(self, lambda: made)) if self._is_recursive else made
            return self._made

    def do_draw(self, data: DataObject) -> Any:
        need(self._method, f"{type(self).__name__} must define do_draw.")
        return data.draw(self)

    def validate(self) -> None:
        bind_of(self)

    @property
    def is_empty(self) -> bool:
        return self._bind is base.nothing

    def example(self) -> T_co:
        need(not here.context, "example() cannot be replayed inside a test. Draw from data().")
        try:
            return self.sample(1)[0]
        except GenerationError as error:
            raise Unsatisfiable(*error.args) from None

    def map(self, pack: Callable[[T_co], T]) -> SearchStrategy[T]:
        return later(lambda: self.arbitrary().map(pack), self, "map", pack)

    def flatmap(self, expand: Callable[[T_co], Any]) -> SearchStrategy[Any]:
        return later(lambda: self.arbitrary().flat_map(expand), self, "flatmap", expand)

    def filter(self, condition: Callable[[T_co], object]) -> Any:
        # Unlike the native filter, this one hands over the value itself and no copy.
        location = location_of("filter")

        def define() -> Made:
            need_function("filter", condition)
            if (inner := self._bind) is base.nothing:
                return inner
            return lambda source: source.filtered(inner(source), condition, location)

        return later(define, self, "filter", condition)

    def __or__(self, other: Any) -> SearchStrategy[Any]:
        need(isinstance(other, Generator), "| needs two strategies, but got {}.", other)
        return one_of(self, other)


SearchStrategy._class = SearchStrategy


def later(
    define: Callable[[], Made], receiver: object, method: str, /, *args: Any, **options: Any
) -> SearchStrategy[Any]:
    """The strategy that `define` will make. The rest is the call that asked for it."""
    made: SearchStrategy[Any] = SearchStrategy.__new__(SearchStrategy)
    vars(made)["_define"] = define
    made._receiver, made._method, made._args, made._options = receiver, method, args, options
    return made


def defines(define: Callable[..., Made]) -> Callable[..., SearchStrategy[Any]]:
    """Turn a function that makes a generator into one that promises it.

    Suites ask for the same strategies again in every case, so those are remembered.
    """
    known: dict[Hashable, SearchStrategy[Any]] = {}

    @wraps(define)
    def strategy(*args: Any, **options: Any) -> SearchStrategy[Any]:
        key: Any = [*options]
        for value in (*args, *options.values()):
            if (kind := type(value)) in _KEYS or kind is SearchStrategy:
                key += kind, value
            elif kind is float:
                key += kind, value.hex()
            else:
                key = None
                break
        if not (made := known.get(key := key if key is None else tuple(key))):
            made = later(partial(define, *args, **options), strategy, "__call__", *args, **options)
            if len(known) > _MOST_REMEMBERED:
                known.clear()
            if key is not None:
                known[key] = made
        return made

    return strategy


def bind_of(strategy: object, role: str = "") -> Bind[Any]:
    if not isinstance(strategy, Generator):
        raise InvalidArgument(
            f"Expected a strategy{role and ' for '}{role}, but got {show(strategy)}.\n"
            "Hint: is a call missing? just(x) is a constant, and sampled_from(xs) picks a value."
        )
    return strategy._bind


def need_sizes(low: Any, high: Any, name: str = "size") -> None:
    for size in (low, low if high is None else high):
        need(isinstance(size, int) and size >= 0, f"{{}} is no count, for {name}.", size)
    need(high is None or low <= high, f"min_{name}={low} is above max_{name}={high}.")


class Like:
    """Calls `call`, and looks like `function` to the engine, which knows recursion by its code."""

    def __init__(self, function: object, call: Callable[..., Any], *args: Any) -> None:
        self._call = partial(call, *args)
        self.__code__ = getattr(function, "__code__", function)
        self.__closure__ = getattr(function, "__closure__", None)
        self.__defaults__ = getattr(function, "__defaults__", None)

    def __call__(self, *args: Any, **options: Any) -> Any:
        return self._call(*args, **options)


class DrawFn(Protocol):
    def __call__(self, strategy: SearchStrategy[T], label: object = None) -> T: ...


class DataObject:
    """Draws from wherever the case has got to, even after the strategy that made it is done."""

    def __init__(self, inner: Callable[[Any], Any] | None = None) -> None:
        self._inner, self._context = inner, here.context

    def __repr__(self) -> str:
        return "data(...)"

    def __deepcopy__(self, memo: object) -> DataObject:
        return self

    def draw(self, strategy: Any, label: object = None) -> Any:
        __tracebackhide__ = True
        if not isinstance(strategy, Generator):
            bind_of(strategy, "draw")
        if self._inner:
            return self._inner(strategy)
        text, context = "" if label is None else str(label), self._context
        if context is None:
            return native.draw(strategy, text)
        if context.early:
            return strategy._draw(context.early)
        if context.is_over or not (case := context.case):
            raise InvalidState("Nothing can be drawn for a test that has finished.")
        if case._is_drawing:
            return strategy._draw(case.source)
        started = perf_counter()
        value = case.draw(strategy, text)
        context.drawing_time += perf_counter() - started
        return value

    def _draw_unlisted(self, strategy: Generator[T]) -> T:
        """Without a line in the report."""
        case = self._context.case if self._context else native.current_case()
        before = len(case.draws) if case else 0
        value: T = self.draw(strategy)
        if case:
            del case.draws[before:]
        return value


def constant(make: Callable[[], T]) -> Bind[T]:
    """`make()` for each draw. Its empty span keeps the parts around it in step."""
    return lambda source: source.span(Span.FIELDS, make)


@defines
def data() -> Made:
    return constant(DataObject)


def _run_script(f: Any, takes_data: bool, draw: Any, /, *args: Any, **options: Any) -> Any:
    drawer = DataObject(draw)
    try:
        return f(drawer if takes_data else drawer.draw, *args, **options)
    finally:
        drawer._inner = None


def composite(f: Any) -> Any:
    if isinstance(f, classmethod | staticmethod):
        return type(f)(composite(f.__func__))
    signature = signature_of(f)
    parameters = [*signature.parameters.values()]
    first = parameters[0] if parameters else None
    need(
        first and first.kind <= first.VAR_POSITIONAL and first.default is first.empty,
        "@composite needs {} to take draw first, by position and with no default.",
        f,
    )
    script = Like(f, _run_script, f, False)

    @wraps(f)
    def strategy(*args: Any, **options: Any) -> SearchStrategy[Any]:
        bind = combinators.composed(script, args, options)
        return SearchStrategy(bind, f, "__call__", *args, **options)

    rest = parameters[parameters[0].kind != parameters[0].VAR_POSITIONAL :]
    vars(strategy)["__signature__"] = signature.replace(parameters=rest)
    return strategy


def _one_value(values: Sequence[T], *call: Any) -> SearchStrategy[T]:
    """Unlike `Gen.of`, it gives the very objects, which tests compare by identity."""
    return SearchStrategy(lambda source: source.item(values), *call)


def just(value: T) -> SearchStrategy[T]:
    return _one_value((value,), just, "__call__", value)


@defines
def none() -> Made:
    return just(None)


@defines
def nothing() -> Made:
    return base.nothing


def in_order(call: str, values: Any) -> Sequence[Any]:
    is_array = getattr(values, "ndim", None) == 1
    is_enum = isinstance(values, type) and issubclass(values, Enum)
    is_ordered = isinstance(values, Sequence) or type(values).__name__ == "OrderedDict"
    if not (is_array or is_enum or is_ordered):
        raise InvalidArgument(
            f"{call} needs a sequence or an enum, but got {show(values)}.\n"
            "Hint: sort it, so that a failure can be replayed."
        )
    return values if isinstance(values, range) else tuple(values)


def sampled_from(elements: Any) -> SearchStrategy[Any]:
    try:
        values = in_order("sampled_from", elements)
        if isinstance(elements, type) and issubclass(elements, Flag):
            return later(partial(_flags, elements), sampled_from, "__call__", elements)
        need(values, "sampled_from got no values. For a strategy that has none, use nothing().")
    except InvalidArgument as error:
        return later(partial(_raise, error), sampled_from, "__call__", elements)
    if isinstance(values, range):
        return later(partial(Gen.choose, values), sampled_from, "__call__", values)
    return _one_value(values, sampled_from, "__call__", values)


def _raise(error: Exception) -> NoReturn:
    raise error


def _flags(kind: Any) -> Made:
    members = [*kind.__members__.values()]
    need(members, f"{kind.__name__} has no members.")
    single = sampled_from(members)
    several = Arbitrary.list(single, max_size=len(members))
    return single | several.map(lambda some: reduce(or_, some, kind(0)))


def alternatives(strategy: Any) -> Iterable[Any]:
    """Nested choices count as one, so that each of `a | b | c` gets a third of the draws."""
    if isinstance(strategy, SearchStrategy) and strategy._receiver is one_of:
        return strategy._args
    return [strategy]


def one_of(*args: Any) -> SearchStrategy[Any]:
    if len(args) == 1 and not isinstance(args[0], Generator) and isinstance(args[0], Iterable):
        args = tuple(args[0])
    if len(args) == 1 and isinstance(args[0], SearchStrategy):
        return args[0]
    options = [*{id(each): each for arg in args for each in alternatives(arg)}.values()]

    def define() -> Made:
        binds = [bind_of(each, "one_of") for each in options]
        return combinators.weighted([1] * len(binds), binds) if binds else base.nothing

    return later(define, one_of, "__call__", *options)


@defines
def deferred(definition: Callable[[], Any]) -> Made:
    need_function("deferred", definition)

    @cache
    def defined() -> Any:
        bind_of(strategy := definition(), "what deferred's function returns")
        is_itself = getattr(strategy, "_args", None) == (definition,)
        need(not is_itself, "A deferred strategy cannot be defined as just itself.")
        return strategy

    return recursion.lazy(Like(definition, defined))


@defines
def recursive(
    base: Any, extend: Any, *, min_leaves: int | None = None, max_leaves: int = 100
) -> Made:
    need_function("recursive", extend)
    need_sizes(1 if min_leaves is None else min_leaves, max_leaves, "leaves")
    need(min_leaves != 0, "min_leaves must be 1 or more.")
    leaf, key, location = bind_of(base, "base"), object(), location_of("min_leaves")

    def extended(subtrees: Bind[Any]) -> Bind[Any]:
        inner = SearchStrategy(subtrees, recursive, "__call__", base, extend)
        return bind_of(extend(inner), "what extend returns")

    if not min_leaves or min_leaves == 1:
        return recursion.recursive(leaf, extended, max_leaves)

    def counted(source: Source) -> Draw[Any]:
        # A source forgets what was shared in choices that it throws away, as for a filter.
        draw = leaf(source)
        return lambda: source.share((key, object()), draw)()

    trees = recursion.recursive(counted, extended, max_leaves)

    def bind(source: Source) -> Draw[Any]:
        def has_enough(tree: object) -> bool:
            found = [it for it in source.shared if type(it) is tuple and it[0] is key]
            return len([*map(source.shared.pop, found)]) >= min_leaves

        return source.filtered(trees(source), has_enough, location)

    return bind


def shared(base: Any, *, key: Hashable = None) -> SearchStrategy[Any]:
    own = object() if key is None else key
    return later(lambda: combinators.shared(bind_of(base), own), shared, "__call__", base, key=key)


@defines
def runner(*, default: object = NO_RUNNER) -> Made:
    def current() -> object:
        found = here.context.runner if here.context else NO_RUNNER
        found = default if found is NO_RUNNER else found
        need(found is not NO_RUNNER, "runner() is for a method or a rule. Give it a default.")
        return found

    return constant(current)


def binds_of(strategies: Mapping[Any, object]) -> list[Bind[Any]]:
    return [bind_of(strategy, str(name)) for name, strategy in strategies.items()]
