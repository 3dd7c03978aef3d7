"""A corpus that an earlier release stored is still read, to the same values."""

import shutil
from pathlib import Path

from propcheck import Arbitrary, Gen, Property
from propcheck.checking._store import Entry, Store
from propcheck.checking.guided import _search


def test_version_1(tmp_path, monkeypatch):
    entry, seen = Entry(Store(tmp_path, "test", 0), "stored", 0), []
    monkeypatch.setattr(_search, "Entry", lambda *_: entry)
    shutil.copy(Path(__file__).with_name("corpus_v1.json"), entry.path.with_suffix(".corpus.json"))
    rule = Property.def_("stored").for_all(Arbitrary.string(), Gen.integer(), Gen.float())
    result = rule.such_that(lambda *args: not seen.append(args)).check(guided=True, store=tmp_path)
    assert "going on from 2 stored cases" in str(result)
    assert ("k\N{EURO SIGN}pt", -(2**70), 0.15625) in seen
    assert ("", 918273, -1e300) in seen
