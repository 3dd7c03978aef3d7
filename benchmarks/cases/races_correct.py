"""Correct programs that lean on what Python promises. Any failure is a false alarm."""

import asyncio
import datetime as dt
import functools
import io
import itertools
import logging
import logging.handlers
import queue
import sched
import threading
import time
from collections import deque
from concurrent import futures
from time import monotonic, sleep
from types import SimpleNamespace as State

from benchmarks.cases._race import Program, correct

LOCK, CHANGED, SLOTS = threading.Lock(), threading.Condition(), threading.Semaphore(1)
POOL = futures.ThreadPoolExecutor(2)
ASYNC_LOCK = asyncio.Lock()


@correct
def atomic_operations_on_containers():
    def work(s):
        s.ids.append(next(s.counter))
        s.owners.append(s.table.setdefault("key", object()))
        s.jobs.popleft()
        s.seen.update(list(s.table))
        s.copies.append(sorted(s.ids))

    return Program(
        lambda: State(
            ids=[],
            counter=itertools.count(),
            owners=[],
            table={},
            jobs=deque("abc"),
            seen=set(),
            copies=[],
        ),
        [work] * 3,
        lambda s: sorted(s.ids) == [0, 1, 2] and len(set(s.owners)) == 1 and not s.jobs,
    )


@correct
def bounded_queue_with_join():
    def produce(s):
        for item in (1, 2, 3):
            s.jobs.put(item)
        s.jobs.join()
        assert s.got == [1, 2, 3]

    def consume(s):
        for _ in range(3):
            s.got.append(s.jobs.get(timeout=5))
            s.jobs.task_done()

    return Program(lambda: State(jobs=queue.Queue(1), got=[]), [produce, consume])


@correct
def logging_through_a_queue():
    def setup():
        logger, records, text = logging.Logger("race"), queue.SimpleQueue(), io.StringIO()
        logger.addHandler(logging.handlers.QueueHandler(records))
        logger.addHandler(logging.StreamHandler(text))
        listener = logging.handlers.QueueListener(records, logging.StreamHandler(text))
        listener.start()
        return State(logger=logger, text=text, listener=listener)

    def holds(s):
        s.listener.stop()
        return sorted(s.text.getvalue().split()) == ["a", "a", "b", "b"]

    return Program(setup, [lambda s: s.logger.error("a"), lambda s: s.logger.error("b")], holds)


@correct
def futures_in_ordinary_use():
    def main(results):
        with futures.ThreadPoolExecutor(2) as pool:
            squares = [pool.submit(lambda n: n * n, n) for n in range(3)]
            results += [it.result() for it in futures.as_completed(squares, timeout=10)]
            assert not futures.wait([pool.submit(sleep, 1)], timeout=10).not_done
            assert pool.submit(int, "x").exception()

    return Program(list, [main], lambda results: sorted(results) == [0, 1, 4])


@correct
def primitives_made_at_import():
    def add(s):
        with LOCK:
            s.a += 1
        with SLOTS:
            s.b += POOL.submit(int, "1").result(timeout=5)
        CHANGED.acquire()
        s.c += 1
        CHANGED.notify_all()
        CHANGED.wait_for(lambda: s.c == 2)
        CHANGED.release()

    return Program(lambda: State(a=0, b=0, c=0), [add, add], lambda s: s.a == s.b == s.c == 2)


@correct
def barrier_separates_phases():
    def work(s):
        s.arrived.append(1)
        s.barrier.wait(timeout=5)
        assert len(s.arrived) == 3

    return Program(lambda: State(arrived=[], barrier=threading.Barrier(3)), [work] * 3)


@correct
def condition_wakes_in_order():
    def main(s):
        def wait(number):
            with s.changed:
                s.waiting.release()
                s.changed.wait()
                s.woken.put(number)

        for number in range(3):
            threading.Thread(target=wait, args=[number]).start()
            s.waiting.acquire()
        for number in range(3):
            with s.changed:
                s.changed.notify()
            assert s.woken.get() == number

    return Program(
        lambda: State(
            changed=threading.Condition(), waiting=threading.Semaphore(0), woken=queue.Queue()
        ),
        [main],
    )


@correct
def petersons_lock():
    def entrant(me, other):
        def enter(s):
            s.wants[me] = True
            s.turn = other
            while s.wants[other] and s.turn == other:
                pass
            s.n += 1
            s.wants[me] = False

        return enter

    return Program(
        lambda: State(wants=[False, False], turn=0, n=0),
        [entrant(0, 1), entrant(1, 0)],
        lambda s: s.n == 2,
    )


@correct
def busy_waits_for_a_sleeper_and_a_clock():
    def spin(s):
        while not s.lock.acquire(blocking=False):
            pass
        s.lock.release()
        deadline = monotonic() + 0.5
        while monotonic() < deadline:
            pass
        while not s.is_done:
            sleep(0)

    def nap(s):
        with s.lock:
            sleep(1)
        s.is_done = True

    return Program(lambda: State(lock=threading.Lock(), is_done=False), [spin, nap])


@correct
def generous_timeout_outlasts_long_work():
    def work(s):
        count = 0
        while count < 1000:
            count += 1
        for _ in range(5):
            sleep(0.01)
        s.set()

    def wait(done):
        assert done.wait(timeout=1)

    return Program(threading.Event, [wait, work])


@correct
def clocks_agree_with_sleep():
    def wait(s, clock=time.perf_counter):
        before = clock(), time.time(), dt.datetime.now(dt.UTC)
        scheduler = sched.scheduler()
        scheduler.enter(3600, 0, s.append, [1])
        scheduler.run()
        assert 3600 <= clock() - before[0] < 3601
        assert time.time() - before[1] >= 3600
        assert dt.datetime.now(dt.UTC) - before[2] >= dt.timedelta(hours=1)

    return Program(list, [wait, wait], lambda s: s == [1, 1])


@correct
def thread_locals_and_cached_functions():
    local = threading.local()

    def work(s):
        assert not hasattr(local, "value")
        local.value = threading.get_ident()
        assert s(3) == 9
        assert local.value == threading.current_thread().ident

    return Program(lambda: functools.cache(lambda n: n * n), [work, work])


@correct
def daemon_worker_and_heartbeat_left_running():
    def setup():
        s = State(jobs=queue.Queue(), done=[], beats=0)

        def work():
            while True:
                s.done.append(s.jobs.get())
                s.jobs.task_done()

        def beat():
            while True:
                sleep(1)
                s.beats += 1

        for target in (work, beat):
            threading.Thread(target=target, daemon=True).start()
        return s

    def submit(s):
        s.jobs.put(1)
        s.jobs.join()

    return Program(setup, [submit, submit], lambda s: s.done == [1, 1])


@correct
def callbacks_and_timers_keep_their_order():
    async def main(log):
        loop, order = asyncio.get_running_loop(), []

        async def child(name):
            for _ in range(2):
                order.append(name)
                await asyncio.sleep(0)

        for number in range(3):
            loop.call_later(0.01, order.append, f"t{number}")
            loop.call_soon(order.append, f"s{number}")
        await asyncio.gather(child("a"), child("b"))
        await asyncio.sleep(0.02)
        log.append(" ".join(order))

    return Program(list, [main, main], lambda log: log == ["s0 s1 s2 a b a b t0 t1 t2"] * 2)


@correct
def async_queue_lock_and_condition():
    async def produce(s):
        for item in range(3):
            await asyncio.sleep(0.01)
            await s.jobs.put(item)
        async with s.changed:
            await s.changed.wait_for(lambda: len(s.got) == 3)
        async with ASYNC_LOCK:
            await asyncio.sleep(0.01)

    async def consume(s):
        async with ASYNC_LOCK:
            for _ in range(3):
                s.got.append(await asyncio.wait_for(s.jobs.get(), 5))
            async with s.changed:
                s.changed.notify()
            await asyncio.sleep(0.01)

    return Program(
        lambda: State(jobs=asyncio.Queue(1), changed=asyncio.Condition(), got=[]),
        [produce, consume],
        lambda s: s.got == [0, 1, 2],
    )


@correct
def timeouts_and_cancellation():
    async def main(log):
        async def forever():
            try:
                await asyncio.sleep(3600)
            finally:
                log.append("cleaned")

        async with asyncio.timeout(1), asyncio.TaskGroup() as group:
            group.create_task(asyncio.sleep(0.05))
            task = group.create_task(forever())
            await asyncio.sleep(0)
            task.cancel()
        try:
            await asyncio.wait_for(forever(), 1)
        except TimeoutError:
            log.append("late")

    return Program(list, [main], lambda log: log == ["cleaned", "cleaned", "late"])


@correct
def a_thread_and_a_loop_call_each_other():
    async def main(log):
        loop = asyncio.get_running_loop()

        def blocking():
            sleep(0.5)
            return asyncio.run_coroutine_threadsafe(asyncio.sleep(0.1, 7), loop).result(5)

        log.append(await asyncio.wait_for(asyncio.to_thread(blocking), 10))

    return Program(list, [main, lambda log: asyncio.run(main(log))], lambda log: log == [7, 7])


@correct
def task_polls_for_a_sleeper():
    async def poll(done):
        while not done:
            await asyncio.sleep(0)

    async def finish(done):
        await asyncio.sleep(0.2)
        done.append(1)

    return Program(list, [poll, finish])
