"""What a generator may ask for. Each kind of source answers in its own way."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple, TypeAlias, TypeVar

from propcheck.engine._domains import Alphabet, Bound, Choice, Floats

T = TypeVar("T")
Draw: TypeAlias = Callable[[], T]
Uniform: TypeAlias = Callable[[], float]
Propose: TypeAlias = Callable[[Uniform], Iterable[int]]
Fits: TypeAlias = Callable[[Any], bool]

_MOST_BOUND = 1000  # a `flat_map` can bind something new in every case


class Span(Enum):
    """What a run of choices made, which tells the shrinker what is worth trying on it."""

    FIELDS = auto()  # a fixed number of parts
    LIST = auto()  # a length, then that many parts
    BRANCH = auto()  # an option, then whatever that alternative draws
    SCRIPT = auto()  # whatever some code chose to draw
    NODE = auto()  # one level of a recursive value
    FROZEN = auto()  # may be deleted whole, but not edited


class Location(NamedTuple):
    """A filter or unique collection, and the call that made it."""

    what: str
    file: str
    line: int
    instruction: int  # tells apart two on one line
    is_collection: bool = False


class Share(NamedTuple):
    """A value that lasts as long as the choices that made it."""

    value: Any
    source: Source
    start: int


# These are not `Exception`s, so that a user's `except Exception` around a draw lets them pass.
class Rejected(BaseException):
    """The choices make no value. `patience` is how many neighbours of them are worth a try."""

    def __init__(self, patience: int = 0) -> None:
        self.patience = patience


class Skip(BaseException):
    """The user's code declined this case."""

    # A case remembers each skip, lest a bare `except` swallow it. Set this to let the case go on.
    is_handled = False

    def __str__(self) -> str:
        return "assume() was given a false condition, and no check was running to skip the case"


class GaveUp(BaseException):
    """Redrawing found nothing acceptable in this case."""

    def __init__(self, location: Location, seconds: float) -> None:
        self.location, self.seconds = location, seconds


class GenerationError(Exception):
    """A generator could not make a value."""


class Seen:
    """The keys in a unique collection so far, hashable or not."""

    def __init__(self) -> None:
        self._hashable: set[object] = set()
        self._others: list[object] = []

    def admit(self, key: object) -> bool:
        """Remember `key`, and say whether it was new."""
        # The two kinds can be equal, as a set and a frozenset are.
        if key in self._others:
            return False
        before = len(self._hashable)
        try:
            self._hashable.add(key)
        except TypeError:
            if key in list(self._hashable):
                return False
            self._others.append(key)
            return True
        return len(self._hashable) > before


class Source(ABC):
    """Supplies choices. Most methods are called once, at binding, and return a closure.

    A generator draws exactly one part: either one choice, or one span that holds more parts. That
    keeps the parts around an edited one in step while shrinking.
    """

    def __init__(self, size: int | None) -> None:
        self.size = size
        self.size_was_used = False
        self.choices: list[Choice] = []
        # Values that last for one case, which its arguments and its late draws all see.
        self.shared: dict[object, Any] = {}
        self._bound: dict[object, Draw[Any]] = {}

    def forget_case(self) -> None:
        """Drop what the last case left. Every kind of source calls this before the next."""
        self.shared.clear()
        if len(self._bound) > _MOST_BOUND:
            self._bound.clear()

    def bind_once(self, key: object, bind: Callable[[Source], Draw[T]]) -> Draw[T]:
        """`bind(self)`, or what it gave for this key before. That holds at least for the case."""
        if (draw := self._bound.get(key)) is None:
            draw = self._bound[key] = bind(self)
        return draw

    def share(self, key: object, draw: Draw[T]) -> Draw[T]:
        """`draw` the first time in a case, and after that the same value, with no choice made."""

        def shared() -> T:
            if key not in self.shared:
                start = len(self.choices)
                self.shared[key] = Share(draw(), self, start)
            value: T = self.shared[key].value
            return value

        return shared

    def need_size(self) -> int:
        if self.size is None:
            raise GenerationError(
                "A generator here depends on the size, and prove() was given none.\n"
                "Hint: call prove(size=3), say, or give every collection a max_size."
            )
        self.size_was_used = True
        return self.size

    @abstractmethod
    def integer(self, low: Bound, high: Bound, origin: int = 0) -> Draw[int]:
        """A quantity, simplest at `origin`."""

    @abstractmethod
    def real(self, domain: Floats) -> Draw[float]: ...

    @abstractmethod
    def char(self, alphabet: Alphabet) -> Draw[str]: ...

    @abstractmethod
    def length(self, low: int, high: int) -> Draw[int]:
        """The first choice of a `Span.LIST`."""

    @abstractmethod
    def branch(self, weights: tuple[float, ...]) -> Draw[int]:
        """An index, with odds in proportion to `weights`. Starts a `Span.BRANCH`.

        Pass the same tuple object wherever the decision is the same, so that it can be repeated.
        """

    @abstractmethod
    def extra(self, count: int) -> Draw[int]:
        """0 for an ordinary value, or the number of one of `count` given ones."""

    @abstractmethod
    def path(self) -> Draw[tuple[int, ...]]:
        """The candidates to follow in a user's shrinker: none, until shrinking extends it."""

    def one_integer(self, low: Bound, high: Bound, origin: int = 0) -> int:
        """A single draw from `integer`, for bounds that depend on earlier choices."""
        return self.integer(low, high, origin)()

    def pick(self, count: int) -> Draw[int]:
        """A position among `count` things."""
        return self.integer(0, count - 1)

    def item(self, items: Sequence[T]) -> Draw[T]:
        """One of `items`, by its position."""
        position = self.pick(len(items))
        return lambda: items[position()]

    def full_length(self, high: int) -> Draw[int]:
        """A `length` that a random source always makes `high`, so that only shrinking lowers it."""
        return self.length(0, high)

    def even(self, count: int) -> Draw[int]:
        """Like `pick`, with no bias of any kind."""
        return self.integer(0, count - 1)

    def favour(self, draw: Draw[T], propose: Propose, fits: Fits | None = None) -> Draw[T]:
        """`draw`, whose `integer` choices a random source often takes from `propose`.

        Where `draw` returns just its choices, a proposal that `fits` their bounds can stand for it.
        """
        return draw

    def memory(self, empty: T) -> T:
        """Where a drawn value records its use: `empty`, or what it recorded in an earlier run."""
        return empty

    def open(self, kind: Span) -> None:  # noqa: B027
        """Start a span, where a closure will not do. Spans left open end with the case."""

    def close(self) -> None:  # noqa: B027
        """End the innermost span."""

    def span(self, kind: Span, draw: Draw[T]) -> Draw[T]:
        return draw

    def either(self, weights: tuple[float, ...], draws: Sequence[Draw[T]]) -> Draw[T]:
        option = self.branch(weights)
        return self.span(Span.BRANCH, lambda: draws[option()]())

    def sequence(self, item: Draw[T], low: int, high: int) -> Draw[list[T]]:
        length = self.length(low, high)
        return self.span(Span.LIST, lambda: [item() for _ in range(length())])

    def text(self, alphabet: Alphabet, low: int, high: int) -> Draw[str]:
        chars = self.sequence(self.char(alphabet), low, high)
        return lambda: "".join(chars())

    def binary(self, low: int, high: int) -> Draw[bytes]:
        values = self.sequence(self.integer(0, 255), low, high)
        return lambda: bytes(values())

    def node(self, key: object, draw: Draw[T]) -> Draw[T]:
        """`draw`, which may lead back to a node with the same `key`."""
        return self.span(Span.NODE, draw)

    @abstractmethod
    def filtered(
        self, draw: Draw[T], accept: Callable[[T], object], location: Location
    ) -> Draw[T]: ...

    @abstractmethod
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
        """A `sequence` whose items' keys all differ. `ordered` says whether order matters."""
