import itertools

import pytest

from propcheck import Gen, assume, label, note
from tests.helpers import claim

digits = Gen.choose(0, 9)
holds = claim(lambda n: True, digits)


def one_in(odds):
    marked = Gen.frequency((1, Gen.of("rare")), (odds - 1, Gen.of(None)))
    return claim(lambda mark: True, marked).classify(lambda mark: mark)


def test_classifiers_add_up_and_none_is_no_label():
    prop = holds.classify(lambda n: "small" if n < 3 else None).classify(lambda n: n > 0)
    assert list(prop.prove().labels.items()) == [("True", 9), ("small", 3), ("False", 1)]


def test_a_label_counts_once_a_case_and_not_for_skipped_ones():
    def labelled(n):
        label("seen")
        label("seen")
        assume(n < 4)
        return True

    assert claim(labelled, digits).prove().labels == {"seen": 4}


def test_shrinking_adds_no_labels():
    prop = claim(lambda n: n < 900, Gen.choose(0, 999)).classify(lambda n: "all")
    result = prop.check(seed=1).assert_falsified()
    assert result.labels == {"all": result.count}


def test_an_inner_check_keeps_its_labels():
    def outer(n):
        holds.classify(lambda n: "inner").check(tries=2)
        label("outer")
        return True

    assert claim(outer, digits).check(tries=3).labels == {"outer": 3}


def test_labels_and_notes_outside_a_check_are_dropped():
    label("stray")
    note("stray")
    result = claim(lambda n: False, digits).check(seed=1)
    assert (result.labels, result.notes) == ({}, ())


def test_an_error_in_a_classifier_is_reported():
    assert holds.classify(lambda n: 1 // n).check(seed=1).assert_erroneous().sample == (0,)


@pytest.mark.parametrize("tries", [1, 10, 100, 1000])
def test_cover_does_not_fail_by_chance(tries):
    prop = one_in(10).cover("rare")
    assert all(prop.check(tries=tries, seed=seed) for seed in range(40))


@pytest.mark.parametrize(
    "prop", [one_in(50).cover("rare"), one_in(2).cover("misspelt"), one_in(2).cover("rare", 1)]
)
def test_cover_fails_when_the_share_is_clearly_lower(prop):
    assert "were asked for" in str(prop.check(seed=1).assert_erroneous())


def test_cover_is_exact_in_a_proof():
    prop = holds.classify(lambda n: n < 3)
    assert prop.cover("True", 0.3).prove().is_proved
    assert "covers 3 of 10 cases (30.0%)" in str(prop.cover("True", 0.31).prove())


def test_a_failure_wins_over_cover():
    assert claim(lambda n: n < 9, digits).cover("never", 1).check(seed=1).is_falsified


def test_a_shortfall_says_what_was_asked_for():
    result = holds.classify(lambda n: n < 3).cover("True", 0.325).prove()
    assert "at least 32.5% were asked for" in str(result)
    assert result.to_dict()["problem"].startswith("The label 'True' covers 3 of 10 cases")


@pytest.mark.parametrize(("seen", "passes"), [(398, False), (399, True)])
def test_a_share_that_may_be_chance_is_drawn_on_until_it_is_decided(seen, passes):
    # 1000 times the divergence of 0.398 from 0.5 is 20.95, of 0.399 is 20.54, and ln(1e9) is 20.72.
    numbers = itertools.count()
    prop = holds.classify(lambda n: not seen <= next(numbers) < 1000).cover("True", 0.5)
    result = prop.check(tries=1000, seed=1)
    assert (result.is_satisfied, result.count) == (passes, 2000 if passes else 1000)


def test_a_share_of_zero_asks_for_nothing():
    assert "never seen" not in str(holds.cover("absent", 0).check(seed=1).assert_satisfied())


def test_only_a_label_that_tested_cases_lacked_is_doubted():
    present = holds.classify(lambda n: "all").cover("all")
    assert "never seen" not in str(present.check(tries=5, seed=1))
    nothing_ran = claim(lambda n: False, digits).implies(bool).cover("all")
    assert "never seen" not in str(nothing_ran.check(tries=5, seed=1))


def test_a_case_that_raises_keeps_its_label():
    assert claim(lambda n: label("seen") or 1 / 0, digits).check(seed=1).labels == {"seen": 1}
