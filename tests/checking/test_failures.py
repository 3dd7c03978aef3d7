"""Several failures from one check, the inputs that do not matter, and keeping each failure."""

import json

import pytest

from propcheck import Gen, StoreWarning, draw
from tests.helpers import claim

numbers = Gen.choose(0, 10**6)


def three_bugs(n):
    if n % 10 == 7 and n > 1000:
        raise KeyError(n)
    if n % 10 == 3 and n > 500_000:
        raise IndexError(n)
    return n % 10 != 9 or n < 100


def reasons(result):
    return {type(each.error).__name__: each.sample[0] for each in (result, *result.others)}


def test_each_reason_is_shrunk_stored_and_reported(tmp_path):
    result = claim(three_bugs, numbers).check(seed=1, max_failures=5, store=tmp_path)
    assert reasons(result) == {"KeyError": 1007, "IndexError": 500_003, "NoneType": 109}
    assert result.count == 1000
    assert "It also fails for 2 other reasons" in str(result)
    assert len(result.to_dict()["others"]) == 2
    for each in (result, *result.others):
        assert each.replay in str(result)
        again = claim(three_bugs, numbers).check(replay=each.replay, tries=0, shrink=False)
        assert again.sample == each.sample
    assert reasons(claim(three_bugs, numbers).check(store=tmp_path, tries=0)) == reasons(result)


def test_the_search_stops_when_it_has_enough_reasons():
    counts = [claim(three_bugs, numbers).check(seed=1, max_failures=n).count for n in (1, 2, 3)]
    assert counts[0] < counts[1] < counts[2] < 1000


def test_workers_and_proofs_find_the_same_reasons(monkeypatch):
    prop = claim(three_bugs, numbers)
    assert prop.check(seed=1, max_failures=3, workers=2) == prop.check(seed=1, max_failures=3)
    monkeypatch.setenv("PROPCHECK_MAX_FAILURES", "3")
    assert reasons(claim(three_bugs, Gen.choose(0, 2000)).prove()) == {
        "KeyError": 1007,
        "NoneType": 109,
    }


def test_a_failure_that_shrinking_comes_upon_is_shrunk_too():
    def holds(n):
        return 1 // (n < 10 or n >= 10**5) and n < 10**5

    prop = claim(lambda n: bool(holds(n)), numbers)
    token = claim(lambda n: n < 900_000, numbers).check(seed=1).replay
    assert reasons(prop.check(replay=token)) == {"NoneType": 10**5, "ZeroDivisionError": 10}


def test_inputs_that_do_not_matter_are_marked():
    prop = claim(lambda a, b, c: (draw(str, "text"), b < 5)[1], int, int, list[int])
    result = prop.check(seed=1)
    assert (result.sample, result.irrelevant) == ((0, 5, []), (0, 2))
    assert str(result).split("\n\n")[1].splitlines() == [
        "    a = 0  # or any other value",
        "    b = 5",
        "    c = []  # or any other value",
        "    text = ''  # or any other value",
    ]
    assert prop.check(seed=1, explain=False).irrelevant == ()


def test_an_input_with_one_value_or_one_that_is_needed_is_not_marked():
    for kind in (int, str, list[int]):
        assert claim(lambda a, b: a == b, kind, kind).check(seed=1).irrelevant == ()
    assert claim(lambda a, b: b < 5, Gen.of(1), int).check(seed=1).irrelevant == ()


def test_explaining_costs_a_few_dozen_calls_and_only_with_two_inputs():
    def calls(*generators, **settings):
        seen = []
        prop = claim(lambda *args: seen.append(0) or args[0] < 5, *generators)
        prop.check(seed=1, **settings).assert_falsified()
        return len(seen)

    assert calls(int) == calls(int, explain=False)
    assert 10 <= calls(int, int, int) - calls(int, int, int, explain=False) <= 48


def stored(folder):
    return [
        token for path in folder.glob("*.json") for token in json.loads(path.read_text())["replays"]
    ]


def test_a_typo_does_not_take_the_place_of_a_stored_failure(tmp_path):
    token = claim(lambda n: n < 654_321, numbers).check(seed=1).replay
    rare = claim(lambda n: n != 654_321, numbers)
    rare.check(replay=token, store=tmp_path).assert_falsified()
    claim(lambda n: typo, numbers).check(store=tmp_path).assert_erroneous()  # noqa: F821
    claim(lambda n: n != 654_321, numbers).implies(lambda n: True).check(
        store=tmp_path, tries=0
    ).assert_satisfied(exhausted=True)
    assert rare.check(store=tmp_path, tries=0).sample == (654_321,)
    assert stored(tmp_path) == [token]


def test_a_stored_failure_is_tried_while_its_choices_fit(tmp_path):
    claim(lambda n: n < 654_321, numbers).check(seed=1, store=tmp_path).assert_falsified()
    wider = claim(lambda n: n != 654_321, Gen.choose(0, 10**6 + 1))
    assert wider.check(store=tmp_path, tries=0).sample == (654_321,)
    before = stored(tmp_path)
    narrower = claim(lambda n: True, Gen.choose(0, 9)).check(store=tmp_path)
    assert ("no longer fits" in str(narrower), stored(tmp_path)) == (True, before)


def test_a_vast_store_file_is_not_read(tmp_path):
    prop = claim(lambda n: n < 5, numbers)
    prop.check(store=tmp_path).assert_falsified()
    with next(tmp_path.glob("*.json")).open("r+b") as file:
        file.truncate(4 * 10**9)
    with pytest.warns(StoreWarning, match="larger than 64,000,000 bytes"):
        assert prop.check(store=tmp_path).sample == (5,)
