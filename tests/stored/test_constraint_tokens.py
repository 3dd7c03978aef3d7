"""Tokens for constraints that are met by construction. Add to them, and never change one."""

import json
import re
from pathlib import Path
from typing import Annotated

import numpy as np
import pydantic
import pytest

from propcheck import Property, Range, from_type

ROWS = json.loads(Path(__file__).with_name("constraint_tokens_v1.json").read_bytes())
NAMES = {"Annotated": Annotated, "Field": pydantic.Field, "Range": Range}
NAMES |= {"np": np, "pydantic": pydantic, "re": re}


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["hint"])
def test_a_token_gives_its_value(row):
    values = Property.def_("stored").for_all(from_type(eval(row["hint"], dict(NAMES))))
    result = values.such_that(lambda value: str(value) != row["text"]).check(replay=row["token"])
    assert str(result.assert_falsified().sample[0]) == row["text"]
