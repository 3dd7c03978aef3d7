"""What `@checked` knows about a test: its options, and which parameters it can generate."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any, NamedTuple

from propcheck.checking._case import Args
from propcheck.checking._predicate import Statement
from propcheck.checking._property import Claim
from propcheck.checking._subject import Options as SubjectOptions
from propcheck.checking._subject import Stage
from propcheck.generators._constants import kept
from propcheck.reporting._show import show

if TYPE_CHECKING:
    from propcheck.hints._registry import Registry
    from propcheck.testing._case import Case

TEST_ATTRIBUTE = "_propcheck_test"
OPTIONS_ATTRIBUTE = "_propcheck_options"
POSITIONAL = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)


class Options(NamedTuple):
    """The arguments of one `@checked`."""

    settings: dict[str, Any]
    registry: Registry | None
    examples: Sequence[object]
    fresh_fixtures: bool | None

    def over(self, farther: Options) -> Options:
        return Options(
            farther.settings | self.settings,
            farther.registry if self.registry is None else self.registry._over(farther.registry),
            self.examples or farther.examples,
            farther.fresh_fixtures if self.fresh_fixtures is None else self.fresh_fixtures,
        )


class CheckedTest:
    def __init__(
        self, function: Callable[..., Any], signature: inspect.Signature, options: Options | None
    ) -> None:
        self.function, self.signature = function, signature
        self.is_explicit = options is not None  # as opposed to being a method of a checked class
        self.own_options = options or Options({}, None, (), None)
        self.owner: type | None = None  # the checked class that defines it
        self.is_method = next(iter(signature.parameters), None) in ("self", "cls")
        self.case: Case | None = None  # set while a framework is to run just this case

    def options(self, cls: type | None) -> Options:
        """Its own options, over those of the class that it runs in and of that class's bases."""
        bases = getattr(cls or self.owner, "__mro__", ())
        layers = filter(None, (vars(base).get(OPTIONS_ATTRIBUTE) for base in bases))
        return reduce(Options.over, layers, self.own_options)

    def candidates(self, decorated: object) -> list[str]:
        """The parameters to generate, unless the caller supplies them."""
        parameters = list(self.signature.parameters.values())
        return [
            parameter.name
            for parameter in parameters[self.is_method + mock_count(decorated) :]
            if parameter.kind in POSITIONAL
            and parameter.annotation is not parameter.empty
            and parameter.default is parameter.empty
        ]

    def claim(self, names: Sequence[str], options: Options, stage: Stage) -> Claim[*Args]:
        """The property that `stage` holds for generated values of the named parameters."""
        from propcheck.hints._resolve import generator_for_parameter

        binds = [
            generator_for_parameter(self.function, name, options.registry)._bind for name in names
        ]
        examples = [as_arguments(example, names) for example in options.examples]
        about = SubjectOptions(
            names,
            examples,
            code=[self.function],
            watched=self.function,
            replay_call="@checked(replay={token})",
        )
        return Claim(Statement(self.function.__name__, binds, [stage], options=about))


def checked_test(decorated: object) -> CheckedTest | None:
    """The record travels through other decorators, as `functools.wraps` copies attributes."""
    test = getattr(getattr(decorated, "__func__", decorated), TEST_ATTRIBUTE, None)
    return test if isinstance(test, CheckedTest) else None


def mock_count(decorated: object) -> int:
    """How many positional arguments `mock.patch` decorators will add to a call."""
    patches: Iterable[Any] = getattr(decorated, "patchings", ())
    # By name, since the `mock` package has a sentinel of its own.
    return sum(
        not patch.attribute_name and show(patch.new) == "sentinel.DEFAULT" for patch in patches
    )


def as_arguments(example: object, names: Sequence[str]) -> Args:
    values = example if type(example) is tuple else (example,)
    if len(values) != len(names):
        raise TypeError(
            f"Each of examples= needs a value for each of {', '.join(names)}, "
            f"but one is {show(example)}.\n"
            "Hint: give a list of tuples, with the values in the order of the parameters."
        )
    return kept("examples=", values)
