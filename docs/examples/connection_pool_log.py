"""Checks what a threaded connection pool writes with `logging` against a spec of the pool."""

import io
import logging
import queue
import re
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple

from propcheck import Spec, Step

SIZE = 2
log = logging.getLogger("pool")


class Pool:
    """The program. It opens connections when it first needs them, and does not log that."""

    def __init__(self) -> None:
        self.idle: queue.Queue[int] = queue.Queue()
        self.opened = 0
        self.lock = threading.Lock()

    def acquire(self) -> int:
        with self.lock:
            if self.idle.empty() and self.opened < SIZE:
                self.idle.put(self.opened)
                self.opened += 1
        connection = self.idle.get()
        log.info("lent connection %d", connection)
        return connection

    def release(self, connection: int) -> None:
        log.info("got back connection %d", connection)
        self.idle.put(connection)

    @contextmanager
    def connection(self):
        connection = self.acquire()
        try:
            yield connection
        finally:
            self.release(connection)


class LeakyPool(Pool):
    def acquire(self) -> int:
        connection = super().acquire()
        self.idle.put(connection)  # The bug: the connection stays in the queue.
        return connection


class State(NamedTuple):
    opened: int = 0
    lent: tuple[int, ...] = ()

    def with_lent(self, connection: int, change: int) -> "State":
        lent = Counter(self.lent) + Counter({connection: change})
        return self._replace(lent=tuple(sorted(lent.elements())))


spec = (
    Spec.from_(State())
    .action("open", lambda s: s._replace(opened=s.opened + 1), when=lambda s: s.opened < SIZE)
    .action(
        "lent", lambda s, c: s.with_lent(c, 1), over=range(SIZE), when=lambda s, c: c < s.opened
    )
    .action(
        "got back", lambda s, c: s.with_lent(c, -1), over=range(SIZE), when=lambda s, c: c in s.lent
    )
    .invariant(
        "EXCLUSIVE", lambda s: len(set(s.lent)) == len(s.lent), text="Nobody shares a connection."
    )
)


def parse(line: str) -> tuple[str, int]:
    action, number = re.fullmatch(r"INFO (.+) connection (\d+)", line).groups()
    return action, int(number)


def matches(entry: tuple[str, int], step: Step[State]) -> bool:
    return entry == (step.action, step.arg)


def logged(pool: Pool) -> list[str]:
    """Use the pool, first from one thread and then from four, and return the lines of its log."""

    def work(_: int) -> None:
        with pool.connection():
            pass

    handler = logging.StreamHandler(output := io.StringIO())
    handler.setFormatter(logging.Formatter("%(levelname)s %(message)s"))
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    with pool.connection(), pool.connection():
        pass
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(work, range(100)))
    log.removeHandler(handler)
    return output.getvalue().splitlines()


if __name__ == "__main__":
    for pool in (Pool(), LeakyPool()):
        print(spec.check_log(map(parse, logged(pool)), matches, silent="open"), end="\n\n")
