"""Tokens that users hold must keep working, so add rows to the data and never change one."""

import datetime as dt
import json
import re
from pathlib import Path

import pytest

from propcheck import Arbitrary, Gen
from tests.helpers import claim

ROWS = json.loads((Path(__file__).parent / "generator_tokens_v1.json").read_bytes())


def generator(code):
    return eval(code, {**vars(dt), "Arbitrary": Arbitrary, "Gen": Gen, "digits": Gen.choose(0, 9)})


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["generator"])
def test_a_stored_token_gives_its_value(row):
    prop = claim(lambda value: False, generator(row["generator"]))
    result = prop.check(tries=0, replay=row["token"], shrink=False).assert_falsified()
    assert ascii(result.sample[0]) == row["value"]


def test_every_generator_has_a_stored_token():
    stored = {name for row in ROWS for name in re.findall(r"\.(\w+)\(", row["generator"])}
    public = {name for name in dir(Gen) if not name.startswith("_")}
    assert public - stored == {"sample", "describe", "flatMap", "oneOf"}
