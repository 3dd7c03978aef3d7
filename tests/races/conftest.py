import pytest

from propcheck.races import _scheduler


@pytest.fixture(autouse=True)
def little_patience(monkeypatch):
    """Some of pytest's plugins have a thread, which each deadlock would wait a second for."""
    monkeypatch.setattr(_scheduler, "_OUTSIDE_SECONDS", 0.002)
    monkeypatch.setattr(_scheduler, "_UNEXPECTED_SECONDS", 0.002)
