"""Bugs inside classes of a realistic size, and more correct programs. A model wrote them."""

import asyncio
import contextlib
import contextvars
import copy
import heapq
import json
import logging
import queue
import random
import threading
import time
import weakref
from collections import OrderedDict, defaultdict, deque
from concurrent import futures
from types import SimpleNamespace as State

from benchmarks.cases._race import Program, bug, correct, lock_if


@bug(1)
def ttl_entry_expires_between_two_reads(fixed):
    class Cache:
        def __init__(self):
            self.values, self.expiry, self.lock = {}, OrderedDict(), lock_if(fixed)
            self.put("a", 1)

        def expire(self):
            now = time.monotonic()
            for key, when in list(self.expiry.items()):
                if when <= now:
                    del self.values[key], self.expiry[key]

        def put(self, key, value):
            with self.lock:
                self.expire()
                self.values[key], self.expiry[key] = value, time.monotonic() + 30

    def later(key):
        return lambda cache: (time.sleep(30), cache.put(key, 0))

    return Program(Cache, [later("b"), later("c")])


@bug(1)
def one_of_many_locked_methods_forgets(fixed):
    class Metrics:
        def __init__(self):
            self.lock, self.counts, self.total = threading.Lock(), defaultdict(int), 0

        def record(self, name):
            with self.lock:
                self.counts[name] += 1
                self.total += 1

        def flush(self):
            with self.lock if fixed else contextlib.nullcontext():
                counts, self.counts = dict(self.counts), defaultdict(int)
            return sum(counts.values())

    def work(s):
        for number in range(40):
            s.metrics.record(number % 5)

    def report(s):
        for _ in range(3):
            s.flushed += s.metrics.flush()

    return Program(
        lambda: State(metrics=Metrics(), flushed=0),
        [work, work, report],
        lambda s: s.flushed + s.metrics.flush() == 80,
    )


@bug(2)
def only_the_thirtieth_call_rotates(fixed):
    class Log:
        def __init__(self):
            self.lock, self.current, self.old = threading.Lock(), [], []

        def write(self, line):
            with self.lock:
                self.current.append(line)
                is_full = len(self.current) == 30
            if is_full:
                with self.lock if fixed else contextlib.nullcontext():
                    self.old += self.current
                    self.current = []

    def work(log):
        for line in range(20):
            log.write(line)

    return Program(Log, [work, work], lambda log: len(log.old + log.current) == 40)


@bug(2)
def connection_returned_to_a_closed_pool(fixed):
    class Pool:
        def __init__(self):
            self.idle, self.made, self.lock = queue.LifoQueue(2), [], lock_if(fixed)

        def request(self):
            connection = State(is_open=True)
            self.made.append(connection)
            time.sleep(0.01)
            with self.lock:
                if (idle := self.idle) is not None:
                    idle.put(connection, block=False)
                else:
                    connection.is_open = False

        def close(self):
            with self.lock:
                idle, self.idle = self.idle, None
                while not idle.empty():
                    idle.get().is_open = False

    return Program(
        Pool,
        [Pool.request, Pool.request, Pool.close],
        lambda pool: not any(it.is_open for it in pool.made),
    )


@bug(1)
def stack_top_changes_and_changes_back(fixed):
    class Stack:
        def __init__(self):
            self.lock, self.top, self.taken = threading.Lock(), (None, 0), []
            for name in "cba":
                self.push(State(name=name, next=None))

        def swap(self, old, node):
            with self.lock:
                if self.top[0] is not old[0] or (fixed and self.top[1] != old[1]):
                    return False
                self.top = node, self.top[1] + 1
                return True

        def push(self, node):
            while True:
                node.next = (top := self.top)[0]
                if self.swap(top, node):
                    return

        def pop(self):
            while True:
                if self.swap(top := self.top, top[0].next):
                    return top[0]

    def shuffle(stack):
        first = stack.pop()
        stack.taken.append(stack.pop().name)
        stack.push(first)

    def take(stack):
        stack.taken.append(stack.pop().name)

    return Program(Stack, [take, shuffle], lambda s: s.top[0].name not in s.taken)


@bug(1)
def two_readers_upgrade_their_lock(fixed):
    class Shared:
        def __init__(self):
            self.changed, self.readers = threading.Condition(), 0

        def upgrade(self):
            with self.changed:
                self.readers += 1
            with self.changed:
                self.readers -= fixed
                self.changed.notify_all()
                self.changed.wait_for(lambda: self.readers == (0 if fixed else 1))
                self.readers -= not fixed
                self.changed.notify_all()

    return Program(Shared, [Shared.upgrade] * 2)


@bug(0)
def notify_wakes_the_wrong_kind_of_waiter(fixed):
    class Buffer:
        def __init__(self):
            self.changed, self.items = threading.Condition(), []
            self.wake = self.changed.notify_all if fixed else self.changed.notify

        def put(self):
            with self.changed:
                self.changed.wait_for(lambda: not self.items)
                self.items.append(1)
                self.wake()

        def get(self):
            with self.changed:
                self.changed.wait_for(lambda: self.items)
                self.items.pop()
                self.wake()

    return Program(Buffer, [Buffer.put, Buffer.put, Buffer.get, Buffer.get])


@bug(1)
def idle_worker_exits_as_a_job_arrives(fixed):
    class Runner:
        def __init__(self):
            self.lock, self.jobs, self.worker, self.done = threading.Lock(), queue.Queue(), None, []

        def submit(self, job):
            with self.lock:
                self.jobs.put(job)
                if self.worker is None:
                    self.worker = threading.Thread(target=self.work)
                    self.worker.start()

        def work(self):
            while True:
                try:
                    self.done.append(self.jobs.get(timeout=1))
                except queue.Empty:
                    with self.lock:
                        if not fixed or self.jobs.empty():
                            self.worker = None
                            return

    def client(runner):
        runner.submit(1)
        time.sleep(1.05)
        runner.submit(2)

    return Program(Runner, [client], lambda runner: runner.done == [1, 2])


@bug(1)
def per_key_lock_removed_while_wanted(fixed):
    class Locks:
        def __init__(self):
            self.guard, self.locks, self.inside = threading.Lock(), {}, 0

        def use(self):
            with self.guard:
                lock = self.locks.setdefault("key", threading.Lock())
            with lock:
                self.inside += 1
                time.sleep(1)
                assert self.inside == 1
                self.inside -= 1
            if not fixed:
                with self.guard:
                    self.locks.pop("key", None)

    def late(locks):
        time.sleep(0.95)
        locks.use()

    return Program(Locks, [Locks.use, Locks.use, late])


@bug(1)
def weak_reference_dies_after_the_test(fixed):
    class Target:
        name = "target"

    def setup():
        target = Target()
        return State(owner=[target], ref=weakref.ref(target))

    def notify(s):
        if fixed:
            return (target := s.ref()) and target.name
        return s.ref() and s.ref().name

    return Program(setup, [notify, lambda s: s.owner.clear()])


@bug(1)
def heap_top_peeked_and_then_popped(fixed):
    def run_due(s):
        with s.lock:
            while s.heap and s.heap[0] <= 5:
                s.ran.append(heapq.heappop(s.heap))

    return Program(
        lambda: State(heap=[1, 2, 3, 9], ran=[], lock=lock_if(fixed)),
        [run_due, run_due],
        lambda s: 9 not in s.ran,
    )


@bug(1)
def eight_workers_and_one_bad_pair(fixed):
    def worker(number):
        def work(s):
            for _ in range(5):
                with s.lock:
                    s.safe += 1
            if number in (2, 6):
                with s.other:
                    s.unsafe += 1

        return work

    return Program(
        lambda: State(lock=threading.Lock(), other=lock_if(fixed), safe=0, unsafe=0),
        [*map(worker, range(8))],
        lambda s: s.unsafe == 2,
    )


@bug(2)
def two_windows_amid_private_work(fixed):
    def render(rows):
        page = State(lines=[], width=0)
        for row in rows:
            page.lines.append(str(row))
            page.width = max(page.width, len(page.lines[-1]))

    def write(s):
        render(range(25))
        with s.lock:
            s.low = 1
            render(range(25))
            s.low = 2
        render(range(25))

    def read(s):
        render(range(25))
        with s.lock:
            first = s.low
            render(range(25))
            assert (first, s.low) != (1, 2)

    return Program(lambda: State(low=0, lock=lock_if(fixed)), [write, read])


@bug(3)
def reference_count_revived_and_freed_twice(fixed):
    def drop(s):
        with s.lock:
            s.count -= 1
            if s.count == 0:
                s.frees += 1
                s.is_free = True

    def borrow(s):
        with s.lock:
            if s.count == 0 and s.frees == 0:
                s.count += 1
                assert not (s.frees == 1 and not s.is_free)

    return Program(
        lambda: State(count=1, frees=0, is_free=False, lock=lock_if(fixed)), [drop, borrow]
    )


@bug(0)
def pool_task_waits_for_its_own_pool(fixed):
    def main(_):
        with futures.ThreadPoolExecutor(3 if fixed else 2) as pool:
            outer = [pool.submit(lambda: pool.submit(int).result()) for _ in range(2)]
            [it.result() for it in outer]

    return Program(list, [main])


@bug(1)
def token_refreshed_twice_after_a_late_refusal(fixed):
    class Client:
        def __init__(self):
            self.lock, self.token = asyncio.Lock(), 0

        async def call(self):
            used = self.token
            await asyncio.sleep(0.01)
            if used == 0:
                if self.lock.locked():
                    return
                async with self.lock:
                    if not fixed or self.token == used:
                        await asyncio.sleep(0.03)
                        self.token += 1

    return Program(Client, [Client.call] * 2, lambda client: client.token == 1)


@bug(1)
def batch_cleared_after_a_slow_flush(fixed):
    async def flush(s):
        await asyncio.sleep(0.05)
        batch = list(s.buffer)
        await asyncio.sleep(0.001)
        s.sent += batch
        del s.buffer[: len(batch) if fixed else None]

    async def produce(s):
        for item in range(3):
            await asyncio.sleep(0.004)
            s.buffer.append(item)

    return Program(
        lambda: State(buffer=[], sent=[]),
        [flush, produce],
        lambda s: s.sent + s.buffer == [0, 1, 2],
    )


@bug(1)
def one_slow_call_among_fifty(fixed):
    async def chatter(s):
        for _ in range(25):
            await asyncio.sleep(0.002)
            s.beats += 1

    async def start(s):
        await asyncio.sleep(0.01)
        s.is_up.set()

    async def use(s):
        await (s.is_up.wait() if fixed else asyncio.sleep(0.09))
        assert s.is_up.is_set()

    return Program(lambda: State(beats=0, is_up=asyncio.Event()), [chatter, chatter, start, use])


@bug(1)
def item_taken_as_its_getter_times_out(fixed):
    async def get(s):
        getter = asyncio.ensure_future(s.jobs.get())
        try:
            async with asyncio.timeout(0.05):
                s.got.append(await asyncio.shield(getter))
        except TimeoutError:
            if not getter.cancel() and fixed:
                s.got.append(getter.result())

    async def put(s):
        await asyncio.sleep(0.02)
        s.jobs.put_nowait(1)

    return Program(
        lambda: State(jobs=asyncio.Queue(), got=[]),
        [get, put],
        lambda s: len(s.got) + s.jobs.qsize() == 1,
    )


@bug(1)
def closed_while_it_reconnects(fixed):
    async def reconnect(s):
        if not s.is_closed:
            await asyncio.sleep(0.01)
            s.socket = None if fixed and s.is_closed else "open"

    async def close(s):
        await asyncio.sleep(0.08)
        s.is_closed, s.socket = True, None

    return Program(
        lambda: State(is_closed=False, socket=None), [reconnect, close], lambda s: s.socket is None
    )


@bug(2)
def two_retries_meet(fixed):
    async def client(s):
        try:
            await asyncio.wait_for(asyncio.sleep(0.01), 0.05)
        except TimeoutError:
            async with s.lock:
                s.retrying += 1
                await asyncio.sleep(0.5)
                assert s.retrying == 1
                s.retrying -= 1

    return Program(lambda: State(retrying=0, lock=lock_if(fixed, asyncio.Lock)), [client, client])


@bug(0)
def thread_sets_an_asyncio_event(fixed):
    async def main(_):
        done, loop = asyncio.Event(), asyncio.get_running_loop()
        wake = (lambda: loop.call_soon_threadsafe(done.set)) if fixed else done.set
        threading.Thread(target=wake).start()
        await done.wait()

    return Program(list, [main])


# Correct programs.


@correct
def spin_lock_with_a_counter_and_a_helper():
    def is_ready(s):
        return s.is_ready

    def wait(s):
        spins = 0
        while not is_ready(s):
            spins += 1
        for _ in iter(lambda: s.is_done, True):
            pass

    def work(s):
        s.is_ready = True
        time.sleep(0.01)
        s.is_done = True

    return Program(lambda: State(is_ready=False, is_done=False), [wait, work])


@correct
def busy_waits_on_primitives():
    def wait(s):
        while not s.event.is_set():
            pass
        while True:
            with contextlib.suppress(queue.Empty):
                s.jobs.get_nowait()
                break
        while True:
            with s.lock:
                if s.is_done:
                    break

    def work(s):
        s.event.set()
        s.jobs.put(1)
        with s.lock:
            s.is_done = True

    return Program(
        lambda: State(
            event=threading.Event(), jobs=queue.Queue(), lock=threading.Lock(), is_done=False
        ),
        [wait, work],
    )


@correct
def polling_with_a_deadline():
    def poll(s):
        deadline = time.time() + 2
        while not s.is_done:
            assert time.time() < deadline
            time.sleep(0.001)

    def work(s):
        worker = threading.Thread(target=time.sleep, args=[0.05])
        worker.start()
        while worker.is_alive():
            worker.join(0.01)
        s.is_done = True

    return Program(lambda: State(is_done=False), [poll, work])


@correct
def standard_library_is_atomic_enough():
    def work(s):
        s.texts.append(json.dumps(copy.deepcopy(s.fixed)))
        s.groups["key"].append(s.random.randrange(9))
        s.weak[threading.current_thread()] = 1
        s.recent.append(1)
        logging.getLogger("benchmark.races").debug("%s", s.fixed)

    return Program(
        lambda: State(
            texts=[],
            fixed={"a": [1]},
            groups=defaultdict(list),
            random=random.Random(1),
            weak=weakref.WeakKeyDictionary(),
            recent=deque(maxlen=2),
        ),
        [work] * 3,
        lambda s: len(s.groups["key"]) == len(s.weak) == 3 and len(s.recent) == 2,
    )


@correct
def thread_subclass_with_stop_and_timer():
    class Ticker(threading.Thread):
        def __init__(self):
            super().__init__()
            self.stopping, self.ticks = threading.Event(), 0

        def run(self):
            while not self.stopping.wait(1):
                self.ticks += 1

    def main(log):
        ticker, timer = Ticker(), threading.Timer(60, log.append, ["fired"])
        ticker.start()
        timer.start()
        time.sleep(3.5)
        ticker.stopping.set()
        timer.cancel()
        ticker.join(5)
        log.append((ticker.is_alive(), ticker.ticks))

    return Program(list, [main], lambda log: log == [(False, 3)])


@correct
def lock_handed_to_another_thread():
    def setup():
        s = State(baton=threading.Lock(), log=[], reentrant=threading.RLock())
        s.baton.acquire()
        return s

    def first(s):
        with s.reentrant, s.reentrant:
            s.log.append(1)
        s.baton.release()

    def second(s):
        with s.baton, s.reentrant:
            s.log.append(2)

    return Program(setup, [second, first], lambda s: s.log == [1, 2])


@correct
def pool_made_in_setup_and_left_open():
    def work(s):
        s.results.append(s.pool.submit(abs, -1).result(timeout=1))
        s.pool.submit(s.results.append, 1)

    return Program(
        lambda: State(pool=futures.ThreadPoolExecutor(1), results=[]),
        [work, work],
        lambda s: s.results == [1] * 4,
    )


@correct
def loop_in_a_background_thread():
    def main(log):
        loop = asyncio.new_event_loop()
        thread = threading.Thread(target=loop.run_forever)
        thread.start()
        log.append(asyncio.run_coroutine_threadsafe(asyncio.sleep(0.1, 1), loop).result(5))
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()

    return Program(list, [main], lambda log: log == [1])


@correct
def async_workers_cancelled_after_join():
    user = contextvars.ContextVar("user")

    async def numbers():
        for number in range(3):
            await asyncio.sleep(0.01)
            yield number

    async def main(log):
        jobs, slots = asyncio.Queue(), asyncio.Semaphore(2)

        async def work(name):
            user.set(name)
            while True:
                job = await jobs.get()
                async with slots:
                    await asyncio.sleep(0.01)
                assert user.get() == name
                log.append(job)
                jobs.task_done()

        workers = [asyncio.create_task(work(name)) for name in "abc"]
        async for number in numbers():
            jobs.put_nowait(number)
        await asyncio.wait_for(jobs.join(), 2)
        for worker in workers:
            worker.cancel()
        await asyncio.gather(*workers, return_exceptions=True)

    return Program(list, [main], lambda log: sorted(log) == [0, 1, 2])


@correct
def async_lock_is_first_come_first_served():
    async def main(log):
        lock, barrier = asyncio.Lock(), asyncio.Barrier(3)

        async def enter(number):
            async with lock:
                await asyncio.sleep(0.01)
                log.append(number)
            await barrier.wait()

        await asyncio.gather(*map(enter, range(3)))
        slow, quick = (asyncio.create_task(asyncio.sleep(it)) for it in (5, 0.01))
        done, _ = await asyncio.wait([slow, quick], return_when=asyncio.FIRST_COMPLETED)
        assert done == {quick}

    return Program(list, [main], lambda log: log == [0, 1, 2])


@correct
def heartbeat_task_left_running():
    def setup():
        async def beat():
            while True:
                await asyncio.sleep(1)

        return State(heartbeat=asyncio.create_task(beat()), beat=beat, others=[])

    async def main(s):
        s.others.append(asyncio.create_task(s.beat()))
        started = time.monotonic()
        await asyncio.sleep(0.3)
        assert time.monotonic() - started >= 0.3

    return Program(setup, [main])


@correct
def handled_errors_in_tasks_and_futures():
    async def fail():
        await asyncio.sleep(0.01)
        raise ValueError

    async def main(log):
        log += await asyncio.gather(fail(), asyncio.to_thread(int, "x"), return_exceptions=True)
        with contextlib.suppress(ValueError):
            await asyncio.gather(fail(), fail())
        with contextlib.suppress(ExceptionGroup):
            async with asyncio.TaskGroup() as group:
                group.create_task(fail())
                group.create_task(fail())

    return Program(list, [main], lambda log: len(log) == 2)
