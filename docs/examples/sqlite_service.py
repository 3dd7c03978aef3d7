"""A SQLite service with random ids, against a dict. A `STRING` column turns "0" into 0."""

import itertools
import sqlite3
import uuid

from propcheck import Arbitrary, Gen, Machine, Saved


class Notes:
    def __init__(self, column_type: str) -> None:
        self.db = sqlite3.connect(":memory:")
        self.db.execute(f"CREATE TABLE notes (id TEXT PRIMARY KEY, text {column_type})")

    def add(self, text: str) -> str:
        key = str(uuid.uuid4())
        self.db.execute("INSERT INTO notes VALUES (?, ?)", (key, text))
        return key

    def edit(self, key: str, text: str) -> None:
        self.db.execute("UPDATE notes SET text = ? WHERE id = ?", (text, key))

    def get(self, key: str) -> str:
        return self.db.execute("SELECT text FROM notes WHERE id = ?", (key,)).fetchone()[0]

    def delete(self, key: str) -> None:
        self.db.execute("DELETE FROM notes WHERE id = ?", (key,))

    def count(self) -> int:
        return self.db.execute("SELECT count(*) FROM notes").fetchone()[0]


class FakeNotes(dict):
    """Its ids are numbers. `Saved` gives each side its own, so they need not match."""

    def __init__(self, column_type: str) -> None:
        self.ids = itertools.count()

    def add(self, text: str) -> int:
        self[key := next(self.ids)] = text
        return key

    edit = dict.__setitem__
    delete = dict.__delitem__


def notes_machine(column_type: str) -> Machine:
    keys, texts = Saved("key"), Arbitrary.string(Gen.choose("ab01"), max_size=3)
    return (
        Machine.def_("notes", actual=Notes, model=FakeNotes, close=lambda notes: notes.db.close())
        .for_all(Gen.of(column_type))
        .command("add", texts, saves=keys, weight=2)
        .command("edit", keys, texts)
        .command("get", keys)
        .command("delete", keys.consumed())
        .invariant("same size", lambda notes, model: notes.count() == len(model))
    )


if __name__ == "__main__":
    print(notes_machine("TEXT").check(tries=200, seed=1).assert_satisfied(), end="\n\n")
    print(notes_machine("STRING").check(seed=1).assert_falsified())
