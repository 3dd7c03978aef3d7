"""Tokens that the layer once printed replay to the same values for ever."""

import json
from pathlib import Path

import pytest

from tests.hypothesis.support import failure, hypothesis, npst, st
from tests.hypothesis.test_stateful import Store, script

STORED = json.loads((Path(__file__).parent.parent / "stored/layer_tokens_v1.json").read_text())


def replayed(source, token):
    seen = []

    @hypothesis.reproduce_failure("propcheck", token)
    @hypothesis.settings(phases=[])
    @hypothesis.given(eval(source, {"st": st, "npst": npst}))
    def test(value):
        seen.append(ascii(value))
        raise AssertionError

    failure(test)
    return seen[0]


@pytest.mark.parametrize("source", STORED["strategies"])
def test_a_strategys_token(source):
    token, value = STORED["strategies"][source]
    assert replayed(source, token) == value


def test_a_machines_token():
    @hypothesis.reproduce_failure("propcheck", STORED["machine"])
    class Again(Store): ...

    assert script(Again)[1:3] == ["keys_0 = state.add(key=5)", "state.drop(key=keys_0)"]
