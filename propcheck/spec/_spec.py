"""`Spec`: the front for declaring a state machine and checking it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Set
from dataclasses import replace
from itertools import islice
from os import PathLike
from typing import TYPE_CHECKING, Any, Generic, TypeVar, TypeVarTuple, Unpack

from propcheck._validate import (
    need_at_most,
    need_count,
    need_functions,
    need_name,
    need_positive,
    not_callable,
    refuse_options,
    without_none,
)
from propcheck.checking._asserts import need_asserts
from propcheck.checking._settings import Settings
from propcheck.checking._settings import given as given_settings
from propcheck.reporting._document import Block, Document, Lines, Text, counted
from propcheck.reporting._show import show
from propcheck.reporting._traceback import error_blocks
from propcheck.spec import _drawing
from propcheck.spec._conform import Implementation, conform_everywhere
from propcheck.spec._declarations import (
    Action,
    Definition,
    Eventually,
    Fault,
    Invariant,
    LeadsTo,
    Never,
    Reachable,
    Requirement,
    Response,
    Rule,
    Scope,
    Settles,
    need_names,
)
from propcheck.spec._faults import FaultReport, try_faults
from propcheck.spec._logs import LogCheck, LogReport
from propcheck.spec._report import SpecReport, Step
from propcheck.spec._search import Limits, explore
from propcheck.spec._states import distinct, need_shallow, need_state
from propcheck.spec._walks import Walks

S = TypeVar("S")
T = TypeVar("T")
Arg = TypeVarTuple("Arg")  # None, or one. With overloads, mypy loses the types in some lambdas.

_STEP = "before, after"
_MAX_STATES = 10_000_000
_MAX_LOG_STATES = 100_000
_MAX_ARGUMENTS = _MAX_STEPS = _MAX_DRAWN = 1_000_000
_WALK_STEPS = 50
_DRAWN, _DRAWN_IN_A_NOTEBOOK = 200, 40  # states


class Spec(Generic[S]):
    """A state machine with its requirements. Start with `Spec.from_`.

    A spec is immutable: each declaration returns a new one. Its states are immutable too, and
    are told apart by `==`, `hash` and the types of their parts.
    """

    __slots__ = ("_definition",)

    def __init__(self, definition: Definition) -> None:
        if not isinstance(definition, Definition):
            raise not_callable(self, "Spec.from_(initial_state)")
        self._definition = definition

    @staticmethod
    def from_(*initial: T) -> Spec[T]:
        """A spec that starts in any of these states."""
        if not initial or any(state is None for state in initial):
            raise ValueError(f"Spec.from_ needs initial states other than None, but got {initial}.")
        for state in initial:
            need_shallow(state)
            need_state(state)
        return Spec(Definition(distinct(initial)))

    def action(
        self,
        name: str,
        step: Callable[[S, *Arg], S],
        *,
        over: Iterable[Any] | None = None,
        when: Callable[[S, *Arg], object] | None = None,
        weight: float = 1,
    ) -> Spec[S]:
        """Something that can happen `when` its guard holds: `step` returns the next state.

        With `over`, a finite list of arguments, both take `(state, arg)`. `weight` is how
        likely a random walk is to pick this action from those that are enabled.
        """
        actions, call = self._definition.actions, f"Spec.action({name!r})"
        need_name("Spec.action", name, [action.name for action in actions])
        arguments = None if over is None else _finite_arguments(call, over)
        _need_checks(
            call, "state, arg" if arguments else "state", step=step, **without_none(when=when)
        )
        need_positive(call, "weight", weight)
        return self._with(actions=(*actions, Action(name, step, arguments, when, weight)))

    def invariant(
        self, id: str, holds: Callable[[S], object], *, text: str | None = None
    ) -> Spec[S]:
        """`holds` must be true in every state, the initial ones included."""
        _need_checks(f"Spec.invariant({id!r})", "state", holds=holds)
        return self._require(Invariant(id, text, holds))

    def reachable(
        self, id: str, goal: Callable[[S], object], *, text: str | None = None
    ) -> Spec[S]:
        """`goal` must be true in some state."""
        _need_checks(f"Spec.reachable({id!r})", "state", goal=goal)
        return self._require(Reachable(id, text, goal))

    def rule(
        self,
        id: str,
        *,
        then: Callable[[S, S], object],
        when: Callable[[S, S], object] | None = None,
        on: str | Iterable[str] | None = None,
        arg: Callable[[Any], object] | None = None,
        text: str | None = None,
    ) -> Spec[S]:
        """`then(before, after)` must be true on each step that matches `on`, `arg` and `when`."""
        call = f"Spec.rule({id!r})"
        _need_checks(call, _STEP, then=then, **without_none(when=when))
        return self._require(Rule(id, text, then, when, _scope(call, on, arg)))

    def never(
        self,
        id: str,
        forbidden: Callable[[S, S], object],
        *,
        when: Callable[[S, S], object] | None = None,
        on: str | Iterable[str] | None = None,
        arg: Callable[[Any], object] | None = None,
        text: str | None = None,
    ) -> Spec[S]:
        """`forbidden(before, after)` must be false on each matching step, as for `rule`."""
        call = f"Spec.never({id!r})"
        _need_checks(call, _STEP, forbidden=forbidden, **without_none(when=when))
        return self._require(Never(id, text, forbidden, when, _scope(call, on, arg)))

    def response(
        self,
        id: str,
        *,
        trigger: Callable[[S, S], object],
        response: Callable[[S, S], object],
        within: int,
        per: str | Iterable[str] | None = None,
        cancel: Callable[[S, S], object] | None = None,
        text: str | None = None,
    ) -> Spec[S]:
        """After a `trigger`, a later step must be a `response` or a `cancel`.

        It must come no later than step number `within` after the trigger, counting only steps of
        the action `per` if that is given. A second trigger does not extend the deadline.
        """
        call = f"Spec.response({id!r})"
        _need_checks(call, _STEP, trigger=trigger, response=response, **without_none(cancel=cancel))
        within = need_count(call, "within", within, least=1)
        clock = _action_names(call, "per", per)
        unit = sum(earlier.mask for earlier in self._definition.all(Response)) + 1
        return self._require(Response(id, text, trigger, response, cancel, within, clock, unit))

    def eventually(
        self, id: str, goal: Callable[[S], object], *, text: str | None = None
    ) -> Spec[S]:
        """Every fair run must reach a state where `goal` is true, which may be its first."""
        _need_checks(f"Spec.eventually({id!r})", "state", goal=goal)
        return self._require(Eventually(id, text, goal))

    def leads_to(
        self,
        id: str,
        trigger: Callable[[S], object],
        goal: Callable[[S], object],
        *,
        text: str | None = None,
    ) -> Spec[S]:
        """In every fair run, `goal` must be true in or after each state where `trigger` is."""
        _need_checks(f"Spec.leads_to({id!r})", "state", trigger=trigger, goal=goal)
        return self._require(LeadsTo(id, text, goal, trigger))

    def settles(self, id: str, holds: Callable[[S], object], *, text: str | None = None) -> Spec[S]:
        """In every fair run, `holds` must be true from some point on."""
        _need_checks(f"Spec.settles({id!r})", "state", holds=holds)
        return self._require(Settles(id, text, holds))

    def fair(self, action: str | Iterable[str], *, strong: bool = False) -> Spec[S]:
        """Count only the runs that give each argument of this action, or of these, its turn.

        One that is enabled for good must be taken again and again. With `strong=True`, so must
        one that is enabled again and again.
        """
        names = _action_names("Spec.fair", "action", () if action is None else action)
        if not isinstance(strong, bool):
            raise TypeError(f"Spec.fair needs True or False for strong, but got {show(strong)}.")
        if strong:
            return self._with(strongly_fair=self._definition.strongly_fair + names)
        return self._with(weakly_fair=self._definition.weakly_fair + names)

    def terminal(self, predicate: Callable[[S], object]) -> Spec[S]:
        """Dead ends where `predicate` holds are intended. Any other is a deadlock."""
        _need_checks("Spec.terminal", "state", predicate=predicate)
        return self._with(terminals=(*self._definition.terminals, predicate))

    def boundary(self, predicate: Callable[[S], object]) -> Spec[S]:
        """Go on only from states where `predicate` holds. The step that leaves is still checked."""
        _need_checks("Spec.boundary", "state", predicate=predicate)
        return self._with(boundaries=(*self._definition.boundaries, predicate))

    def symmetry(self, key: Callable[[S], Hashable]) -> Spec[S]:
        """Count states with equal keys as one. A search spot-checks that they behave alike."""
        _need_checks("Spec.symmetry", "state", key=key)
        if self._definition.symmetry:
            raise ValueError("The spec already has a symmetry.\nHint: combine both in one key.")
        return self._with(symmetry=key)

    def fault(
        self,
        name: str,
        perturb: Callable[[S, S], S],
        *,
        when: Callable[[S, S], object] | None = None,
        on: str | Iterable[str] | None = None,
        arg: Callable[[Any], object] | None = None,
        caught_by: str | None = None,
    ) -> Spec[S]:
        """A bug that the requirements should notice, or the one named by `caught_by`.

        In `faults` and `sample_faults`, `perturb(before, after)` replaces the result of each
        matching step.
        """
        faults, call = self._definition.faults, f"Spec.fault({name!r})"
        need_name("Spec.fault", name, [fault.name for fault in faults])
        _need_checks(call, _STEP, perturb=perturb, **without_none(when=when))
        fault = Fault(name, perturb, when, _scope(call, on, arg), caught_by)
        return self._with(faults=(*faults, fault))

    def exhaustive(
        self,
        *,
        max_states: int = _MAX_STATES,
        max_depth: int | None = None,
        time: float | None = None,
        progress: bool | None = None,
    ) -> SpecReport[S]:
        """Visit every state, nearest first, and stop at a violation with a shortest trace.

        Then decide the liveness requirements, if there are any.
        """
        limits = _limits("Spec.exhaustive", max_states, max_depth, time, progress)
        return explore(self._complete(), limits)[1]._published()

    def faults(
        self,
        *,
        max_states: int = _MAX_STATES,
        max_depth: int | None = None,
        time: float | None = None,
        progress: bool | None = None,
    ) -> FaultReport[S]:
        """Search without faults, and then once with each. The limits apply to each search."""
        limits = _limits("Spec.faults", max_states, max_depth, time, progress)
        definition = self._with_faults()
        first, baseline = explore(definition, limits)
        deadlocks = first.deadlocks
        del first  # Its states would double the memory that the next one needs.
        report = try_faults(
            baseline, lambda fault: explore(definition, limits, fault, deadlocks)[1]
        )
        return report._published()

    def sample(
        self, *, tries: int | None = None, steps: int = _WALK_STEPS, **settings: Unpack[Settings]
    ) -> SpecReport[S]:
        """Take `tries` random walks, 1,000 by default, of up to `steps` steps. Shrink a failure.

        The other settings, such as `seed`, `time`, `replay` and `workers`, are those of `check`.
        """
        walks = Walks(self._complete())
        return walks.report(_settings("Spec.sample", tries, steps, settings))._published()

    def sample_faults(
        self, *, tries: int | None = None, steps: int = _WALK_STEPS, **settings: Unpack[Settings]
    ) -> FaultReport[S]:
        """`sample` without faults, and then once with each. One not caught is inconclusive."""
        definition = self._with_faults()
        chosen = _settings("Spec.sample_faults", tries, steps, settings)
        baseline = Walks(definition).report(chosen)
        chosen |= {"seed": baseline.seed, "store": False}
        chosen.pop("replay", None)

        def check(fault: Fault) -> SpecReport[S]:
            report = Walks(definition, fault).report(chosen)
            return replace(report, deadlock_trace=None) if baseline.deadlocks else report

        return try_faults(baseline, check)._published()

    def conform(
        self,
        create: Callable[[], T],
        apply: Callable[[T, Step[S]], object],
        *,
        close: Callable[[T], object] | None = None,
        exhaustive: bool = False,
        tries: int | None = None,
        steps: int | None = None,
        max_states: int | None = None,
        max_depth: int | None = None,
        **settings: Unpack[Settings],
    ) -> SpecReport[S]:
        """Hold an implementation to the spec, along random walks as in `sample`.

        Each walk calls `apply(implementation, step)` on a fresh `create()`, and then `close`.
        `apply` returns whether the two agree, or else uses `assert`. An exception fails.

        With `exhaustive=True` it tries every transition, each at the end of a shortest path, and
        takes the limits of `exhaustive` in place of the settings of `sample`. State that only the
        implementation has can hide a bug from that one path, so run both.
        """
        call, definition = "Spec.conform", self._complete()
        need_functions(call, "", create=create)
        _need_checks(call, "implementation, step", apply=apply)
        need_functions(call, "implementation", **without_none(close=close))
        implementation = Implementation(create, apply, close, definition.actions)
        if not exhaustive:
            refuse_options(
                f"{call} without exhaustive=True", max_states=max_states, max_depth=max_depth
            )
            chosen = _settings(call, tries, _WALK_STEPS if steps is None else steps, settings)
            return Walks(definition, implementation=implementation).report(chosen)._published()
        time, progress = settings.pop("time", None), settings.pop("progress", None)
        settings.pop("seed", None)  # Harmless, and one seed is often passed everywhere.
        refuse_options(f"{call} with exhaustive=True", tries=tries, steps=steps, **settings)
        most = _MAX_STATES if max_states is None else max_states
        limits = _limits(call, most, max_depth, time, progress)
        return conform_everywhere(definition, implementation, limits)._published()

    def check_log(
        self,
        entries: Iterable[T],
        matches: Callable[[T, Step[S]], object],
        *,
        silent: str | Iterable[str] = (),
        max_states: int = _MAX_LOG_STATES,
    ) -> LogReport[S]:
        """Check that some run from an initial state explains the entries, in order, and is safe.

        `matches(entry, step)` says whether a step could have written an entry. Any number of steps
        of the `silent` actions may come between. `entries` is read once, and not kept. The check
        gives up if more than `max_states` states are possible at one place in the log.
        """
        call, definition = "Spec.check_log", self._complete()
        if isinstance(entries, str | bytes | PathLike | set | frozenset) or not isinstance(
            entries, Iterable
        ):
            raise TypeError(
                f"{call} needs an iterable of entries in order, but got {show(entries)}.\n"
                "Hint: pass a list, an open file, or text.splitlines()."
            )
        _need_checks(call, "entry, step", matches=matches)
        if isinstance(silent, Iterable) and not isinstance(silent, str):
            silent = tuple(silent)
        names = () if silent == () else _action_names(call, "silent", silent) or ()
        need_names(call, "silent", names, [action.name for action in definition.actions])
        most = need_count(call, "max_states", max_states, least=1)
        return LogCheck(definition, matches, names, most).run(entries)._published()

    def to_mermaid(self, max_states: int = _DRAWN) -> str:
        """The state graph as a Mermaid flowchart. One node stands for the states left out.

        It leaves out more if Mermaid would otherwise refuse the chart as too large.
        """
        need_count("Spec.to_mermaid", "max_states", max_states, least=1)
        return _drawing.to_mermaid(self._complete(), max_states)

    def to_dot(self, max_states: int = _DRAWN) -> str:
        """The state graph in Graphviz's DOT. One node stands for the states left out."""
        need_at_most("Spec.to_dot", "max_states", max_states, _MAX_DRAWN, "draw a smaller model")
        return _drawing.to_dot(_drawing.state_graph(self._complete(), max_states)[0])

    def __repr__(self) -> str:
        return f"<Spec with {self._contents()}>"

    def __bool__(self) -> bool:
        raise TypeError("A spec is neither true nor false.\nHint: check it with .exhaustive().")

    # A type checker that saw this would accept any attribute.
    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> object:
            if name in ("check", "check_async", "prove", "assert_satisfied"):
                raise AttributeError(
                    f"A spec has no {name}.\n"
                    "Hint: call .exhaustive() to visit every state, or .sample() for random walks."
                )
            return object.__getattribute__(self, name)

    def _repr_html_(self) -> str:
        from propcheck.reporting._html import to_html

        try:
            graph, is_whole = _drawing.state_graph(self._complete(), _DRAWN_IN_A_NOTEBOOK)
            note = f"Too many states to draw here (over {_DRAWN_IN_A_NOTEBOOK}): see to_dot()."
            blocks: list[Block] = [graph if is_whole else Lines([Text(note, "muted")])]
        except Exception as error:
            blocks = error_blocks(error)
        return to_html(Document(Text("Spec"), self._contents(), blocks))

    def _contents(self) -> str:
        it = self._definition
        parts = {"action": it.actions, "requirement": it.requirements, "fault": it.faults}
        return ", ".join(counted(len(items), noun) for noun, items in parts.items())

    def _with(self, **changes: Any) -> Spec[S]:
        return Spec(replace(self._definition, **changes))

    def _require(self, requirement: Requirement) -> Spec[S]:
        requirements = self._definition.requirements
        need_name(f"Spec.{requirement.kind}", requirement.id, [each.id for each in requirements])
        return self._with(requirements=(*requirements, requirement))

    def _complete(self) -> Definition:
        self._definition.need_complete()
        return self._definition

    def _with_faults(self) -> Definition:
        if not self._definition.faults:
            raise ValueError("The spec has no faults.\nHint: add one with .fault(name, perturb).")
        return self._complete()


def _scope(call: str, on: str | Iterable[str] | None, arg: Callable[[Any], object] | None) -> Scope:
    _need_checks(call, "arg", **without_none(arg=arg))
    return Scope(_action_names(call, "on", on), arg)


def _settings(call: str, tries: int | None, steps: int, settings: Settings) -> dict[str, Any]:
    need_at_most(call, "steps", steps, _MAX_STEPS, "take more walks, with tries= or time=")
    refuse_options(call, size=settings.get("size"), max_failures=settings.get("max_failures"))
    return given_settings(call, {**settings, "tries": tries, "size": steps})


def _limits(
    call: str, max_states: int, max_depth: int | None, time: float | None, progress: bool | None
) -> Limits:
    need_count(call, "max_states", max_states, least=1)
    if max_depth is not None:
        need_count(call, "max_depth", max_depth, least=0)
    if time is not None:
        need_positive(call, "time", time)
    return Limits(max_states, max_depth, time, progress)


def _need_checks(call: str, parameters: str, **functions: object) -> None:
    """For the functions that a verdict rests on, and so any `assert` in them too."""
    need_functions(call, parameters, **functions)
    for role, function in functions.items():
        need_asserts(call, function, is_verdict=role not in ("step", "perturb"))


def _action_names(call: str, option: str, names: str | Iterable[str] | None) -> Any:
    if names is None:
        return None
    listed = (
        tuple(names) if isinstance(names, Iterable) and not isinstance(names, str) else (names,)
    )
    if not listed or not all(isinstance(name, str) for name in listed):
        raise (TypeError if listed else ValueError)(
            f"{call} needs one or more action names for {option}, but got {show(names)}."
        )
    return listed


def _finite_arguments(call: str, over: Iterable[Hashable]) -> tuple[Hashable, ...]:
    if not isinstance(over, Iterable):
        raise TypeError(
            f"{call} needs a list of arguments for over, but got {show(over)}.\n"
            "Hint: a spec tries every argument. For generated ones, use Machine."
        )
    if isinstance(over, str | bytes):
        raise TypeError(
            f"{call} needs a list of arguments for over, but got {show(over)}.\n"
            f"Hint: write [{show(over)}] for one argument, or list({show(over)}) to split it."
        )
    # A set's order differs between processes, and a seed must mean the same walk in each.
    listed = sorted(over, key=show) if isinstance(over, Set) else over
    arguments = tuple(islice(listed, _MAX_ARGUMENTS + 1))
    if not 0 < len(arguments) <= _MAX_ARGUMENTS:
        raise ValueError(
            f"{call} needs 1 to {_MAX_ARGUMENTS:,} arguments in over, but got "
            + ("more." if arguments else "an empty list.\nHint: leave it out to take none.")
        )
    need_shallow(arguments)
    try:
        distinct = set(arguments)
    except TypeError:
        raise TypeError(
            f"{call} needs hashable arguments in over, but got {show(arguments)}.\n"
            "Hint: use tuples, NamedTuples or frozen dataclasses."
        ) from None
    if len(distinct) < len(arguments):
        raise ValueError(
            f"{call} got duplicate arguments in over: {show(arguments)}.\n"
            "Hint: list each once. To Python, 1, 1.0 and True are the same."
        )
    return arguments
