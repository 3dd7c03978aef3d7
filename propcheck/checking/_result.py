"""The result of a check, and its report: verdict, the inputs, what went wrong, a line to paste."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, NoReturn, Protocol, Self

from propcheck._validate import no_attribute
from propcheck.checking._case import Args
from propcheck.checking._current_test import mark_read, publish
from propcheck.reporting._document import (
    Bars,
    Block,
    Document,
    Lines,
    Listing,
    Phrase,
    Text,
    Tree,
    Values,
    counted,
    named_draws,
    share,
)
from propcheck.reporting._reportable import Reportable
from propcheck.reporting._show import show, show_named
from propcheck.reporting._traceback import error_blocks, note_lines

_MOST_LABELS = 20
_MOST_DRAWS = 100


class Result(Reportable):
    """What a `CheckResult` shares with the reports of a `Spec`: the test must look at it."""

    # A type checker that saw this would accept any attribute.
    if not TYPE_CHECKING:

        def __getattribute__(self, name: str) -> object:
            # An assertion counts only once it has been called.
            if not name.startswith(("_", "assert_")) or name in ("_state", "_passes", "_document"):
                mark_read(self)
            return object.__getattribute__(self, name)

        def __getattr__(self, name: str) -> NoReturn:
            raise no_attribute(self, name)

    @property
    def is_satisfied(self) -> bool:
        """Whether nothing failed."""
        raise NotImplementedError

    def _runs(self) -> Iterator[tuple[int, int, Mapping[str, int]]]:
        """The tries, skips and labels of each random search behind this result."""
        raise NotImplementedError

    def _published(self) -> Self:
        """As the user gets it: not yet read, and known to the test that it belongs to."""
        publish(self)
        return self


class Schedule(Protocol):
    """The order in which the actors of a race ran."""

    @property
    def preemptions(self) -> int:
        """How often an actor was stopped though it could have gone on."""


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
    origin: str = ""  # how the check came upon the failure, as in "on try 12"
    examples: int = 0  # how many given examples passed
    in_generator: bool = False  # whether `error` came from a generator
    is_unfinished: bool = False  # whether `shrink_time` ran out
    replays: tuple[int, int] = (0, 0)  # how many replays failed, out of how many
    irrelevant_draws: Sequence[int] = ()  # like `irrelevant`, for positions in `draws`
    counts: Mapping[Hashable, int] = {}  # the subject's own, summed over its cases
    is_late: bool = False  # whether some case drew after its arguments
    is_vacuous: bool = False  # whether a part of the subject was never tested, as the remarks say
    compared: Sequence[Phrase] = ()  # what a `Watch` saw
    replay_call: str = ""  # the line to paste, with a place for the token
    bound: str = ""  # what a proof is limited to, as in "up to size 3"
    noun: str = "input"  # what a proof counts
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
    draws: tuple[tuple[str, Any], ...] = ()
    """The label and value of each `draw` in the run on `sample`, as it was when drawn."""
    irrelevant: tuple[int, ...] = ()
    """The positions in `sample` where every other value that was tried failed too."""
    others: tuple[CheckResult, ...] = ()
    """The results of failures for other reasons, each shrunk and with a token of its own."""
    scores: Mapping[str, float] = field(default_factory=dict)
    """The best score that `target` was given for each label."""
    schedule: Schedule | None = None
    """For a race that failed, the order in which its actors ran."""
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
        return self._state == "satisfied" and not self._details.is_vacuous

    def __repr__(self) -> str:
        words = [show(self.property_name), f"count={self.count}"]
        words += [
            f"{name}={show(value)}"
            for name in ("sample", "error")
            if (value := getattr(self, name)) is not None
        ]
        return f"{type(self).__name__}({', '.join(words)})"

    def assert_satisfied(
        self,
        *,
        exhausted: bool | None = False,
        allow: Literal["vacuous"] | Collection[Literal["vacuous"]] = (),
    ) -> Self:
        """Raise `AssertionError` with the report unless the property was tested and held.

        `exhausted=None` accepts a result that tested nothing, and `exhausted=True` requires one.
        `allow=["vacuous"]` accepts a machine with a command that never ran, or always raised.
        """
        __tracebackhide__ = True
        allowed = [allow] if isinstance(allow, str) else [*allow]
        if unknown := [name for name in allowed if name != "vacuous"]:
            raise ValueError(
                f"assert_satisfied cannot allow {show(unknown[0])}.\n"
                "Hint: a check's only finding that can be allowed is 'vacuous'."
            )
        if not self.is_satisfied or (self.is_exhausted and exhausted is False):
            self._fail("")
        if exhausted and not self.is_exhausted:
            self._fail("Expected an exhausted result.\n")
        if self._details.is_vacuous and not allowed:
            self._fail("")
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
            "status": "vacuous" if self._details.is_vacuous else self._state,
            **{name: getattr(self, name) for name in (*plain, *states, "is_proved", "is_flaky")},
            "is_vacuous": self._details.is_vacuous,
            "parameters": list(self._details.parameters),
            "sample": shown(self.sample),
            "original_sample": shown(self.original_sample),
            "error": None if self.error is None else show(self.error, limit=100_000),
            "problem": self._details.problem or None,
            "labels": dict(self.labels),
            "notes": list(self.notes),
            "draws": [[label, show(value, limit=100_000)] for label, value in self.draws],
            "irrelevant": list(self.irrelevant),
            "scores": dict(self.scores),
            "others": [other.to_dict() for other in self.others],
            "parts": [part.to_dict() for part in self.parts],
        }

    def _as(self, state: type[CheckResult], problem: str) -> CheckResult:
        """For a subject that finds a pass to be none."""
        members = {each.name: getattr(self, each.name) for each in fields(self)}
        details = self._details._replace(problem=problem)
        return state(**{**members, "is_proved": False, "_details": details})

    def _runs(self) -> Iterator[tuple[int, int, Mapping[str, int]]]:
        for part in self.parts or [self]:
            yield part.count, part.skipped, part.labels

    def _document(self) -> Document:
        return _report(self)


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


def _report(result: CheckResult) -> Document:
    verdict, summary, blocks = _composed(result) if result.parts else _single(result)
    if result.seed is not None and not result.replay and not result.is_proved:
        blocks = [*blocks, Lines([Text(f"Seed {result.seed}.", "muted")])]
    return Document(verdict, summary, blocks)


def _composed(result: CheckResult) -> Document:
    decider = "" if result else f'"{result.property_name}", in '
    summary = f'{decider}a check joined by "{result._details.operator}"'
    # Where several parts failed, no one's own token fails the whole.
    is_shared = "." in (result.replay or "")
    documents = [_single(replace(p, replay=None) if is_shared else p) for p in result.parts]
    parts = Tree(documents, f"{counted(len(result.parts), 'part')} checked")
    return Document(_verdict(result), summary, [parts, Lines([_replay_line(result)] * is_shared)])


def _single(result: CheckResult) -> Document:
    has_case = not result.is_satisfied and not result._details.problem
    summary = _failure_summary(result) if has_case else _run_summary(result)
    blocks = [*(_failure(result) if has_case else _statistics(result)), Lines([*_closing(result)])]
    if result.others:
        count = len(result.others)
        title = f"It also fails for {'another reason' if count == 1 else f'{count} other reasons'}"
        blocks.append(Tree([*map(_single, result.others)], title))
    return Document(_verdict(result), f'"{result.property_name}" {summary}', blocks)


def _verdict(result: CheckResult) -> Text:
    if result.is_proved and not result._details.bound:
        return Text("Proved", "good")
    if result._details.is_vacuous:
        return Text("Vacuous", "warn")
    return Text(
        type(result).__name__, "good" if result else "warn" if result.is_exhausted else "bad"
    )


def _run_summary(result: CheckResult) -> str:
    details, tries = result._details, counted(result.count, "try", "tries")
    if result.is_erroneous:
        return f"after {tries}" if result.count else "was not checked"
    if result.is_exhausted:
        beside = f" but {counted(details.examples, 'example')}" if details.examples else ""
        return f"tested nothing{beside} in {tries}"
    tested = result.count - result.skipped
    if not result.is_proved:
        summary = f"passed {tested:,} of {tries}" if result.skipped else f"passed {tries}"
    elif not details.bound:
        summary = f"holds for every input, {tested:,} in all"
    else:
        summary = f"proved {details.bound}, on {counted(tested, details.noun)}"
    if details.examples:
        summary += f", and {counted(details.examples, 'example')}"
    if result.skipped:
        summary += f"; {result.skipped:,} skipped ({share(result.skipped, result.count)})"
    return summary


def _statistics(result: CheckResult) -> Iterator[Block]:
    if result._details.problem:
        yield Lines([result._details.problem])
    elif 0 < result.count == result.skipped:
        hint = "Hint: generate inputs that meet the precondition, with bounds or .map()."
        yield Lines(
            [f"Every {'generated ' * bool(result._details.examples)}input was skipped.", hint]
        )
    elif result.is_exhausted:
        yield Lines(["Hint: give it more tries, or more time."])
    if labels := list(result.labels.items()):
        # A property labels its cases. A machine counts its commands, many to a case.
        cases, commands = result.count - result.skipped, sum(result.labels.values())
        yield Bars(labels[:_MOST_LABELS], commands if result._details.counts else cases)
        if rest := labels[_MOST_LABELS:]:
            yield Lines([Text(f"... and {counted(len(rest), 'rarer label')}", "muted")])


def _failure_summary(result: CheckResult) -> str:
    details = result._details
    summary = details.origin or f"on try {result.count:,}"
    if details.in_generator:
        summary = f"could not draw its input {summary}"
    elif result.skipped and summary.startswith("on try"):
        summary += f" ({result.skipped:,} skipped)"
    if details.is_unfinished:
        return f"{summary}, not fully shrunk"
    return summary + (f", shrunk in {counted(result.shrinks, 'step')}" if result.shrinks else "")


def _failure(result: CheckResult) -> Iterator[Block]:
    details = result._details
    if details.shown is not None:
        yield from details.shown
    elif result.sample is not None:
        yield from _inputs(result, result.sample)
    if result.error is not None:
        yield from error_blocks(result.error, details.compared)
    elif details.compared:
        yield Listing(details.compared)
    elif details.shown is None:
        yield Lines(["The predicate returned False."])
    yield note_lines(result.notes)
    yield Lines([*_caveats(result)])


def _inputs(result: CheckResult, sample: Args) -> Iterator[Block]:
    details = result._details
    drawn = named_draws(result.draws)
    named = [*zip(details.parameters, sample, strict=True), *drawn]
    remarks = dict.fromkeys(
        [*result.irrelevant, *(len(sample) + at for at in details.irrelevant_draws)],
        "or any other value",
    )
    if named:
        yield Values(named[: len(sample) + _MOST_DRAWS], remarks)
    if rest := drawn[_MOST_DRAWS:]:
        yield Lines([Text(f"... and {counted(len(rest), 'more draw')}", "muted")])


def _caveats(result: CheckResult) -> Iterator[Phrase]:
    details = result._details
    if result.is_flaky:
        failed, replays = details.replays
        yield Text(f"Flaky: this input failed {failed} of {counted(replays, 'replay')}.", "warn")
        yield "Hint: look for state kept between cases, a clock, or unseeded randomness."
    if details.is_unfinished:
        yield "Shrinking ran out of time, so a smaller input may fail too. Raise shrink_time."


def _closing(result: CheckResult) -> Iterator[Phrase]:
    details = result._details
    yield from details.remarks
    if result.shrinks and result.original_sample:
        yield Text(f"Before shrinking: {_inline(details, result.original_sample)}", "muted")
    if result.replay:
        yield _replay_line(result)


def _replay_line(result: CheckResult) -> str:
    call = result._details.replay_call.format(token=f'"{result.replay}"')
    return f"Seed {result.seed}. Replay this case with {call}"


def _inline(details: Details, sample: Args) -> str:
    if not details.parameters:
        return f"a run of {counted(len(sample), 'step')}"
    return show_named(details.parameters, sample)
