"""What a case draws after its arguments."""

import pytest

from propcheck import Arbitrary, Gen, draw
from propcheck.engine._random import RandomSource
from tests.helpers import claim


def pairs(first, second):
    seen = []
    claim(lambda a: seen.append((a, draw(second))) is None, first).check(tries=4000, seed=1)
    return seen


@pytest.mark.parametrize(
    ("first", "second", "condition"),
    [
        (int, int, lambda a, b: a == b and abs(a) > 10**6 and a % 10),
        (int, Gen.integer(0), lambda a, b: abs(a - b) == 1 and a > 10**6),
        (float, float, lambda a, b: a == b and len(repr(a)) > 12),
        (str, str, lambda a, b: a == b and len(set(a)) > 5),
        (list[int], int, lambda xs, n: n in xs and abs(n) > 10**6),
    ],
)
def test_late_draws_sometimes_repeat_or_neighbour_the_arguments(first, second, condition):
    assert 2 <= sum(bool(condition(*pair)) for pair in pairs(first, second)) <= 400


def test_late_draws_do_not_depend_on_those_of_earlier_cases():
    def drawn(skipped):
        source, late = RandomSource(20), RandomSource(20)
        argument, more = (Arbitrary.list(Arbitrary.string())._bind(it) for it in (source, late))
        source.reseed(1, 0)
        values = {}
        for case in range(200):
            source.begin(case)
            first = argument()
            if case not in skipped:
                late.follow(source, 1, case)
                values[case] = first, more()
        return values

    whole, some = drawn(()), drawn(range(0, 200, 3))
    assert some == {case: whole[case] for case in some}
