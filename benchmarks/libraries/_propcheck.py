"""The vocabulary in propcheck."""

from propcheck import Arbitrary, Gen, Property, assume

SIMPLEST_CHARACTER = "a"

binary = Arbitrary.bytes
booleans = Gen.boolean
dates = Gen.date
datetimes = Gen.datetime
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
    result = claim.check(tries=tries, seed=seed, progress=False)
    if result.is_erroneous:
        raise RuntimeError(str(result))
    return result.sample
