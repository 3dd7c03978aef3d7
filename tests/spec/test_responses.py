import pytest

from propcheck import Spec
from tests.spec.models import actions


def scripted(script, **options):
    """Takes the steps in order. `?` marks a step that asks, and `!` one that answers."""
    steps = script.split()
    spec = Spec.from_(0).terminal(lambda n: True)
    for name in ("tick", "other"):
        spec = spec.action(
            name,
            lambda n: n + 1,
            when=lambda n, name=name: n < len(steps) and ("tick" in steps[n]) == (name == "tick"),
        )
    return spec.response(
        "R",
        trigger=lambda b, a: "?" in steps[b],
        response=lambda b, a: "!" in steps[b],
        cancel=lambda b, a: steps[b] == "cancel",
        **{"within": 2, "per": "tick"} | options,
    )


@pytest.mark.parametrize("mode", [Spec.exhaustive, lambda spec: spec.sample(tries=1, seed=0)])
@pytest.mark.parametrize(
    ("script", "fails_at"),
    [
        ("? tick !", None),
        ("? tick tick!", None),
        ("? tick tick", 3),
        ("? tick ? tick", 4),
        ("?! tick tick", 3),
        ("? tick cancel tick tick", None),
        ("? tick ?! tick tick", 5),
    ],
)
def test_the_countdown(mode, script, fails_at):
    report = mode(scripted(script))
    assert report.is_satisfied == (fails_at is None)
    assert (report.violation and len(report.violation.trace)) == fails_at


def test_without_per_every_step_counts():
    assert len(scripted("? wait wait", per=None).exhaustive().violation.trace) == 3


def test_what_a_walk_or_the_boundary_cuts_off_is_only_counted():
    spec = scripted("? tick tick")
    for report in (spec.sample(tries=1, steps=2), spec.boundary(lambda n: n < 2).exhaustive()):
        assert (report.is_satisfied, report.unresolved) == (True, {"R": 1})


def test_an_answer_owed_at_a_dead_end_is_a_finding():
    report = scripted("? wait tick").exhaustive()
    assert (report.is_satisfied, report.unresolved) == (False, {"R": 1})
    report.assert_satisfied(allow=["unresolved"])


def waiting(tick_when):
    return (
        Spec.from_("idle")
        .action("ask", lambda s: "asked", when=lambda s: s == "idle")
        .action("spin", lambda s: {"asked": "busy"}.get(s, "asked"), when=lambda s: s != "idle")
        .action("tick", lambda s: "idle", when=tick_when)
        .response(
            "R",
            trigger=lambda b, a: b == "idle" != a,
            response=lambda b, a: a == "idle",
            within=1,
            per="tick",
        )
    )


def test_an_answer_that_is_sure_to_come_needs_no_clock():
    spec = scripted("? wait wait !")
    assert spec.exhaustive().is_proved
    assert not spec.exhaustive(max_depth=1).is_closed


def test_a_clock_that_can_never_tick_again_is_a_finding():
    assert waiting(lambda s: s == "busy").exhaustive().is_proved
    report = waiting(lambda s: s == "idle").exhaustive()
    assert report.unresolved == {"R": 2}
    assert str(report).startswith('Unresolved: "R" can stay unanswered for ever')


def test_a_cycle_that_carries_an_obligation_fails():
    spec = Spec.from_(0).action("ask", lambda n: 1, when=lambda n: n == 0).action("idle", abs)
    spec = spec.response("R", trigger=lambda b, a: a > b, response=lambda b, a: False, within=3)
    report = spec.exhaustive()
    assert (report.states, actions(report.violation.trace)) == (2, ["ask", "idle", "idle", "idle"])
