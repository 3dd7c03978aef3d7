"""Runs tests that were written for Hypothesis on propcheck's engine, as they are.

Under pytest, pass `--propcheck-hypothesis`. With any other runner, call `install` first.
"""

from __future__ import annotations

import sys

from propcheck.hypothesis import _modules

__all__ = ["install"]


def install() -> None:
    """From now on, `import hypothesis` in this process gives propcheck's stand-in for it."""
    if _modules.is_installed():
        return
    if "hypothesis" in sys.modules:
        raise RuntimeError(
            "propcheck.hypothesis.install() was called after Hypothesis had been imported.\n"
            "Hint: call it before the first import of your tests."
        )
    _modules.install()
