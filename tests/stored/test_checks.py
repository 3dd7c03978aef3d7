"""Each kind of check replays the tokens and store files of an earlier release.

Add to the data, and never make it again.
"""

import json
import shutil
from collections import OrderedDict
from pathlib import Path

import pytest

from propcheck import from_type
from tests.helpers import claim
from tests.stored import suite_v1, suite_v2, types_v1

HERE = Path(__file__).parent
TOKENS = json.loads((HERE / "check_tokens_v1.json").read_bytes())
DRAWS = json.loads((HERE / "draw_tokens_v1.json").read_bytes())
TYPES = json.loads((HERE / "type_tokens_v1.json").read_bytes())


@pytest.mark.parametrize("row", TOKENS, ids=lambda row: row["check"])
def test_a_token_gives_its_sample(row):
    replayed = suite_v1.CHECKS[row["check"]](replay=row["token"], tries=0, shrink=False)
    assert replayed == (row["token"], row["sample"])


@pytest.mark.parametrize("row", DRAWS, ids=lambda row: row["check"])
def test_a_token_gives_its_draws_and_saved_results(row):
    replayed = suite_v2.check(row["check"], replay=row["token"], tries=0, shrink=False)
    assert replayed[0] == [row["token"], row["sample"]]


@pytest.mark.parametrize("row", TYPES, ids=lambda row: row["hint"])
def test_a_token_gives_its_value_of_a_type(row):
    prop = claim(lambda value: False, from_type(eval(row["hint"], vars(types_v1))))
    result = prop.check(tries=0, replay=row["token"], shrink=False).assert_falsified()
    (value,) = result.sample
    # Python 3.12 prints an OrderedDict in another way.
    shown = f"OrderedDict({[*value.items()]})" if type(value) is OrderedDict else ascii(value)
    assert shown == row["value"]


@pytest.mark.parametrize(
    ("version", "outcomes"),
    [(1, {"passed": len(suite_v1.CHECKS), "failed": 3}), (2, {"passed": len(suite_v2.STORED)})],
)
def test_a_store_gives_its_samples(version, outcomes, pytester, monkeypatch):
    shutil.copy(HERE / f"suite_v{version}.py", pytester.path / "test_suite.py")
    shutil.copytree(HERE / f"store_v{version}", pytester.path / ".propcheck")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PROPCHECK_SHRINK", "false")
    run = pytester.runpytest_subprocess("-p", "propcheck.testing._plugin", "--propcheck-tries=0")
    run.assert_outcomes(**outcomes)
    seen = {path.stem: json.loads(path.read_bytes()) for path in pytester.path.glob("*.seen")}
    assert seen == json.loads((HERE / f"store_samples_v{version}.json").read_bytes())
