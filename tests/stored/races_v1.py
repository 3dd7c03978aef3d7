"""The races whose tokens and store files are pinned. Tokens name these functions, so keep them."""

import asyncio
import threading
from types import SimpleNamespace as State

from propcheck import Gen, Machine, Race


class Counter:
    def __init__(self, step=1):
        self.n, self.step = 0, step

    def add(self):
        self.n += self.step

    def get(self):
        return self.n


def forth(locks):
    with locks[0], locks[1]:
        pass


def back(locks):
    with locks[1], locks[0]:
        pass


def wait(event):
    assert event.wait(0.05)


async def call(s):
    try:
        async with asyncio.timeout(0.05):
            await s.reply
    except TimeoutError:
        pass


async def serve(s):
    await asyncio.sleep(0.02)
    s.reply.set_result(1)


CHECKS = {
    "inputs": Race.def_("inputs", Counter)
    .for_all(Gen.choose(3, 9))
    .thread(Counter.add)
    .thread(Counter.add)
    .finally_(lambda counter: counter.n == 2 * counter.step),
    "locks": Race.def_("locks", lambda: [threading.Lock(), threading.RLock()])
    .thread(forth)
    .thread(back),
    "timer": Race.def_("timer", threading.Event).thread(wait).thread(threading.Event.set),
    "tasks": Race.def_("tasks", lambda: State(reply=asyncio.Future())).task(call).task(serve),
    "machine": Machine.def_("machine", actual=Counter, model=Counter)
    .command("add")
    .command("get")
    .concurrently(),
}


def seen(result):
    """What must be the same on every version of Python."""
    remarks = [f"{it.actor}: {it.remark}" for it in result.schedule.lines if it.remark]
    return [type(result).__name__, repr(result.sample), result.schedule.preemptions, remarks]
