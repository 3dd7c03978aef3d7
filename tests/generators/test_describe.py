import datetime as dt
import itertools
import re
from decimal import Decimal
from xml.etree import ElementTree

import pytest

from propcheck import Arbitrary, Gen, GenerationError


def cycling(values):
    """A generator with known values, whatever the distributions are."""
    supply = itertools.cycle(values)
    return Gen.boolean().map(lambda _: next(supply))


def bars(values):
    text = str(cycling(values).describe(len(values), seed=1))
    return {name.strip(): int(n) for name, n in re.findall(r"(.*?)  +(\d+) +\S+%  #", text)}


def test_the_whole_report():
    description = cycling(range(8)).filter(lambda n: n % 4 > 0).map(bool).describe(300, seed=1)
    assert str(description).splitlines()[1:] == [
        "",
        "  300 values at size 100, 1 distinct (<1%).",
        "  Filters threw away 100 of 400 draws (25%).",
        "",
        "  True  300  100%  ##############################",
        "",
        "  Seed 1.",
    ]
    assert repr(description) == str(description)


def test_evenly_spread_numbers_get_equal_ranges():
    assert bars(range(36)) == {f"{n} to {n + 2}": 3 for n in range(0, 36, 3)}
    halves = bars([n / 2 for n in range(25)])
    assert (len(halves), halves["0 to 0.5"], halves["11 to 12"]) == (12, 2, 3)


def test_lopsided_lengths_get_doubling_ranges():
    assert bars([[0] * n for n in [*range(16), 100]]) == {
        "length 0": 1,
        "length 1": 1,
        "length 2 to 3": 2,
        "length 4 to 7": 4,
        "length 8 to 15": 8,
        "length 100": 1,
    }


def test_numbers_of_every_magnitude_and_values_that_are_not_numbers():
    values = [*(2**n for n in range(40)), 10**400, float("nan"), Decimal("inf"), None, object()]
    assert bars(values) == {
        "1": 1,
        "2 to 4": 2,
        "8 to 64": 4,
        "128 to 16384": 8,
        "32768 to 1.074e+09": 16,
        "2.147e+09 to 5.498e+11": 9,
        "1.000e+400": 1,
        "nan": 1,
        "Decimal('Infinity')": 1,
        "None": 1,
        "object": 1,
    }


def test_dates_go_by_year():
    years = bars([dt.date(year, 1, 1) for year in range(1990, 2014)])
    assert years == {f"year {year} to {year + 1}": 2 for year in range(1990, 2014, 2)}


def test_with_nothing_to_measure_the_commonest_values_are_listed():
    found = bars([(0, 0), *((0, n) for n in range(20))])
    assert (len(found), found["(0, 0)"], found["(0, 1)"]) == (12, 2, 1)


def test_a_seed_repeats_it_and_no_values_are_no_trouble():
    lists = Arbitrary.list(Gen.float())
    assert str(lists.describe(50, seed=3)) == str(lists.describe(50, seed=3))
    assert "0 values at size 100, 0 distinct" in str(lists.describe(0))


def test_a_notebook_shows_the_code_and_a_few_values():
    page = ElementTree.fromstring(Gen.choose(["<b>", "$x$"])._repr_html_())
    assert "".join(page.find("section/div").itertext()) == "Generator: Gen.choose(['<b>', '$x$'])"
    assert sorted("".join(page.find(".//pre").itertext()).split()[2:]) == ["'$x$'", "'<b>'"]


def test_a_broken_generator_displays_its_error_but_describe_raises_it():
    assert "no luck</span>" in Gen.fail("no luck")._repr_html_()
    with pytest.raises(GenerationError, match="no luck"):
        Gen.fail("no luck").describe()
