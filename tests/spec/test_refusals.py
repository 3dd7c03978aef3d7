import itertools

import pytest

from propcheck import Gen, Machine, Spec
from tests.spec.models import ring

SPEC = ring(3)
BARE = Machine.def_("m", actual=list)
MODELLED = Machine.def_("m", actual=list, model=list)


def step(before, after):
    return True


def response(**options):
    return SPEC.response("R", trigger=step, response=step, **{"within": 1} | options)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: Spec(0), "use Spec.from_"),
        (lambda: Spec.from_(), "needs initial states"),
        (lambda: Spec.from_([0]), "must be hashable"),
        (lambda: Spec.from_(0).exhaustive(), "no actions"),
        (lambda: bool(SPEC), "neither true nor false"),
        (lambda: SPEC.action("inc", abs), "duplicate name 'inc'"),
        (lambda: SPEC.action(" ", abs), "not blank"),
        (lambda: SPEC.action(abs, abs), "needs a name first"),
        (lambda: SPEC.action("a", 3), "but got 3"),
        (lambda: SPEC.action("a", lambda s: s, over=[1]), r"\(state, arg\), but it takes \(s\)"),
        (lambda: SPEC.action("a", min, over=[]), "an empty list"),
        (lambda: SPEC.action("a", min, over=itertools.count()), "but got more"),
        (lambda: SPEC.action("a", min, over=Gen.boolean()), "use Machine"),
        (lambda: SPEC.action("a", min, over="al"), r"write \['al'\] for one argument"),
        (lambda: SPEC.action("a", min, over=b"al"), r"or list\(b'al'\) to split it"),
        (lambda: SPEC.action("a", min, over=[[]]), "hashable arguments"),
        (lambda: SPEC.action("a", min, over=[1, True]), "duplicate arguments"),
        (lambda: SPEC.action("a", abs, weight=0), "weight to be positive"),
        (lambda: SPEC.action("a", abs, weight="1"), "a number for weight"),
        (lambda: SPEC.invariant("I", bool).reachable("I", bool), "duplicate name 'I'"),
        (lambda: SPEC.rule("R", then=step, on="icn").sample(), "did you mean 'inc'"),
        (lambda: SPEC.rule("R", then=step, on=[]), "one or more action names"),
        (lambda: SPEC.rule("R", then=step, arg=bool).exhaustive(), "none of its actions has over"),
        (
            lambda: (
                SPEC.action("a", min, over=[1]).rule("R", then=step, arg=[].append).exhaustive()
            ),
            "returned None",
        ),
        (lambda: response(per="tock").exhaustive(), "unknown name 'tock' in per"),
        (lambda: response(within=0), "at least 1"),
        (lambda: response(within=1.5), "an integer for within"),
        (lambda: SPEC.fault("f", step, caught_by="X").faults(), "'X' in caught_by"),
        (lambda: SPEC.faults(), "no faults"),
        (lambda: SPEC.boundary(bool).exhaustive(), "excludes the initial state 0"),
        (lambda: SPEC.symmetry(abs).symmetry(abs), "already has a symmetry"),
        (lambda: SPEC.exhaustive(max_states=0), "at least 1"),
        (lambda: SPEC.sample(sede=1), "did you mean seed"),
        (lambda: SPEC.sample(steps=10**12), "steps to be at most 1,000,000"),
        (lambda: SPEC.conform(list, step, steps=10**12), "steps to be at most 1,000,000"),
        (lambda: SPEC.to_dot(10**12), "max_states to be at most 1,000,000"),
        (lambda: SPEC.fair("icn").exhaustive(), "did you mean 'inc'"),
        (lambda: SPEC.fair(None), "one or more action names"),
        (lambda: SPEC.fair("inc", strong="yes"), "True or False for strong"),
        (lambda: SPEC.leads_to("L", step, bool), r"trigger to be a function of \(state\)"),
        (lambda: SPEC.settles("S", bool).symmetry(abs).exhaustive(), "with a symmetry"),
        (lambda: SPEC.check_log("run.log", step), "an open file"),
        (lambda: SPEC.check_log({1, 2}, step), "entries in order"),
        (lambda: SPEC.check_log(3, step), "an iterable of entries"),
        (lambda: SPEC.check_log([], lambda entry: True), r"function of \(entry, step\)"),
        (lambda: SPEC.check_log([], step, silent=["icn"]), "did you mean 'inc'"),
        (lambda: SPEC.check_log([], step, max_states=0), "at least 1"),
        (lambda: SPEC.sample(size=1), "no use for size"),
        (lambda: SPEC.conform(list, step, max_states=1), "no use for max_states"),
        (lambda: SPEC.conform(list, step, exhaustive=True, tries=1), "no use for tries"),
        (lambda: Machine("m"), "use Machine.def_"),
        (lambda: Machine.def_("m", actual=[]), "actual to be a function"),
        (lambda: BARE.check(), "no commands"),
        (lambda: BARE.command("c", actual=len, model=len), "give Machine.def_ a model"),
        (lambda: BARE.command("c", [1, 2], actual=list.append), "Gen.choose"),
        (lambda: BARE.command("c", actual=list.append), r"function of \(object\)"),
        (lambda: BARE.command("c", actual=len, raises="KeyError"), "exception classes"),
        (lambda: MODELLED.command("c", actual=len), "needs model="),
        (lambda: MODELLED.invariant("i", len), r"\(actual, model\)"),
    ],
)
def test_a_mistake_is_refused_by_name(mistake, message):
    with pytest.raises((TypeError, ValueError), match=message):
        mistake()


def test_check_points_to_the_ways_to_check_a_spec():
    with pytest.raises(AttributeError, match=r"no check.\nHint: call .exhaustive\(\).*.sample\(\)"):
        SPEC.check()
    with pytest.raises(AttributeError, match="'Spec' object has no attribute 'other'"):
        SPEC.other()
