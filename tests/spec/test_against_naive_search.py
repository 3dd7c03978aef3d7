"""`exhaustive` and `sample` against a search that is too plain to be wrong, on generated specs."""

from collections import Counter
from typing import NamedTuple

from propcheck import Arbitrary, Gen, Property, Spec, label


class Model(NamedTuple):
    tables: list  # for each action, each state's successor, or None where it is disabled
    bad_states: set
    bad_steps: set
    outside: set
    responses: list  # (triggering steps, answering steps, cancelling steps, within, per)


state = Gen.choose(0, 4)
some_steps = Arbitrary.set(Gen.tuple(state, state), max_size=12)
rare = Gen.frequency((3, Gen.of(0)), (1, Gen.of(1)))
models = Arbitrary.build(
    Model,
    Arbitrary.list(
        Arbitrary.list(Gen.optional(state), min_size=5, max_size=5), min_size=2, max_size=3
    ),
    rare.flat_map(lambda n: Arbitrary.set(state, max_size=n)),
    rare.flat_map(lambda n: Arbitrary.set(Gen.tuple(state, state), max_size=2 * n)),
    Arbitrary.set(Gen.choose(1, 4), max_size=1),
    Arbitrary.list(
        Arbitrary.tuple(
            some_steps, some_steps, some_steps, Gen.choose(1, 4), Gen.of(None, "0", "1")
        ),
        max_size=2,
    ),
)


def spec_of(model):
    def among(steps):
        return lambda b, a: (b, a) in steps

    spec = Spec.from_(0).boundary(lambda s: s not in model.outside)
    for name, table in enumerate(model.tables):
        spec = spec.action(str(name), table.__getitem__, when=lambda s, t=table: t[s] is not None)
    for id, (trigger, answer, cancel, within, per) in enumerate(model.responses):
        spec = spec.response(
            f"R{id}",
            trigger=among(trigger),
            response=among(answer),
            cancel=among(cancel),
            within=within,
            per=per,
        )
    spec = spec.invariant("I", lambda s: s not in model.bad_states)
    return spec.never("N", among(model.bad_steps))


def naive(model):
    """The length of a shortest violation, or else the counts."""
    if 0 in model.bad_states:
        return 0
    level, seen, depths, edges = [(0, (0,) * len(model.responses))], set(), {0: 0}, set()
    for depth in range(1, 1000):
        seen.update(level)
        following = set()
        for before, countdowns in level:
            for name, table in enumerate(model.tables):
                if (after := table[before]) is None or before in model.outside:
                    continue
                step, left = (before, after), []
                for count, (ask, answer, cancel, within, per) in zip(
                    countdowns, model.responses, strict=True
                ):
                    if count and step in answer | cancel:
                        count = 0
                    elif count and per in (None, str(name)):
                        count -= 1
                        if not count:
                            return depth
                    left.append(within if step in ask and not count else count)
                if after in model.bad_states or step in model.bad_steps:
                    return depth
                edges.add((name, step))
                depths.setdefault(after, depth)
                following.add((after, tuple(left)))
        if not (level := following - seen):
            break
    inside = set(depths) - model.outside
    triggered = {
        f"R{id}": sum(step in ask for _, step in edges)
        for id, (ask, *_) in enumerate(model.responses)
    }
    return {
        "states": len(inside),
        "transitions": len(edges),
        "depth": max(depths[s] for s in inside),
        "pruned": len(depths) - len(inside),
        "deadlocks": len(inside - {before for _, (before, _) in edges}),
        "triggered": triggered | {"I": len(inside), "N": len(edges)},
    }


def test_exhaustive_agrees_with_a_naive_search():
    def agree(model):
        expected, report = naive(model), spec_of(model).exhaustive()
        label(report.violation.requirement[0] if report.violation else "closed")
        if isinstance(expected, int):
            assert len(report.violation.trace) == expected
        else:
            assert report.is_closed
            assert {name: getattr(report, name) for name in expected} == expected

    result = Property.def_("agrees").for_all(models).asserting(agree).check(tries=2000, seed=1)
    result.assert_satisfied()
    assert min(Counter(result.labels)[kind] for kind in ("I", "N", "R", "closed")) >= 20


def test_a_sampled_violation_is_one_that_exhaustive_finds():
    def agree(model):
        spec = spec_of(model)
        if violation := spec.sample(tries=10, steps=12, seed=0).violation:
            label("violated")
            assert len(violation.trace) >= len(spec.exhaustive().violation.trace)
            for step in violation.trace:
                assert model.tables[int(step.action)][step.before] == step.after

    result = Property.def_("agrees").for_all(models).asserting(agree).check(tries=200, seed=1)
    assert result.assert_satisfied().labels["violated"] >= 20
