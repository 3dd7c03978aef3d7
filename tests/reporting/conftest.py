import importlib.util
import textwrap

import pytest


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Run source as `user.py` in the working folder, out of reach of pytest's rewriting."""
    monkeypatch.chdir(tmp_path)

    def load(source):
        path = tmp_path / "user.py"
        path.write_text(textwrap.dedent(source).lstrip("\n"), encoding="utf-8")
        spec = importlib.util.spec_from_file_location("user", path)
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    return load
