"""Calling a class's constructor on drawn arguments, which it may refuse."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from propcheck.generators._arbitrary import Arbitrary
from propcheck.generators._gen import Gen
from propcheck.hints._forms import show_type
from propcheck.hints._rules import keep
from propcheck.hints._site import Site, how_to_supply
from propcheck.reporting._show import show

_LEFT_OUT = object()
_REJECTED = object()
_IS_LEFT_OUT = Gen.frequency((3, Gen.of(False)), (1, Gen.of(True)))


def sometimes_left_out(argument: Arbitrary[Any]) -> Arbitrary[Any]:
    """A named argument for `instances` that is not always passed. Shrinks towards passing it."""
    # The value is drawn either way, or the shrinker would leave it out to save choices.
    return Arbitrary.build(lambda out, value: _LEFT_OUT if out else value, _IS_LEFT_OUT, argument)


def instances(
    site: Site,
    make: Callable[..., Any],
    by_position: Sequence[Arbitrary[Any]],
    by_name: Mapping[str, Arbitrary[Any]],
    *,
    has_validators: bool = False,
    spreads_last: bool = False,
) -> Arbitrary[Any]:
    """Instances of `site.owner`. What its validators turn down is drawn again."""
    name, place = show_type(site.owner), site.place(site.owner)

    def call(*args: Any, **named: Any) -> Any:
        args = (*args[:-1], *args[-1]) if spreads_last else args
        named = {key: value for key, value in named.items() if value is not _LEFT_OUT}
        try:
            return make(*args, **named)
        except Exception as error:
            if has_validators and isinstance(error, ValueError):
                return _REJECTED
            shown = [*map(show, args), *(f"{key}={show(value)}" for key, value in named.items())]
            with suppress(AttributeError):  # A frozen exception takes no note.
                error.add_note(
                    f"Cannot generate {name}{place}: going by its type hints, propcheck called "
                    f"{name}({', '.join(shown)}).\nHint: {how_to_supply(name)}"
                )
            raise

    calls = Arbitrary.build(call, *by_position, **by_name)
    if has_validators:
        return keep(calls, lambda made: made is not _REJECTED, f"the validators of {name}")
    return calls
