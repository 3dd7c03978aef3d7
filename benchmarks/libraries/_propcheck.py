"""The vocabulary in propcheck."""

from propcheck import Arbitrary, Gen, Machine, Property, Spec, assume
from propcheck import from_type as from_type

SIMPLEST_CHARACTER = "a"

binary = Arbitrary.bytes
booleans = Gen.boolean
dates = Gen.date
datetimes = Gen.datetime
decimals = Gen.decimal
dicts = Arbitrary.dict
floats = Gen.float
integers = Gen.integer
just = Gen.of
lists = Arbitrary.list
one_of = Arbitrary.one_of
optional = Arbitrary.optional
recursive = Arbitrary.recursive
sampled_from = Gen.choose
sets = Arbitrary.set
timedeltas = Gen.timedelta
timezones = Gen.timezone
tuples = Arbitrary.tuple


def text(alphabet=None, **sizes):
    return Arbitrary.string(Gen.choose(alphabet) if alphabet else Gen.char(), **sizes)


def words(**sizes):
    return Arbitrary.string(Gen.choose("a", "z"), **sizes)


def flat_map(generator, f):
    return generator.arbitrary().flat_map(f)


def discard():
    assume(False)


def falsify(generators, predicate, *, tries, seed):
    claim = Property.def_("benchmark").for_all(*generators).such_that(predicate)
    result = claim.check(tries=tries, seed=seed, progress=False, explain=False)
    if result.is_erroneous:
        raise RuntimeError(str(result))
    return result.sample


def run_machine(actual, model, commands, invariant, close, tries, seed):
    machine = Machine.def_("benchmark", actual=actual, model=model, close=close)
    for it in commands:
        machine = machine.command(
            it.name, *it.generators, actual=it.actual, model=it.model, when=it.when
        )
    machine.invariant("holds", invariant).check(
        tries=tries, seed=seed, progress=False
    ).assert_satisfied()


def run_walks(initial, actions, invariant, steps, tries, seed):
    spec = Spec.from_(initial).invariant("HOLDS", invariant)
    for name, (step, when) in actions.items():
        spec = spec.action(name, step, when=when)
    assert spec.sample(tries=tries, steps=steps, seed=seed, progress=False)
