from propcheck.reporting._show import show
from tests.helpers import SEEDS, claim


def smallest(generator, condition):
    """The array or frame that every seed shrinks to, among those that meet the condition."""
    __tracebackhide__ = True
    search = claim(lambda value: not condition(value), generator)
    found = [search.check(seed=seed).assert_falsified().sample[0] for seed in SEEDS]
    assert len(set(map(show, found))) == 1, found
    return found[0]
