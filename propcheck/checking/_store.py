"""The failure store: one small JSON file for each failing property of each test."""

from __future__ import annotations

import os
import warnings
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from propcheck.engine._token import Token, decode

_VERSION = 1
DEFAULT_FOLDER = ".propcheck"
_DIGITS = 24  # of the hash that names a file


class StoreWarning(UserWarning):
    """The failure store could not be read or written. The check itself is not affected."""


def _warn(problem: str) -> None:
    try:
        warnings.warn(problem, StoreWarning, stacklevel=2)
    except StoreWarning as warning:
        # Warnings are errors here, and this one must not take the place of the test's result.
        warnings.showwarning(warning, StoreWarning, __file__, 0)


class Store(NamedTuple):
    """Where one check keeps its failures."""

    folder: Path
    test: str
    repeat: int  # tells apart checks of the same name in one test, as in a loop


def _hide_from_git(folder: Path) -> None:
    ignore = folder / ".gitignore"
    if ignore.exists() and ignore.stat().st_size:  # a killed process may have left it empty
        return
    # A folder that holds anything else is the user's, and so is what git makes of it.
    others = (path for path in folder.iterdir() if path != ignore)
    if folder.name == DEFAULT_FOLDER or all(_is_entry(path.name) for path in others):
        ignore.write_text("*\n", "utf-8")


def _is_entry(name: str) -> bool:
    return name.endswith((".json", ".tmp")) and name.index(".") == _DIGITS


class Entry:
    """The place of one property in a store."""

    def __init__(self, store: Store, name: str, part: int) -> None:
        import hashlib

        self._key = {"test": store.test, "property": name, "part": part}
        identity = f"{store.test}\0{name}\0{part}\0{store.repeat}"
        digest = hashlib.sha256(identity.encode(errors="surrogatepass")).hexdigest()
        self._path = store.folder / f"{digest[:_DIGITS]}.json"
        self._is_usable = True
        self.problem = ""

    def _give_up(self, problem: str) -> None:
        self._is_usable, self.problem = False, problem
        _warn(problem)

    def load(self) -> Token | None:
        import json

        if not os.path.lexists(self._path):
            return None
        try:
            record = json.loads(self._path.read_bytes())
            if record["version"] == _VERSION:
                return decode(record["replay"])
            why = f"its format, version {record['version']!a:.20}, is unknown to this release"
        except FileNotFoundError:
            return None  # another process saw it pass
        except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
            why = "it is damaged or cannot be read"
        self._give_up(
            f"The stored failure {self._path} was left alone, because {why}. "
            "Delete it to have this property's failures stored again."
        )
        return None

    def save(self, token: str) -> None:
        """Readers see the old file or the new one, whenever this process is killed."""
        import json

        if not self._is_usable:
            return
        folder = self._path.parent
        draft = self._path.with_suffix(f".{os.urandom(6).hex()}.tmp")
        try:
            folder.mkdir(parents=True, exist_ok=True)
            _hide_from_git(folder)
            draft.write_text(
                json.dumps({"version": _VERSION, **self._key, "replay": token}, indent=2), "utf-8"
            )
            draft.replace(self._path)
        except OSError as error:
            with suppress(OSError):
                draft.unlink()
            self._give_up(
                f"The failure could not be stored in {folder}: {error.strerror}. "
                "Set store= to another folder, or to false."
            )

    def forget(self) -> None:
        try:
            self._path.unlink(missing_ok=True)
        except OSError as error:
            self._give_up(
                f"The stored failure {self._path} passes now, "
                f"but could not be deleted: {error.strerror}."
            )
