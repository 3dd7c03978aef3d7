"""The running case, and what a predicate can say to it or ask of it."""

from __future__ import annotations

import sys
from collections.abc import Callable, Hashable, Iterator
from contextvars import ContextVar
from dis import get_instructions
from numbers import Real
from types import BuiltinMethodType, CoroutineType, FunctionType, GeneratorType, MethodType
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, TypeVar

from propcheck.engine._source import Draw, GaveUp, GenerationError, Rejected, Skip, Source, Span
from propcheck.generators._base import Bind, Generator, composing
from propcheck.generators._copy import copy
from propcheck.reporting._show import show

if TYPE_CHECKING:
    from typing_extensions import TypeForm

    from propcheck.generators._arbitrary import Arbitrary

T = TypeVar("T")
Args = tuple[Any, ...]
Choose = Callable[[tuple[int, ...]], int]
MOST_DRAWS = 100_000  # in one case, which keeps them all
_MOST_BRANCHES = 1024  # that a chooser keeps, since guards can enable any subset


class Drawn(NamedTuple):
    """One call of `draw`."""

    label: str
    value: Any
    bind: Bind[Any]
    choices: range  # the positions of its choices in the source


class Case:
    """A runner has one, and reuses it. A body that ignores it pays nothing."""

    def __init__(self, *, can_await: bool) -> None:
        self.can_await = can_await
        # Set by whoever draws the arguments.
        self.late_source: Callable[[], Source] = too_early
        self.is_replay = False  # only a replay is reported, so only its draws need copies
        self.on_checkpoint: Callable[[], object] | None = None  # where a case may never return
        self._bound: dict[tuple[Bind[Any], Source], Draw[Any]] = {}
        self.clear()

    def clear(self) -> None:
        self.is_used = False  # whether anything below has changed: the one thing a loop looks at
        self.labels: list[str] = []
        self.notes: list[str] = []
        self.counts: list[Hashable] = []  # a subject's own, which a tally sums
        self.scores: dict[str, float] = {}
        self.draws: list[Drawn] = []
        self.signals: list[BaseException] = []  # raised in the body, which may have caught them
        self.errors: list[BaseException] = []  # raised beside the body, as in a thread
        self.started: list[Any] = []  # the body's threads and tasks
        self.cause: object = None  # tells failures apart beyond type and place; it must pickle
        self.get_sample: Callable[[], Args] | None = None  # if the arguments are not the sample
        self.late: Source | None = None  # once something has been drawn after the arguments
        self._is_drawing = False

    @property
    def source(self) -> Source:
        """Where the choices after the arguments come from."""
        if self.late is None:
            self.late, self.is_used = self.late_source(), True
        return self.late

    def bound(self, bind: Callable[[Source], T]) -> T:
        """`bind(self.source)`, worked out once for all cases."""
        key: Any = (bind, self.source)
        if key not in self._bound:
            self._bound[key] = bind(key[1])  # type: ignore[assignment]
        return self._bound[key]  # type: ignore[return-value]

    def draw(self, generator: Generator[T], label: str = "") -> T:
        if self._is_drawing:
            too_early()
        if len(self.draws) >= MOST_DRAWS:
            raise GenerationError(
                f"One case called draw more than {MOST_DRAWS:,} times.\n"
                "Hint: look for a loop that never ends, or draw one list in place of its items."
            )
        if self.late is None:
            self.source.open(Span.SCRIPT)
        source, self._is_drawing = self.source, True
        start = len(source.choices)
        try:
            value = generator._draw(source)
        except (Rejected, GaveUp) as signal:
            self.signals.append(signal)
            raise
        finally:
            self._is_drawing = False
        kept = copy(value) if self.is_replay else value
        self.draws.append(Drawn(label, kept, generator._bind, range(start, len(source.choices))))
        self.checkpoint()
        return value

    def steps(
        self,
        limit: int,
        choose: Choose,
        enabled: Callable[[], tuple[int, ...]],
        *,
        is_full: bool = False,
    ) -> Iterator[int]:
        """One of the enabled indices for each of up to `limit` steps, until none is enabled.

        All that a step draws is one span, which the shrinker can delete. If `is_full`, nothing but
        shrinking makes the steps fewer.
        """
        source = self.source
        source.open(Span.LIST)
        length = source.full_length(limit) if is_full else source.length(min(1, limit), limit)
        for _ in range(length()):
            if not (options := enabled()):
                break
            source.open(Span.BRANCH)
            yield choose(options)
            source.close()
        source.close()

    def checkpoint(self) -> None:
        """Say that something has been drawn and is about to run, in case it never returns."""
        if self.on_checkpoint:
            self.on_checkpoint()

    def fail(self, error: BaseException) -> None:
        """Fail with an error that cannot be raised in the body."""
        self.errors.append(error)
        self.is_used = True


def too_early() -> NoReturn:
    raise GenerationError(
        "draw was called inside a generator's function, such as one given to map.\n"
        "Hint: use flat_map or compose to make one value depend on another."
    )


def chooser(source: Source, weights: list[float]) -> Choose:
    """A function that draws one of the given indices, by weight, to start a step.

    The choice is the index among all, and not a position among the enabled, so it keeps its
    meaning when the shrinker deletes an earlier step.
    """
    branches: dict[tuple[int, ...], Draw[int]] = {}

    def choose(enabled: tuple[int, ...]) -> int:
        if (branch := branches.get(enabled)) is None:
            if len(branches) >= _MOST_BRANCHES:
                branches.clear()
            odds = tuple(weight if at in enabled else 0 for at, weight in enumerate(weights))
            branch = branches[enabled] = source.branch(odds)
        return branch()

    return choose


running: ContextVar[Case | None] = ContextVar("propcheck_case", default=None)
# A new thread starts with an empty context. These are the threads that cases started, by identity.
thread_cases: dict[object, Case] = {}


def current_case() -> Case | None:
    case = running.get()
    if case is None and thread_cases:
        return thread_cases.get(sys.modules["threading"].current_thread())
    return case


def draw(generator: Arbitrary[T] | TypeForm[T], label: str = "") -> T:
    """A value from a generator or a type, inside a predicate, a test or a `compose` function.

    It shrinks and replays with the arguments, and a report lists it under `label`.
    """
    values: Any = generator
    if not isinstance(values, Generator):
        from propcheck.hints._resolve import as_generator

        values = as_generator("draw", values)
    if inner := composing.get():
        return inner(values)  # type: ignore[no-any-return]
    if (case := current_case()) is None:
        raise RuntimeError(
            "draw was called while no check was running.\nHint: call it inside a predicate or a "
            "@checked test. To look at some values, use the generator's sample()."
        )
    if not isinstance(label, str):
        raise TypeError(
            f"draw needs text for its label, but got {show(label)}.\n"
            "Hint: it takes one generator. For several values, call it several times."
        )
    value: T = case.draw(values, label)
    return value


def assume(condition: object) -> None:
    """Skip this case unless `condition` is true. It uses a try, and counts as skipped."""
    if condition is not True and _is_slip(condition):
        raise TypeError(
            f"A precondition is {show(condition)}, which is always true.\n"
            "Hint: call it, await the coroutine, or wrap the generator in all(...)."
        )
    if not condition:
        skip = Skip()
        if case := current_case():
            case.signals.append(skip)
            case.is_used = True
        raise skip


def _is_slip(condition: object) -> bool:
    """Other functions may be the value that is looked for, as in `assume(handler)`."""
    if isinstance(condition, FunctionType):
        return condition.__name__ == "<lambda>" and not condition.__code__.co_argcount
    return isinstance(condition, MethodType | BuiltinMethodType | GeneratorType | CoroutineType)


def when(condition: object, then: Callable[[], T]) -> T:
    """`assume(condition)`, and then `then()`: a precondition that fits in a lambda."""
    __tracebackhide__ = True
    if not callable(then):
        raise TypeError(
            f"when needs a function to call if the condition holds, but got {show(then)}.\n"
            "Hint: write when(condition, lambda: ...)."
        )
    assume(condition)
    answer = then()
    if answer is True or answer is None:
        return answer
    is_false = is_boolean(answer) and not answer
    if (is_false or isinstance(answer, GeneratorType)) and _is_dropped(sys._getframe(1)):
        if is_false:
            raise AssertionError(
                "The condition of when(...) held, and its function returned False."
            )
        raise TypeError(
            "when(...) gave a generator that nothing reads.\nHint: wrap it in all(...)."
        )
    return answer


def is_boolean(value: object) -> bool:
    kind = type(value)
    return kind is bool or (kind.__module__ == "numpy" and kind.__name__ in ("bool", "bool_"))


def _is_dropped(frame: Any) -> bool:
    """Whether nobody will see the value of the call that a frame is making."""
    steps = [*get_instructions(frame.f_code)]
    following = next(step for step in steps if step.offset > frame.f_lasti)
    if following.opname == "RETURN_VALUE":
        return frame.f_back is not None and _is_dropped(frame.f_back)
    if following.opname == "STORE_FAST":
        loads = [step.argval for step in steps if "LOAD_FAST" in step.opname]
        return not any(following.argval in (it if type(it) is tuple else [it]) for it in loads)
    return following.opname == "POP_TOP"


def label(text: str) -> None:
    """Count this case under `text` in the result's `labels`, once however often it is called."""
    if case := current_case():
        case.labels.append(str(text))
        case.is_used = True


def note(text: object) -> None:
    """Add a line to the report, if this case turns out to be the final failure."""
    if case := current_case():
        case.notes.append(str(text))
        case.is_used = True


def target(score: float, label: str = "") -> None:
    """Have the search look for inputs with a higher `score`, for each label by itself."""
    is_number = isinstance(score, Real) or type(score).__name__ == "Decimal"
    if not is_number or isinstance(score, bool) or score != score:
        raise (ValueError if is_number and score != score else TypeError)(
            f"target needs a number for its score, but got {show(score)}.\n"
            "Hint: pass something that grows as a failure gets nearer, and is never NaN."
        )
    if not isinstance(label, str):
        raise TypeError(
            f"target needs text for its label, but got {show(label)}.\n"
            "Hint: for several scores, call it once for each, with a label of its own."
        )
    if case := current_case():
        number = score if type(score) is int else float(score)
        case.scores[label] = max(number, case.scores.get(label, number))
        case.is_used = True
