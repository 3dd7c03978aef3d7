"""The three questions to ask of a generator: always, sometimes and smallest."""

from propcheck import Property

SEEDS = (1, 2, 3)


def claim(predicate, *generators):
    return Property.def_("test").for_all(*generators).such_that(predicate)


def always(generator, condition, **settings):
    """Every value meets the condition."""
    __tracebackhide__ = True
    for seed in SEEDS:
        result = claim(condition, generator).check(seed=seed, **{"tries": 300, **settings})
        result.assert_satisfied(exhausted=False)


def sometimes(generator, condition, **settings):
    """A check finds a value that meets the condition."""
    __tracebackhide__ = True
    for seed in SEEDS:
        search = claim(lambda value: not condition(value), generator)
        search.check(seed=seed, shrink=False, **settings).assert_falsified()


def smallest(generator, condition=lambda value: True, **settings):
    """The value that every seed shrinks to, among those that meet the condition."""
    __tracebackhide__ = True
    search = claim(lambda value: not condition(value), generator)
    found = [search.check(seed=seed, **settings).assert_falsified().sample[0] for seed in SEEDS]
    first = found[0]
    assert all(value == first or repr(value) == repr(first) for value in found), found
    return first


def every_value(generator, size=None):
    """All that `prove` tries, in its order."""
    values = []
    result = claim(lambda value: values.append(value) is None, generator).prove(size)
    assert result.is_proved, result
    return values
