"""Races replay the tokens and store files of an earlier release.

Add to the data, and never make it again.
"""

import json
import shutil
from pathlib import Path

import pytest

from propcheck.checking import _settings
from tests.stored.races_v1 import CHECKS, seen

HERE = Path(__file__).parent
ROWS = json.loads((HERE / "race_tokens_v1.json").read_bytes())


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["check"])
def test_a_token_and_a_store_file_give_their_schedule(row, tmp_path, monkeypatch):
    check = CHECKS[row["check"]].check
    assert seen(check(replay=row["token"], tries=0, shrink=False)) == row["seen"]
    store = shutil.copytree(HERE / "race_store_v1", tmp_path / "store")
    monkeypatch.setattr(_settings, "current_test", lambda: None)  # The files are a script's.
    assert seen(check(store=store, tries=0, shrink=False)) == row["seen"]
