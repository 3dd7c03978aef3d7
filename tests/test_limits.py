"""The limits that docs/limits.md states."""

import subprocess
import sys

import pytest

from propcheck import Arbitrary, Gen

TEN_TIMES = """
import resource
resource.setrlimit(resource.RLIMIT_AS, (300 << 20, 300 << 20))
from propcheck import Arbitrary, Gen, Property

text, nested = Arbitrary.string(), Gen.integer()
for _ in range(5):
    nested = Arbitrary.list(nested)
tree = Arbitrary.recursive(text, lambda part: Arbitrary.list(part) | Arbitrary.dict(text, part))
for generator, tries in [(nested, 100), (tree, 300), (text, 10_000), (Gen.regex("(a*b+)*"), 100)]:
    claim = Property.def_("large").for_all(generator).such_that(lambda value: True)
    print(claim.check(size=1000, tries=tries, seed=1).count)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
def test_ten_times_the_usual_size_fits_under_a_memory_cap():
    run = subprocess.run([sys.executable, "-c", TEN_TIMES], capture_output=True, text=True)
    assert run.stdout.split() == ["100", "300", "10000", "100"], run.stderr


def test_a_vast_maximum_means_ten_thousand():
    assert max(map(len, Arbitrary.string(max_size=sys.maxsize).sample(300, seed=1))) in range(
        10_000, 10_020
    )
    assert max(map(len, Arbitrary.bytes().sample(300, size=10**6, seed=1))) in range(10_000, 10_020)


def test_a_maximum_of_a_hundred_thousand_is_reached():
    assert max(map(len, Arbitrary.bytes(max_size=100_000).sample(200, seed=1))) == 100_000


def test_a_vast_minimum_is_refused():
    with pytest.raises(ValueError, match="min_size=1000001, and the limit is 1,000,000"):
        Arbitrary.list(Gen.boolean(), min_size=1_000_001)


def test_unbounded_integers_stay_printable():
    assert 200 < max(n.bit_length() for n in Gen.integer().sample(5000, seed=1)) <= 640
