import os

import pytest

from tests.hypothesis.support import hypothesis


@pytest.fixture(autouse=True)
def default_settings(monkeypatch):
    """Whatever the environment says, and whatever profiles a test adds."""
    for name in [*os.environ]:
        if name.startswith("PROPCHECK_") or name in ("CI", "GITHUB_ACTIONS", "GITLAB_CI"):
            monkeypatch.delenv(name)
    settings = hypothesis.settings
    monkeypatch.setattr(settings, "_profiles", {**settings._profiles})
    settings.load_profile("default")
