"""A token gives the same array with every version of NumPy. Add rows, and never change one."""

import hashlib
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import propcheck.numpy
import propcheck.pandas
from propcheck import Gen
from tests.helpers import claim

ROWS = json.loads((Path(__file__).parent / "array_tokens_v1.json").read_bytes())
PUBLIC = {
    name: getattr(module, name)
    for module in (propcheck.numpy, propcheck.pandas)
    for name in module.__all__
}


def generator(code):
    return eval(code, {**PUBLIC, "Gen": Gen, "np": np})


def digest(value):
    """Of the data, as the text of a value differs between versions."""
    return hashlib.sha256(ascii(facts(value)).encode()).hexdigest()[:16]


def facts(value):
    if isinstance(value, pd.DataFrame):
        return [facts(value[name]) for name in value], facts(value.index)
    if isinstance(value, pd.Series):
        return facts(pd.Index(value)), facts(value.index), value.name
    if isinstance(value, pd.Index):
        return value.asi8.tolist() if hasattr(value, "freq") else [str(each) for each in value]
    if isinstance(value, np.ndarray | np.generic):
        strides = value.strides if value.size > 1 else ()
        return value.dtype.str, value.shape, strides, value.tobytes()
    if isinstance(value, tuple):
        return [facts(part) for part in value]
    return value.descr if isinstance(value, np.dtype) else value


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["generator"])
def test_a_stored_token_gives_its_value(row):
    prop = claim(lambda value: False, generator(row["generator"]))
    result = prop.check(tries=0, replay=row["token"], shrink=False).assert_falsified()
    assert digest(result.sample[0]) == row["digest"]


def test_every_generator_has_a_stored_token():
    stored = {name for row in ROWS for name in re.findall(r"(\w+)\(", row["generator"])}
    assert PUBLIC.keys() - stored == {"Column"}
