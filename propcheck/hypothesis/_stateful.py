"""`RuleBasedStateMachine`, whose rules are the steps of one case."""

from __future__ import annotations

import inspect
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial, wraps
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar
from unittest import TestCase

from propcheck.checking._case import Args, Case, chooser
from propcheck.engine._random import RandomSource
from propcheck.engine._source import Skip, Source
from propcheck.generators._base import Generator
from propcheck.hypothesis._control import NO_RUNNER, here
from propcheck.hypothesis._errors import FailedHealthCheck, InvalidDefinition, need
from propcheck.hypothesis._run import OPTIONS, LayerSubject, run
from propcheck.hypothesis._settings import Said, Verbosity
from propcheck.hypothesis._settings import settings as Settings
from propcheck.hypothesis._strategy import SearchStrategy, binds_of
from propcheck.reporting._document import Block, Lines, Text
from propcheck.reporting._show import show

T = TypeVar("T")
_WIDEST = 1000  # characters of one argument in a script
_FULL_RUNS = 0.8  # the share that has every step. The rest stop anywhere.
_PARTIAL_RUNS = 0.5  # the share that leaves out some rules, so that others can pile up
_NONE: Any = object()


class Saved(NamedTuple):
    variable: str
    value: Any


class Bundle(SearchStrategy[T]):
    def __init__(self, name: str, *, consume: bool = False) -> None:
        self.name, self.consume = name, consume
        self._steps: tuple[tuple[bool, Any], ...] = ()  # its filters (true) and maps, in order

    def __repr__(self) -> str:
        return f"consumes(Bundle({self.name!r}))" if self.consume else f"Bundle({self.name!r})"

    def _with(self, *steps: tuple[bool, Any], consume: bool = False) -> Bundle[Any]:
        twin = Bundle[Any](self.name, consume=self.consume or consume)
        twin._steps = (*self._steps, *steps)
        return twin

    def filter(self, condition: Any) -> Any:
        return self._with((True, condition))

    def map(self, pack: Any) -> Any:
        return self._with((False, pack))

    def _define(self) -> Any:
        def draw(source: Source) -> Any:
            if (saved := self._take(source)) is None:
                raise Skip
            return saved.value

        return lambda source: partial(draw, source)

    def _through_steps(self, value: Any) -> Any:
        for is_filter, function in self._steps:
            if is_filter and not function(value):
                return _NONE
            value = value if is_filter else function(value)
        return value

    def _take(self, source: Source) -> Saved | None:
        """One of its values, counted from the newest, if it has any."""
        machine: Any = here.context.runner if here.context else None
        need(isinstance(machine, RuleBasedStateMachine), "A Bundle is only for a machine's rules.")
        kept: list[Saved] = machine._propcheck_bundles[self.name]
        values: dict[int, Any] = {}
        places: Sequence[int] = range(len(kept))
        if any(is_filter for is_filter, _ in self._steps):
            values = {at: self._through_steps(saved.value) for at, saved in enumerate(kept)}
            places = [at for at, value in values.items() if value is not _NONE]
        if not places:
            return None
        at = places[-1 - source.one_integer(0, len(places) - 1)]
        saved = kept.pop(at) if self.consume else kept[at]
        value = values[at] if values else self._through_steps(saved.value)
        return saved if value is saved.value else Saved("", value)


def consumes(bundle: Bundle[T]) -> Bundle[T]:
    need(isinstance(bundle, Bundle), "consumes needs a Bundle, but got {}.", bundle)
    return bundle._with(consume=True)


class MultipleResults(Generic[T]):
    def __init__(self, values: Sequence[T]) -> None:
        self.values = values

    def __iter__(self) -> Iterator[T]:
        return iter(self.values)


def multiple(*args: T) -> MultipleResults[T]:
    return MultipleResults(args)


class _Role(NamedTuple):
    """What decorators have said about a method."""

    kind: str = ""  # the decorator's name
    function: Any = None
    strategies: dict[str, Any] = {}  # noqa: RUF012
    targets: tuple[Bundle[Any], ...] = ()
    preconditions: tuple[Callable[[Any], object], ...] = ()
    check_during_init: bool = False


def _marked(function: Any, condition: Any = None, **changes: Any) -> Any:
    """A wrapper, because one function may be made into several rules."""
    role = getattr(function, "_propcheck_role", _Role())
    if role.kind and changes:
        raise InvalidDefinition(
            f"{function.__name__} has both @{role.kind} and @{changes['kind']}."
        )
    role = role._replace(**changes, **({"function": function} if changes else {}))
    role = role._replace(preconditions=role.preconditions + (condition,) * bool(condition))
    if role.kind == "initialize" and role.preconditions:
        raise InvalidDefinition(f"{function.__name__} cannot have @initialize and a precondition.")

    @wraps(function)
    def method(*args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        return function(*args, **kwargs)

    vars(method)["_propcheck_role"] = role
    return method


def _rule(kind: str, /, *, targets: Any = (), target: Any = None, **strategies: Any) -> Any:
    need(not targets or target is None, f"@{kind} takes target or targets, and not both.")
    targets = tuple(targets) if target is None else (target,)
    for each in targets:
        need(isinstance(each, Bundle), "A target must be a Bundle, but got {}.", each)
    for name, each in strategies.items():
        need(isinstance(each, Generator), f"@{kind} needs a strategy for {name}.")
    return partial(_marked, kind=kind, strategies=strategies, targets=targets)


rule = partial(_rule, "rule")
initialize = partial(_rule, "initialize")


def invariant(*, check_during_init: bool = False) -> Any:
    return partial(_marked, kind="invariant", check_during_init=check_during_init)


def precondition(precond: Callable[[Any], object]) -> Any:
    return partial(_marked, condition=precond)


class _TestCaseOf:
    """Gives each class of machine one `unittest.TestCase`."""

    def __get__(self, instance: object, machine: Any) -> Any:
        if "_propcheck_test_case" not in vars(machine):

            class MachineTest(TestCase):
                settings = Settings(deadline=None)

                def runTest(self) -> None:
                    __tracebackhide__ = True
                    run_state_machine_as_test(machine, settings=self.settings)

            vars(MachineTest.runTest)["is_hypothesis_test"] = True
            MachineTest.__name__ = f"{machine.__name__}.TestCase"
            MachineTest.__qualname__ = f"{machine.__qualname__}.TestCase"
            MachineTest.__module__ = machine.__module__
            machine._propcheck_test_case = MachineTest
        return machine._propcheck_test_case


class RuleBasedStateMachine:
    TestCase: ClassVar[Any] = _TestCaseOf()
    _propcheck_bundles: dict[str, list[Saved]]

    def __init__(self) -> None:
        pass

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"

    def teardown(self) -> None:
        """Called at the end of each run, whether or not it failed."""


class _Definition:
    """The methods of one class of machine."""

    def __init__(self, kind: type) -> None:
        if "settings" in dir(kind) and isinstance(kind.settings, Settings):  # type: ignore[attr-defined]
            raise InvalidDefinition(f"{kind.__name__}.settings is not read. Use @settings on it.")
        members = {name: inspect.getattr_static(kind, name) for name in dir(kind)}
        found = [(name, getattr(it, "_propcheck_role", None)) for name, it in members.items()]
        roles = [(name, role) for name, role in found if isinstance(role, _Role)]
        for name, role in roles:
            if not role.kind:
                raise InvalidDefinition(f"{name} has a precondition, but is no rule or invariant.")
            binds_of(role.strategies)
        self.rules, self.starts, self.invariants = (
            [(name, role) for name, role in roles if role.kind == wanted]
            for wanted in ("rule", "initialize", "invariant")
        )
        if not self.rules:
            raise InvalidDefinition(f"{kind.__name__} has no rules.")
        # How many values each rule takes from each bundle, at the least.
        self.needs = [_needs(role) for _, role in self.rules]
        self.code = [role.function for _, role in roles]

    def chooser(self, source: Source) -> Any:
        return chooser(source, [1.0] * len(self.rules))


def _needs(role: _Role) -> list[tuple[str, int]]:
    bundles = [each for each in role.strategies.values() if isinstance(each, Bundle)]
    taken = Counter[str]()
    most: dict[str, int] = {}
    for bundle in bundles:
        most[bundle.name] = taken[bundle.name] + 1
        taken[bundle.name] += bundle.consume
    return [*most.items()]


class _Run:
    """One machine, from its first step to its last."""

    def __init__(self, subject: _Machines, case: Case, machine: Any, script: list[str]) -> None:
        self._subject, self._case, self._machine, self._script = subject, case, machine, script
        self._definition = subject.definition(type(machine))
        self._bundles = vars(machine)["_propcheck_bundles"] = defaultdict[str, list[Saved]](list)
        self._made = Counter[str]()
        self._is_told = case.is_replay or subject.settings.verbosity >= Verbosity.verbose
        self._left_out: set[int] = set()

    def run(self) -> None:
        definition, case, limit = self._definition, self._case, self._subject.limit
        source, starts = case.source, [*definition.starts]
        self._check(is_starting=bool(starts))
        while starts:
            self._step(*starts.pop(source.one_integer(0, len(starts) - 1)))
            self._check(is_starting=bool(starts))
        # Neither takes a choice: a run replays just as well with every rule and the whole limit.
        if isinstance(source, RandomSource):
            random = source.random
            if random() > _FULL_RUNS:
                limit = 1 + int(random() * limit)
            if random() < _PARTIAL_RUNS:
                share = random()
                self._left_out = {at for at in range(len(definition.rules)) if random() < share}
        for at in case.steps(limit, case.bound(definition.chooser), self._enabled, is_full=True):
            if self._step(*definition.rules[at]):
                self._check(is_starting=False)

    def _enabled(self) -> tuple[int, ...]:
        everything = range(len(self._definition.rules))
        for places in ((at for at in everything if at not in self._left_out), everything):
            if enabled := tuple(filter(self._is_enabled, places)):
                return enabled
        raise InvalidDefinition(
            "No rule can run: each has a false precondition, or needs a bundle that is empty."
        )

    def _is_enabled(self, at: int) -> bool:
        for name, count in self._definition.needs[at]:
            if len(self._bundles[name]) < count:
                return False
        return self._allows(self._definition.rules[at][1])

    def _allows(self, role: _Role) -> bool:
        return not role.preconditions or all(holds(self._machine) for holds in role.preconditions)

    def _step(self, name: str, role: _Role) -> bool:
        """False if a bundle's filter left no value to call the rule with."""
        case, source, values, variables = self._case, self._case.source, {}, {}
        has_filter = any(getattr(it, "_steps", ()) for it in role.strategies.values())
        before = {key: kept[:] for key, kept in self._bundles.items()} if has_filter else {}
        for parameter, strategy in role.strategies.items():
            if not isinstance(strategy, Bundle):
                values[parameter] = strategy._draw(source)
            elif saved := strategy._take(source):
                variables[parameter], values[parameter] = saved
            else:
                self._bundles.update(before)
                return False
        line, drawn = len(self._script), len(case.draws)
        words = ["..."]
        if self._is_told:
            words = [f"{k}={variables.get(k) or show(v, _WIDEST)}" for k, v in values.items()]
        self._script.append(f"state.{name}({', '.join(words)})")
        case.checkpoint()
        try:
            returned = self._subject.timed(case, role.function, self._machine, **values)
        finally:
            if self._is_told and case.draws[drawn:]:
                words = [show(each.value, _WIDEST) for each in case.draws[drawn:]]
                self._script[line] += f"  # drew {', '.join(words)}"
        if not role.targets:
            _refuse_result(name, returned)
        elif (names := self._save(role, returned)) and self._is_told:
            self._script[line] = f"{names} = {self._script[line]}"
        return True

    def _save(self, role: _Role, returned: object) -> str:
        """Put a result in its bundles, and give the left side of its line in the script."""
        is_several, first, names = isinstance(returned, MultipleResults), role.targets[0].name, []
        for value in returned if isinstance(returned, MultipleResults) else [returned]:
            names.append(f"{first}_{self._made[first]}")
            self._made[first] += 1
            for target in role.targets:
                self._bundles[target.name].append(Saved(names[-1], value))
        return ", ".join(names) + "," * (is_several and len(names) == 1)

    def _check(self, *, is_starting: bool) -> None:
        for name, role in self._definition.invariants:
            if (role.check_during_init or not is_starting) and self._allows(role):
                self._script.append(f"state.{name}()")
                _refuse_result(name, role.function(self._machine))
                self._script.pop()  # only one that fails is worth a line


def _refuse_result(name: str, returned: object) -> None:
    if returned is not None:
        if inspect.iscoroutine(returned):
            returned.close()
        raise FailedHealthCheck(
            f"{name} returned {show(returned)}, which nothing would look at.\n"
            "Hint: use assert, or give the rule a target. Rules cannot be async."
        )


class _Machines(LayerSubject):
    def __init__(self, factory: Any, chosen: Settings) -> None:
        super().__init__(getattr(factory, "__name__", "machine"), chosen, NO_RUNNER)
        self._factory, self.limit = factory, chosen.stateful_step_count
        self._definitions: dict[type, _Definition] = {}
        code = self.definition(factory).code if isinstance(factory, type) else []
        self.options = OPTIONS._replace(code=code)

    def definition(self, kind: type) -> _Definition:
        if kind not in self._definitions:
            need(issubclass(kind, RuleBasedStateMachine), f"{kind} is no RuleBasedStateMachine.")
            self._definitions[kind] = _Definition(kind)
        return self._definitions[kind]

    def body(self, case: Case, args: Args) -> None:
        machine = self.context.runner = self._factory()
        script = [f"state = {type(machine).__name__}()"]
        case.get_sample = lambda: tuple(script)
        run = _Run(self, case, machine, script)
        try:
            run.run()
        finally:
            script.append("state.teardown()")
            if self.settings.verbosity >= Verbosity.verbose:
                print(*script, sep="\n")
            machine.teardown()

    def show(self, sample: Args) -> Sequence[Block]:
        return [Lines([Text(line, "code") for line in sample])]


def run_state_machine_as_test(state_machine_factory: Any, *, settings: Any = None) -> None:
    __tracebackhide__ = True
    factory = state_machine_factory
    if settings is None:
        settings = factory.TestCase.settings if hasattr(factory, "TestCase") else None
    need(isinstance(settings, Settings | None), "Expected settings, but got {}.", settings)
    said = getattr(factory, "_propcheck_said", Said())
    run(_Machines(factory, settings or Settings(deadline=None)), said, factory)
