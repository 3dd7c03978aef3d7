"""The result of a check."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, NoReturn, Self

from propcheck.checking._answer import Result
from propcheck.reporting._show import show

if TYPE_CHECKING:
    from propcheck.checking._outcome import Failure
    from propcheck.reporting._document import Block, Document, Phrase


class VacuousCheckWarning(UserWarning):
    """A check passed without testing anything, or without testing some part of its subject."""


class _FrozenCounts(Mapping[str, int]):
    """A mapping that cannot be changed, and unlike a proxy can be pickled."""

    def __init__(self, counts: Mapping[str, int]) -> None:
        self._counts = dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))

    def __getitem__(self, label: str) -> int:
        return self._counts[label]

    def __iter__(self) -> Iterator[str]:
        return iter(self._counts)

    def __len__(self) -> int:
        return len(self._counts)

    def __repr__(self) -> str:
        return repr(self._counts)


class Details(NamedTuple):
    """What a report tells beyond the result's public members."""

    parameters: Sequence[str] = ()
    shown: Sequence[Block] | None = None  # the sample, if not as values under `parameters`
    problem: str = ""  # why a result is erroneous, where no exception says so; may end in a hint
    remarks: Sequence[Phrase] = ()  # sentences for the end of any report
    origin: str = ""  # "example", "replay" or "store", if the failing input was not just drawn
    examples: int = 0  # how many given examples passed
    in_generator: bool = False  # whether `error` came from a generator
    is_unfinished: bool = False  # whether `shrink_time` ran out
    replays: tuple[int, int] = (0, 0)  # how many replays failed, out of how many
    others: Sequence[tuple[tuple[Any, ...] | None, Failure]] = ()  # smaller, for other reasons
    compared: Sequence[Phrase] = ()  # what a `Watch` saw
    replay_call: str = ""  # the line to paste, with a place for the token
    proved_size: int | None = None  # the size that a proof holds up to
    operator: str = ""  # "and" or "or", for a composed check


@dataclass(frozen=True, kw_only=True, repr=False, match_args=False)
class CheckResult(Result):
    """What a check found: `Satisfied`, `Exhausted`, `Falsified` or `Erroneous`.

    It is true only if the property was tested and held. `str()` gives the report.
    """

    property_name: str
    """The name given to `def_`. In a joined check, that of the part that decided."""
    count: int = 0
    """The tries used, with skipped ones and the failing one. Shrinking is not counted."""
    skipped: int = 0
    """The tries that a precondition or a filter threw away."""
    sample: tuple[Any, ...] | None = None
    """The smallest failing inputs, as they were before the predicate ran."""
    original_sample: tuple[Any, ...] | None = None
    """The first failing inputs."""
    error: BaseException | None = field(default=None, compare=False)
    """The exception from the run on `sample`, or from a generator."""
    seed: int | None = None
    """Makes `check(seed=...)` draw the same inputs again."""
    replay: str | None = None
    """A token that makes `check(replay=...)` run the failing case first."""
    shrinks: int = 0
    """The steps from `original_sample` to `sample`."""
    labels: Mapping[str, int] = field(default_factory=dict)
    """How often each label was counted, the commonest first."""
    notes: tuple[str, ...] = ()
    """What `note` said in the run on `sample`."""
    elapsed: float = field(default=0.0, compare=False)
    """In seconds, shrinking included."""
    parts: tuple[CheckResult, ...] = ()
    """For `and_` and `or_`, the result of each property that was checked, in order."""
    is_proved: bool = False
    """Whether `prove` tried every input."""
    is_flaky: bool = False
    """Whether the failing input passed on some replay."""
    _details: Details = field(default=Details(), compare=False)

    _state: ClassVar[str]

    def __post_init__(self) -> None:
        object.__setattr__(self, "labels", _FrozenCounts(self.labels))

    def __hash__(self) -> int:
        return hash((self._state, self.property_name, self.count, self.seed, self.replay))

    @property
    def is_satisfied(self) -> bool:
        """No input falsified the property or caused an error. True for `Exhausted` too."""
        return self._state in ("satisfied", "exhausted")

    @property
    def is_exhausted(self) -> bool:
        """No input reached the postcondition, so nothing was tested."""
        return self._state == "exhausted"

    @property
    def is_falsified(self) -> bool:
        """The predicate returned `False`, or an assertion in it failed."""
        return self._state == "falsified"

    @property
    def is_erroneous(self) -> bool:
        """Another exception was raised, or the check could not be carried out."""
        return self._state == "erroneous"

    def __bool__(self) -> bool:
        return self._state == "satisfied"

    def __repr__(self) -> str:
        words = [show(self.property_name), f"count={self.count}"]
        words += [
            f"{name}={show(value)}"
            for name in ("sample", "error")
            if (value := getattr(self, name)) is not None
        ]
        return f"{type(self).__name__}({', '.join(words)})"

    def assert_satisfied(self, *, exhausted: bool | None = None) -> Self:
        """Raise `AssertionError` with the report unless the property held.

        An exhausted result passes with a `VacuousCheckWarning`. `exhausted=False` makes it fail,
        and `exhausted=True` requires it.
        """
        __tracebackhide__ = True
        if not self.is_satisfied or (self.is_exhausted and exhausted is False):
            self._fail("")
        if exhausted and not self.is_exhausted:
            self._fail("Expected an exhausted result.\n")
        # A given example may be all that met the precondition.
        if exhausted is None and (self.is_exhausted or 0 < self.count == self.skipped):
            warnings.warn(str(self), VacuousCheckWarning, stacklevel=2)
        return self

    def assert_falsified(self) -> Self:
        """Raise `AssertionError` with the report unless the property was falsified."""
        __tracebackhide__ = True
        return self if self.is_falsified else self._fail("Expected a falsified result.\n")

    def assert_erroneous(self) -> Self:
        """Raise `AssertionError` with the report unless the result is erroneous."""
        __tracebackhide__ = True
        return self if self.is_erroneous else self._fail("Expected an erroneous result.\n")

    def _fail(self, preface: str) -> NoReturn:
        __tracebackhide__ = True
        raise AssertionError(preface + str(self)) from self.error

    def to_dict(self) -> dict[str, Any]:
        """The result as data that `json.dumps` accepts. Inputs are given by their `repr`."""

        def shown(sample: tuple[Any, ...] | None) -> list[str] | None:
            return None if sample is None else [show(value, limit=100_000) for value in sample]

        plain = ("property_name", "count", "skipped", "seed", "replay", "shrinks", "elapsed")
        states = ("is_satisfied", "is_exhausted", "is_falsified", "is_erroneous")
        return {
            "status": self._state,
            **{name: getattr(self, name) for name in (*plain, *states, "is_proved", "is_flaky")},
            "parameters": list(self._details.parameters),
            "sample": shown(self.sample),
            "original_sample": shown(self.original_sample),
            "error": None if self.error is None else show(self.error, limit=100_000),
            "problem": self._details.problem or None,
            "labels": dict(self.labels),
            "notes": list(self.notes),
            "parts": [part.to_dict() for part in self.parts],
        }

    def _runs(self) -> Iterator[tuple[int, int, Mapping[str, int]]]:
        for part in self.parts or [self]:
            yield part.count, part.skipped, part.labels

    def _document(self) -> Document:
        from propcheck.checking._report import document

        return document(self)


class Satisfied(CheckResult):
    """The property held for every input that was tried, and at least one was."""

    _state = "satisfied"


class Exhausted(CheckResult):
    """Nothing failed, but no input reached the postcondition."""

    _state = "exhausted"


class Falsified(CheckResult):
    """`sample` breaks the property."""

    __match_args__ = ("sample",)
    _state = "falsified"


class Erroneous(CheckResult):
    """The check could not decide: see `error` and the report."""

    __match_args__ = ("error",)
    _state = "erroneous"
