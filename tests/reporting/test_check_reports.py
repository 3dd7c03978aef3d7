"""Whole reports of real checks."""

import asyncio
import itertools
import os
import re
import subprocess
import sys
import textwrap
from xml.etree import ElementTree

import pytest

from propcheck import Arbitrary, Gen, Machine, Property, assume, label, note

DIGITS = Property.def_("digits").for_all(Gen.choose(0, 9))
# What the distributions decide is masked, so that tuning them does not disturb these tests.
MASKS = {
    r"try \d(,?\d)*(, shrunk in \d+ steps?)?": "try N",
    r" *(\|  )? *Before shrinking: .*\n": "",
    r'replay="[\w-]+"': 'replay="T"',
}


def assert_report(result, expected):
    text = str(result)
    for pattern, mask in MASKS.items():
        text = re.sub(pattern, mask, text)
    assert text == textwrap.dedent(expected).strip()


def test_a_failed_assert(load):
    module = load("""
        from propcheck import note

        def round_trips(parts):
            note(f"{len(parts)} part")
            assert ",".join(parts).split(",") == parts
    """)
    lists = Arbitrary.list(Arbitrary.string(Gen.choose("a,")), min_size=1)
    result = Property.def_("split undoes join").for_all(lists).asserting(module.round_trips)
    assert_report(
        result.check(seed=1),
        """
        Falsified: "split undoes join" on try N

            parts = [',']

          user.py:5, in round_trips
            assert ",".join(parts).split(",") == parts
            left:  ['', '']
            right: [',']

          Note: 1 part

          Seed 1. Replay this case with .check(replay="T")
        """,
    )


@pytest.mark.parametrize("test", ["n\n< 5", "n >= 0\nand n < 5", "n < 5\nand n >= 0"])
def test_an_assert_over_several_lines(load, test):
    module = load(f"def body(n):\n    assert (\n{test}\n    )")
    assert "    left:  5\n    right: 5\n" in str(DIGITS.asserting(module.body).check(seed=1))


def test_a_false_lambda_with_characters_that_look_alike(load):
    module = load("holds = lambda s: s.upper().lower() == s.lower()")
    claim = Property.def_("case").for_all(Gen.of("a")).such_that(module.holds).example("\xb5")
    assert_report(
        claim.check(seed=1),
        """
        Falsified: "case" on a given example

            s = '\xb5'

          user.py:1, in <lambda>
            holds = lambda s: s.upper().lower() == s.lower()
            left:  '\u03bc'
            right: '\xb5'
            They first differ at U+03BC GREEK SMALL LETTER MU and U+00B5 MICRO SIGN.

          Seed 1. Replay this case with .check(replay="T")
        """,
    )


def test_the_figures_and_the_line_to_paste_are_the_results_own():
    claim = Property.def_("p").for_all(Gen.choose(0, 10**6)).such_that(lambda n: n % 1000 < 990)
    result = next(r for seed in itertools.count() if (r := claim.check(seed=seed)).shrinks > 1)
    first, *_, before, last = str(result).splitlines()
    assert first == f'Falsified: "p" on try {result.count}, shrunk in {result.shrinks} steps'
    assert before == f"  Before shrinking: n = {result.original_sample[0]}"
    again = eval("claim" + last.partition(" with ")[2])
    assert str(again).startswith('Falsified: "p" on the replayed case')
    assert again.sample == result.sample


def test_an_error_in_the_predicate_or_a_generator(load):
    module = load("invert = lambda n: 1 % n < 2")
    assert str(DIGITS.such_that(module.invert).check(seed=1)).splitlines()[2:6] == [
        "    n = 0",
        "",
        "  user.py:1, in <lambda>",
        "    invert = lambda n: 1 % n < 2",
    ]
    assert_report(
        Property.def_("p").for_all(Gen.fail("no luck")).such_that(bool).check(seed=1),
        """
        Erroneous: "p" could not draw its input on try N

          GenerationError: no luck

          Seed 1. Replay this case with .check(replay="T")
        """,
    )


def test_a_smaller_input_with_another_reason_is_mentioned(load):
    module = load("""
        started = False
        def holds(n):
            global started
            if started and n == 0:
                raise KeyError(n)
            started = started or n > 4
            return n <= 4
    """)
    report = str(DIGITS.such_that(module.holds).check(seed=1))
    assert 'another reason\n  `- Erroneous: "digits" while shrinking\n\n         n = 0' in report


def test_a_flaky_failure_with_no_source():
    answers = itertools.cycle([False, True])
    claim = DIGITS.such_that(eval("lambda n: next(answers)", {"answers": answers}))
    assert str(claim.check(seed=1, shrink=False)).splitlines()[4:8] == [
        "  The predicate returned False.",
        "",
        "  Flaky: this input failed 10 of 20 replays.",
        "  Hint: look for state kept between cases, a clock, or unseeded randomness.",
    ]


def test_shrinking_that_ran_out_of_time_says_so():
    def holds(n):
        assume(n)
        return n < 5

    text = str(DIGITS.such_that(holds).check(seed=1, shrink_time=0))
    assert re.match(r'Falsified: "digits" on try \d+ \(\d+ skipped\), not fully shrunk\n', text)
    assert "Raise shrink_time." in text


def test_a_pass_with_skips_labels_and_examples():
    calls = itertools.count()

    def holds(n):
        call = next(calls)
        assume(call % 4 != 1)
        if call:
            label("third" if call % 4 == 3 else "other")
        return True

    assert_report(
        DIGITS.such_that(holds).example(1).check(tries=1200, seed=1),
        """
        Satisfied: "digits" passed 900 of 1,200 tries, and 1 example; 300 skipped (25%)

          other  600  67%  ##############################
          third  300  33%  ###############

          Every input was tried, 10 in all.

          Seed 1.
        """,
    )


def test_many_labels_and_notes_are_cut():
    calls = itertools.count()
    claim = DIGITS.such_that(lambda n: True).classify(lambda n: str(next(calls)))
    assert "  ... and 80 rarer labels\n" in str(claim.check(tries=100, seed=1))
    result = DIGITS.such_that(lambda n: all(note(i) is None for i in range(999)) and False).check()
    assert "  Note: 29\n  ... (939 more lines)\n  Note: 969\n" in str(result)
    assert len(result.notes) == 999


def test_checks_that_tested_too_little():
    never = DIGITS.such_that(lambda n: False).implies(lambda n: True)
    assert_report(
        never.check(seed=1),
        """
        Exhausted: "digits" tested nothing in 1,000 tries

          Every input was skipped.
          Hint: generate inputs that meet the precondition, with bounds or .map().

          Seed 1.
        """,
    )
    assert "Hint: give it more tries" in str(never.check(tries=0))
    assert str(never.check(seed=1, max_skipped=0.5)).startswith(
        'Erroneous: "digits" after 1,000 tries\n\n  It skipped 1,000 of 1,000 inputs'
    )


def test_a_machine_counts_commands_and_steps():
    machine = Machine.def_("list", actual=list).command("add", Gen.of(1), actual=list.append)
    assert re.search(r"  add  [\d,]+  100%  #", str(machine.check(tries=20, seed=1)))
    results = (machine.invariant("short", lambda xs: len(xs) < 9).check(seed=n) for n in range(99))
    result = next(result for result in results if result.shrinks)
    assert f"Before shrinking: a run of {len(result.original_sample)} steps" in str(result)


def test_proofs():
    assert_report(
        DIGITS.such_that(lambda n: True).prove(),
        'Proved: "digits" holds for every input, 10 in all',
    )
    assert_report(
        Property.def_("p").for_all(Arbitrary.integer()).such_that(lambda n: True).prove(3),
        'Satisfied: "p" proved up to size 3, on 7 inputs',
    )


def test_a_composed_check(load):
    module = load("small = lambda n: n < 5")
    small = Property.def_("small").for_all(Gen.choose(0, 9)).such_that(module.small)
    assert_report(
        (small | DIGITS.such_that(lambda n: True)).check(seed=1),
        """
        Satisfied: a check joined by "or"

          2 parts checked
          |- Falsified: "small" on try N
          |
          |      n = 5
          |
          |    user.py:1, in <lambda>
          |      small = lambda n: n < 5
          |      left:  5
          |      right: 5
          |
          |    Seed 1. Replay this case with .check(replay="T")
          `- Satisfied: "digits" passed 1,000 tries

               Every input was tried, 10 in all.

          Seed 1.
        """,
    )
    assert str((small & small).check()).startswith('Falsified: "small", in a check joined by "and"')


def test_operands_cost_no_extra_call(load):
    source = "lambda n: calls.append(n) is None and n < 5"
    module = load(f"calls = []\nseen = {source}\nunseen = eval({source!r})")
    counts = []
    for predicate in (module.seen, module.unseen):
        text = str(DIGITS.such_that(predicate).check(seed=1))
        assert ("left:  5" in text) == (predicate is module.seen)
        counts.append(len(module.calls))
    assert counts[1] == 2 * counts[0]


def test_an_async_predicate_that_mutates_its_argument(load):
    module = load("""
        import asyncio

        async def body(xs):
            assert await asyncio.sleep(0, xs.pop()) == len(xs) + 1
    """)
    claim = Property.def_("p").for_all(Gen.of([7])).asserting(module.body)
    lines = str(asyncio.run(claim.check_async(seed=1))).splitlines()
    assert [lines[2], *lines[6:8]] == ["    xs = [7]", "    left:  7", "    right: 1"]


class Broken:
    def __repr__(self):
        raise RuntimeError


@pytest.mark.parametrize(
    "value",
    [Broken(), "x" * 100_000, 10**9000, "\ud800<script>\x1b", list(range(100_000))],
    ids=["raising", "long", "huge", "hostile", "many"],
)
def test_awkward_values_print_and_the_result_keeps_them_whole(value):
    result = Property.def_("p").for_all(Gen.of(value)).such_that(lambda x: x == 0).check(seed=1)
    assert len(str(result).encode()) < 8000
    assert ElementTree.fromstring(result._repr_html_()).find(".//script") is None
    assert result.sample == (value,)


def test_printing_to_an_ascii_pipe_loads_rich_only_when_asked():
    program = r"""
        import sys
        from propcheck import Gen, Property
        result = Property.def_("caf\xe9").for_all(Gen.of("\xb5")).such_that(str.isascii).check()
        print(result)
        assert "rich" not in sys.modules
        import rich
        rich.print(result)
    """
    output = subprocess.check_output(
        [sys.executable, "-c", textwrap.dedent(program)],
        env={**os.environ, "PYTHONIOENCODING": "ascii"},
    )
    assert output.count(rb'"caf\xe9" on try 1') == output.count(rb"'\xb5'") == 2
