"""Bugs in asyncio code, each with its fix. A model wrote them, after well-known kinds of bug."""

import asyncio
import contextlib
from asyncio import sleep
from types import SimpleNamespace as State

from benchmarks.cases._race import Program, bug, lock_if


def after(seconds, act):
    async def actor(state):
        await sleep(seconds)
        await act(state)

    return actor


@bug(0)
def update_lost_across_an_await(fixed):
    async def add(s):
        async with s.lock:
            n = s.n
            await sleep(0)
            s.n = n + 1

    return Program(
        lambda: State(n=0, lock=lock_if(fixed, asyncio.Lock)), [add, add], lambda s: s.n == 2
    )


@bug(1)
def connection_opened_twice(fixed):
    async def connect(s):
        async with s.lock:
            if not s.connections:
                await sleep(0.01)
                s.connections.append(object())

    return Program(
        lambda: State(connections=[], lock=lock_if(fixed, asyncio.Lock)),
        [connect, after(0.03, connect)],
        lambda s: len(s.connections) == 1,
    )


@bug(1)
def slow_reply_overwrites_a_newer_one(fixed):
    def search(text):
        async def run(s):
            s.latest = text
            await sleep(0.02)
            if not fixed or s.latest == text:
                s.shown = text

        return run

    return Program(
        lambda: State(latest=None, shown=None),
        [search("a"), after(0.03, search("ab"))],
        lambda s: s.shown == s.latest,
    )


@bug(1)
def stale_value_cached_after_invalidation(fixed):
    async def read(s):
        value = s.stored
        await sleep(0.01)
        if not fixed or value == s.stored:
            s.cached = value

    async def write(s):
        s.stored = 2
        await sleep(0.02)
        s.cached = None

    return Program(
        lambda: State(stored=1, cached=None), [read, write], lambda s: s.cached in (None, 2)
    )


@bug(1)
def async_locks_in_opposite_orders(fixed):
    def worker(*names):
        async def run(locks):
            first, second = sorted(names) if fixed else names
            async with locks[first]:
                await sleep(0.01)
                async with locks[second]:
                    pass

        return run

    return Program(
        lambda: [asyncio.Lock(), asyncio.Lock()], [worker(0, 1), after(0.02, worker(1, 0))]
    )


@bug(1)
def pulse_missed_by_a_late_waiter(fixed):
    async def pulse(ready):
        ready.set()
        if not fixed:
            ready.clear()

    async def wait(ready):
        await sleep(0.01)
        await ready.wait()

    return Program(asyncio.Event, [wait, after(0.05, pulse)])


@bug(1)
def permit_leaks_on_a_timeout(fixed):
    async def use(permits):
        await permits.acquire()
        try:
            await sleep(0.01)
        except asyncio.CancelledError:
            if fixed:
                permits.release()
            raise
        permits.release()

    async def client(permits):
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(use(permits), 0.05)

    return Program(lambda: asyncio.Semaphore(1), [client], lambda permits: not permits.locked())


@bug(1)
def reply_arrives_after_the_timeout(fixed):
    async def call(s):
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(0.05):
                await s.reply

    async def serve(s):
        await sleep(0.02)
        if not (fixed and s.reply.done()):
            s.reply.set_result(1)

    return Program(lambda: State(reply=asyncio.get_running_loop().create_future()), [call, serve])


@bug(1)
def one_timeout_cancels_a_shared_fetch(fixed):
    async def get(s):
        if s.fetch is None:
            s.fetch = asyncio.create_task(sleep(0.02))
        await (asyncio.shield(s.fetch) if fixed else s.fetch)

    async def impatient(s):
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(get(s), 0.05)

    return Program(lambda: State(fetch=None), [get, impatient])


@bug(1)
def cancelled_between_two_writes(fixed):
    async def transfer(s):
        s.a -= 1
        try:
            await sleep(0.01)
        except asyncio.CancelledError:
            s.a += fixed
            raise
        s.b += 1

    async def fail():
        await sleep(0.04)
        raise ConnectionError

    async def main(s):
        with contextlib.suppress(ExceptionGroup):
            async with asyncio.TaskGroup() as group:
                group.create_task(transfer(s))
                group.create_task(fail())

    return Program(lambda: State(a=1, b=0), [main], lambda s: s.a + s.b == 1)


@bug(1)
def subscriber_joins_during_a_broadcast(fixed):
    async def broadcast(clients):
        for name in list(clients) if fixed else clients:
            await sleep(0.005)
            clients[name] += 1

    async def join(clients):
        clients["c"] = 0

    return Program(lambda: {"a": 0, "b": 0}, [broadcast, after(0.05, join)])


@bug(1)
def threads_of_to_thread_share_a_counter(fixed):
    def count(s):
        with s.lock:
            s.n += 1

    async def main(s):
        await asyncio.gather(asyncio.to_thread(count, s), asyncio.to_thread(count, s))

    return Program(lambda: State(n=0, lock=lock_if(fixed)), [main], lambda s: s.n == 2)


@bug(1)
def wake_up_given_to_a_waiter_that_times_out(fixed):
    def wake_one(s):
        for waiter in s.waiters:
            if not waiter.done():
                return waiter.set_result(None)
        return None

    async def take(s):
        while not s.items:
            s.waiters.append(waiter := asyncio.get_running_loop().create_future())
            try:
                await waiter
            except asyncio.CancelledError:
                if fixed:
                    wake_one(s)
                raise
        s.taken.append(s.items.pop())

    async def main(s):
        async def limited():
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(0.05):
                    await take(s)

        takers = [asyncio.create_task(limited()), asyncio.create_task(take(s))]
        await sleep(0.02)
        s.items.append(1)
        wake_one(s)
        await asyncio.wait(takers, timeout=5)

    return Program(lambda: State(items=[], waiters=[], taken=[]), [main], lambda s: s.taken == [1])


@bug(2)
def three_replies_in_reverse(fixed):
    async def main(order):
        async def fetch(number):
            await sleep(0.01 * number)
            order.append(number)

        await asyncio.gather(*map(fetch, (1, 2, 3)))
        if fixed:
            order.sort()

    return Program(list, [main], lambda order: order != [3, 2, 1])
