import runpy
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"


def counterexample(name, monkeypatch):
    monkeypatch.setenv("PROPCHECK_STORE", "false")
    monkeypatch.setenv("PROPCHECK_SEED", "1")
    return runpy.run_path(str(EXAMPLES / name))["result"].assert_falsified().sample[0]


def test_a_mean_can_exceed_the_maximum(monkeypatch):
    prices = counterexample("numpy_mean.py", monkeypatch)
    assert prices.mean() > prices.max()


def test_a_row_rounds_an_id(monkeypatch):
    orders = counterexample("pandas_rows.py", monkeypatch)
    assert orders["id"].abs().tolist() == [2**53 + 1]
