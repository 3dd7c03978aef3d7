import unittest
from unittest import mock

import pytest

from propcheck.reporting._document import Document, Text
from propcheck.reporting._show import assignments
from propcheck.reporting._text import to_text
from propcheck.reporting._traceback import error_blocks, place


def printed(function):
    """The lines for what `function` raises, without this frame."""
    with pytest.raises(BaseException) as caught:
        function()
    error = caught.value.with_traceback(caught.tb.tb_next)
    lines = to_text(Document(Text(""), "", error_blocks(error))).splitlines()
    return [line[2:] for line in lines[2:]]


def test_frames_message_and_causes(load):
    module = load("""
        def find(key):
            return {}[key]

        def body():
            try:
                find("a")
            except KeyError as error:
                raise ValueError(
                    "no such key"
                ) from error
    """)
    assert printed(module.body) == [
        "user.py:8, in body",
        "  raise ValueError(",
        '      "no such key"',
        "  ) from error",
        "ValueError: no such key",
        "",
        "Caused by:",
        "user.py:6, in body",
        '  find("a")',
        "user.py:2, in find",
        "  return {}[key]",
        "KeyError: 'a'",
    ]


def test_groups_contexts_and_cycles(load):
    module = load("""
        def body():
            first, second = KeyError(1), KeyError(2)
            first.__context__, second.__context__ = second, first
            raise ExceptionGroup("both", [first])
    """)
    assert printed(module.body)[2:] == [
        "ExceptionGroup: both (1 sub-exception)",
        "",
        "Error 1 of 1:",
        "KeyError: 1",
        "",
        "Raised while handling:",
        "KeyError: 2",
    ]


def test_a_bare_assert_needs_no_message(load):
    module = load("def bare():\n    assert 1 > 2\ndef told():\n    assert 1 > 2, 'why'")
    assert printed(module.bare) == ["user.py:2, in bare", "  assert 1 > 2"]
    assert printed(module.told)[2:] == ["AssertionError: why"]


def test_an_assert_with_no_source_keeps_its_name():
    lines = printed(lambda: exec("assert False"))
    assert lines[2:] == ["<string>:1, in <module>", "AssertionError"]


def test_our_frames_and_those_of_test_frameworks_are_left_out():
    lines = printed(lambda: list(assignments(None, 1)))
    assert lines[2:] == ["TypeError: 'NoneType' object is not iterable"]
    assert printed(lambda: unittest.TestCase().assertEqual(1, 2))[2:] == ["AssertionError: 1 != 2"]
    assert printed(lambda: pytest.fail("no"))[2:] == ["Failed: no"]


def test_deep_recursion_is_cut(load):
    lines = printed(load("def loop():\n    loop()").loop)
    assert len(lines) == 22
    assert lines[6].endswith(" more frames)")


def test_huge_and_broken_messages_still_print(load):
    module = load("""
        class Mute(Exception):
            def __str__(self):
                raise RuntimeError
        def mute():
            raise Mute
        def wide():
            raise ValueError("x" * 100_000)
        def tall():
            raise ValueError("x\\n" * 1000)
    """)
    assert printed(module.mute)[-1] == "user.Mute: <exception str() failed>"
    assert printed(module.wide)[-1].endswith("xx... (99,012 more characters)")
    assert printed(module.tall)[32] == "... (940 more lines)"


def test_a_place_survives_a_mocked_or_removed_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = str(tmp_path / "a.py")
    with mock.patch("os.getcwd"):
        assert place(path, 3) == "a.py:3"
    tmp_path.rmdir()
    assert place(path, 3) == f"{path}:3"
