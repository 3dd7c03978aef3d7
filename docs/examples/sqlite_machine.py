"""A real sqlite table against a dict. With the column type `STRING`, sqlite turns "0" into 0."""

import sqlite3

from propcheck import Arbitrary, Gen, Machine


class Table:
    def __init__(self, column_type: str) -> None:
        self.db = sqlite3.connect(":memory:")
        self.db.execute(f"CREATE TABLE kv (key INTEGER PRIMARY KEY, value {column_type})")

    def put(self, key: int, value: str) -> None:
        self.db.execute("INSERT OR REPLACE INTO kv VALUES (?, ?)", (key, value))

    def get(self, key: int) -> str | None:
        row = self.db.execute("SELECT value FROM kv WHERE key = ?", (key,)).fetchone()
        return row and row[0]

    def delete(self, key: int) -> None:
        if not self.db.execute("DELETE FROM kv WHERE key = ?", (key,)).rowcount:
            raise KeyError(key)

    def count(self) -> int:
        return self.db.execute("SELECT count(*) FROM kv").fetchone()[0]


def table_machine(column_type: str) -> Machine:
    keys = Gen.choose(0, 9)
    values = Arbitrary.string(Gen.choose("ab01"), max_size=3)
    return (
        Machine.def_(
            "table", actual=lambda: Table(column_type), model=dict, close=lambda t: t.db.close()
        )
        .command("put", keys, values, actual=Table.put, model=dict.__setitem__, weight=3)
        .command(
            "get",
            lambda model: Gen.choose(sorted(model)),
            when=lambda model: len(model) > 0,
            actual=Table.get,
            model=dict.get,
        )
        .command("delete", keys, actual=Table.delete, model=dict.__delitem__, raises=KeyError)
        .invariant("same size", lambda table, model: table.count() == len(model))
    )


if __name__ == "__main__":
    print(table_machine("TEXT").check(tries=200, seed=1).assert_satisfied(), end="\n\n")
    print(table_machine("STRING").check(seed=1).assert_falsified())
