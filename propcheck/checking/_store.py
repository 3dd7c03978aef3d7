"""The failure store: one small JSON file for each failing property of each test."""

from __future__ import annotations

import os
import warnings
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from propcheck.engine._token import Token, decode_all

_VERSION = 2
_LARGEST = 64_000_000  # bytes in a file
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
    former_test: str = ""  # the test's name in release 0.1.0, if that was another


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

        def path(test: str) -> Path:
            identity = f"{test}\0{name}\0{part}\0{store.repeat}"
            digest = hashlib.sha256(identity.encode(errors="surrogatepass")).hexdigest()
            return store.folder / f"{digest[:_DIGITS]}.json"

        self._key = {"test": store.test, "property": name, "part": part}
        self.path = path(store.test)
        self._is_usable = True
        self.problem = ""
        if store.former_test and os.path.lexists(former := path(store.former_test)):
            self._take_over(former)

    def _take_over(self, former: Path) -> None:
        own, self.path = self.path, former
        stored, self.path = self.load(), own
        for text, _ in stored:
            self.save(text)
        if self._is_usable:
            with suppress(OSError):
                former.unlink()

    def _give_up(self, problem: str) -> None:
        self._is_usable, self.problem = False, problem
        _warn(problem)

    def load(self) -> list[tuple[str, Token]]:
        """The stored failures as text and as tokens, the oldest first."""
        import json

        if not self._is_usable or not os.path.lexists(self.path):
            return []
        try:
            why = f"it is larger than {_LARGEST:,} bytes"
            if self.path.stat().st_size <= _LARGEST:
                record = json.loads(self.path.read_bytes())
                if record["version"] in (1, _VERSION):
                    texts = [record["replay"]] if record["version"] == 1 else record["replays"]
                    return [(text, decode_all(text)[0]) for text in texts]
                why = f"its format, version {record['version']!a:.20}, is unknown to this release"
        except FileNotFoundError:
            return []  # another process saw it pass
        except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
            why = "it is damaged or cannot be read"
        self._give_up(
            f"The stored failure {self.path} was left alone, because {why}. "
            "Delete it to have this property's failures stored again."
        )
        return []

    def save(self, token: str, instead_of: str | None = None) -> bool:
        """Add a failure, and say whether it is new. The others stay until they pass."""
        before = [text for text, _ in self.load()]
        after = [*dict.fromkeys([*(text for text in before if text != instead_of), token])]
        if self._is_usable and after != before:
            try:
                self._write(after)
            except OSError as error:
                self._give_up(
                    f"The failure could not be stored in {self.path.parent}: {error.strerror}. "
                    "Set store= to another folder, or to false."
                )
        return token not in before

    def forget(self, token: str) -> None:
        rest = [text for text, _ in self.load() if text != token]
        try:
            if rest:
                self._write(rest)
            elif self._is_usable:
                self.path.unlink(missing_ok=True)
        except OSError as error:
            self._give_up(
                f"The stored failure {self.path} passes now, "
                f"but could not be deleted: {error.strerror}."
            )

    def _write(self, tokens: list[str]) -> None:
        import json

        record = {"version": _VERSION, **self._key, "replays": tokens}
        replace_file(self.path, json.dumps(record, indent=2).encode())


def replace_file(path: Path, content: bytes) -> None:
    """Readers of a store see the old file or the new one, whenever this process is killed."""
    draft = path.with_suffix(f".{os.urandom(6).hex()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        _hide_from_git(path.parent)
        draft.write_bytes(content)
        draft.replace(path)
    except OSError:
        with suppress(OSError):
            draft.unlink()
        raise
