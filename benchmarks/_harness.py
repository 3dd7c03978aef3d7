"""What the comparisons share: their options, their saved runs and their tables."""

import argparse
import itertools
import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from benchmarks import libraries

Run: TypeAlias = dict[str, Any]


def parser(description, *, seeds, names=libraries.NAMES) -> argparse.ArgumentParser:
    """The options of every comparison."""
    options = argparse.ArgumentParser(description=description)
    add = options.add_argument
    add("--libraries", nargs="+", choices=names, help="what to run (default: all not loaded)")
    add("--cases", nargs="+", default=[""], metavar="TEXT", help="only names with such a text")
    add("--seeds", type=int, default=seeds, help="runs of each case (default: %(default)s)")
    add("--save", type=Path, metavar="FILE", help="write the runs to a JSON file as they finish")
    add("--load", type=Path, metavar="FILE", help="also report the runs in a saved file")
    options.set_defaults(names=names)
    return options


class Comparison:
    """Runs, loaded or measured, by library, case and seed."""

    def __init__(self, options: argparse.Namespace) -> None:
        self._options = options
        self._runs = json.loads(options.load.read_text()) if options.load else {}
        self.to_run = options.libraries or [n for n in options.names if n not in self._runs]
        self.libraries = [n for n in options.names if n in self.to_run or n in self._runs]

    def select(self, cases: Iterable) -> list:
        """The cases that `--cases` asks for."""
        return [case for case in cases if any(text in case.name for text in self._options.cases)]

    def measure(self, run: Callable[..., Run], names: Sequence[str], cases: Sequence) -> None:
        """Record `run(name, case, seed)`. Libraries take turns, so noise falls on all alike."""
        if not cases:
            raise SystemExit(f"No case's name contains any of {self._options.cases}.")
        for seed, case in itertools.product(range(self._options.seeds), cases):
            for name in names:
                by_seed = self._runs.setdefault(name, {}).setdefault(case.name, {})
                by_seed[str(seed)] = run(name, case, seed)
            self._save()

    def runs(self, name: str, cases: Iterable) -> list[Run]:
        """One library's runs of some cases. A loaded file may lack a few, or all."""
        return [
            run
            for case in cases
            for seed, run in self._runs.get(name, {}).get(case.name, {}).items()
            if int(seed) < self._options.seeds
        ]

    def print_by_library(self, title, columns, cases, cells: Callable[[list[Run]], list]) -> None:
        """A row for each library, summing up its runs of all the cases."""
        found = [(name, self.runs(name, cases)) for name in self.libraries]
        rows = [[name, f"{len(runs):,}", *cells(runs)] for name, runs in found if runs]
        print_table(title, ["Library", "Runs", *columns], rows)

    def print_by_case(self, title, cases, cell: Callable[[list[Run]], str]) -> None:
        """A row for each case and a column for each library."""
        rows = []
        for case in cases:
            found = [self.runs(name, [case]) for name in self.libraries]
            rows.append([case.name, *(cell(runs) if runs else "" for runs in found)])
        print_table(title, ["Case", *self.libraries], rows)

    def _save(self) -> None:
        if path := self._options.save:
            # Another process may load the file while a long run is still adding to it.
            draft = path.with_suffix(".draft")
            draft.write_text(json.dumps(self._runs))
            draft.replace(path)


def print_table(title: str, columns: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Print a Markdown table, names on the left and figures on the right, unless it is empty."""
    if not rows:
        return
    widths = [max(map(len, cells)) for cells in zip(columns, *rows, strict=True)]
    rule = ["-" * widths[0], *(":".rjust(width, "-") for width in widths[1:])]
    print(f"### {title}\n")
    for name, *figures in [columns, rule, *rows]:
        print("|", " | ".join([name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])]), "|")
    print(flush=True)


def share(outcomes: Iterable[bool]) -> float:
    """The share of the outcomes that are true."""
    outcomes = list(outcomes)
    return sum(outcomes) / len(outcomes)
