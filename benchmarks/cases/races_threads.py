"""Bugs in threaded code, each with its fix. A model wrote them, after well-known kinds of bug."""

import queue
import threading
import time
from collections import OrderedDict
from concurrent.futures import Future, ThreadPoolExecutor
from types import SimpleNamespace as State

from benchmarks.cases._race import Program, bug, lock_if


@bug(1)
def lost_update(fixed):
    def add(s):
        with s.lock:
            s.n += 1

    return Program(lambda: State(n=0, lock=lock_if(fixed)), [add, add], lambda s: s.n == 2)


@bug(1)
def lost_count_in_a_dict(fixed):
    def count(s):
        for word in ("a", "b"):
            with s.lock:
                s.counts[word] = s.counts.get(word, 0) + 1

    return Program(
        lambda: State(counts={}, lock=lock_if(fixed)),
        [count] * 3,
        lambda s: s.counts == {"a": 3, "b": 3},
    )


@bug(1)
def duplicate_ids_from_a_closure(fixed):
    def setup():
        last, lock = 0, lock_if(fixed)

        def next_id():
            nonlocal last
            with lock:
                last += 1
                return last

        return State(next_id=next_id, ids=[])

    return Program(
        setup, [lambda s: s.ids.append(s.next_id())] * 2, lambda s: sorted(s.ids) == [1, 2]
    )


@bug(1)
def singleton_made_twice(fixed):
    def get(s):
        if s.instance is None:
            with s.lock:
                if not fixed or s.instance is None:
                    s.instance = object()
        s.seen.append(s.instance)

    return Program(
        lambda: State(instance=None, seen=[], lock=threading.Lock()),
        [get, get],
        lambda s: s.seen[0] is s.seen[1],
    )


@bug(1)
def published_before_it_is_filled(fixed):
    def lookup(s):
        if s.table is None:
            with s.lock:
                if s.table is None:
                    table = {}
                    if not fixed:
                        s.table = table
                    table["utf8"] = "codec"
                    s.table = table
        assert s.table.get("utf8") == "codec"

    return Program(lambda: State(table=None, lock=threading.Lock()), [lookup, lookup])


@bug(1)
def evicted_between_test_and_use(fixed):
    class Cache:
        def __init__(self):
            self.items, self.lock = OrderedDict(a=1), lock_if(fixed)

        def get(self, key):
            with self.lock:
                if key in self.items:
                    self.items.move_to_end(key)
                    return self.items[key]
            return None

        def put(self, key, value):
            with self.lock:
                self.items[key] = value
                if len(self.items) > 1:
                    self.items.popitem(last=False)

    return Program(Cache, [lambda cache: cache.get("a"), lambda cache: cache.put("b", 2)])


@bug(1)
def dict_grows_during_iteration(fixed):
    def total(s):
        return sum(size for size in (list(s.sizes.values()) if fixed else s.sizes.values()))

    return Program(lambda: State(sizes={"a": 1, "b": 2}), [total, lambda s: s.sizes.update(c=3)])


@bug(1)
def overdraft_between_two_locked_steps(fixed):
    def withdraw(s):
        with s.outer:
            with s.lock:
                is_covered = s.balance >= 70
            if is_covered:
                with s.lock:
                    s.balance -= 70

    return Program(
        lambda: State(balance=100, lock=threading.Lock(), outer=lock_if(fixed)),
        [withdraw, withdraw],
        lambda s: s.balance >= 0,
    )


@bug(1)
def transfers_lock_in_opposite_orders(fixed):
    def transfer(source, target):
        def run(locks):
            first, second = sorted((source, target)) if fixed else (source, target)
            with locks[first], locks[second]:
                pass

        return run

    return Program(lambda: [threading.Lock(), threading.Lock()], [transfer(0, 1), transfer(1, 0)])


@bug(1)
def three_philosophers(fixed):
    def philosopher(seat):
        def eat(forks):
            mine = (seat, (seat + 1) % 3)
            first, second = sorted(mine) if fixed else mine
            with forks[first], forks[second]:
                pass

        return eat

    return Program(lambda: [threading.Lock() for _ in range(3)], [*map(philosopher, range(3))])


@bug(1)
def listener_called_under_the_lock(fixed):
    def publish(s):
        with s.bus:
            listeners = [*s.listeners]
            if not fixed:
                for listener in listeners:
                    listener(s)
        if fixed:
            for listener in listeners:
                listener(s)

    def on_event(s):
        with s.widget:
            s.events += 1

    def close_widget(s):
        with s.widget, s.bus:
            s.listeners.clear()

    return Program(
        lambda: State(
            bus=threading.RLock(), widget=threading.RLock(), listeners=[on_event], events=0
        ),
        [publish, close_widget],
    )


@bug(1)
def flag_tested_outside_the_condition(fixed):
    def wait(s):
        if not s.is_ready:
            with s.changed:
                if not (fixed and s.is_ready):
                    s.changed.wait()

    def signal(s):
        with s.changed:
            s.is_ready = True
            s.changed.notify()

    return Program(lambda: State(is_ready=False, changed=threading.Condition()), [wait, signal])


@bug(0)
def if_in_place_of_while(fixed):
    def take(s):
        with s.changed:
            while not s.items:
                s.changed.wait()
                if not fixed:
                    break
            s.items.pop()

    def give(s):
        with s.changed:
            s.items.append(1)
            s.changed.notify_all()

    return Program(lambda: State(items=[], changed=threading.Condition()), [take, take, give, give])


@bug(1)
def event_cleared_after_the_work(fixed):
    def work(s):
        while s.done < 2:
            s.wake.wait()
            if fixed:
                s.wake.clear()
            while s.jobs:
                s.done += s.jobs.pop()
            if not fixed:
                s.wake.clear()

    def submit(s):
        s.jobs.append(1)
        s.wake.set()

    return Program(lambda: State(jobs=[], done=0, wake=threading.Event()), [work, submit, submit])


@bug(1)
def empty_then_a_blocking_get(fixed):
    def setup():
        jobs = queue.Queue()
        jobs.put(1)
        return jobs

    def drain(jobs):
        while not jobs.empty():
            try:
                jobs.get(block=not fixed)
            except queue.Empty:
                return

    return Program(setup, [drain, drain])


@bug(1)
def last_item_lost_at_shutdown(fixed):
    def consume(s):
        while True:
            was_done = s.is_done
            try:
                s.got.append(s.jobs.get(timeout=0.05))
            except queue.Empty:
                if was_done if fixed else s.is_done:
                    return

    def produce(s):
        time.sleep(0.05)
        s.jobs.put(1)
        s.is_done = True

    return Program(
        lambda: State(jobs=queue.Queue(), got=[], is_done=False),
        [consume, produce],
        lambda s: s.got == [1],
    )


@bug(2)
def result_of_a_timed_acquire_ignored(fixed):
    def enter(s):
        is_held = s.lock.acquire(timeout=0.05)
        if is_held or not fixed:
            s.inside.append(1)
            assert len(s.inside) == 1
            s.inside.pop()
        if is_held:
            s.lock.release()

    return Program(lambda: State(lock=threading.Lock(), inside=[]), [enter, enter])


@bug(1)
def sleep_in_place_of_join(fixed):
    def main(s):
        loader = threading.Thread(target=lambda: s.config.update(port=80))
        loader.start()
        loader.join() if fixed else time.sleep(0.01)
        assert s.config

    return Program(lambda: State(config={}), [main])


@bug(1)
def timer_fires_as_it_is_cancelled(fixed):
    def finish(s, outcome):
        with s.lock:
            if not s.outcomes:
                s.outcomes.append(outcome)

    def request(s):
        timer = threading.Timer(0.05, finish, [s, "timeout"])
        timer.start()
        time.sleep(0.02)
        timer.cancel()
        finish(s, "ok") if fixed else s.outcomes.append("ok")

    return Program(
        lambda: State(outcomes=[], lock=threading.Lock()), [request], lambda s: len(s.outcomes) == 1
    )


@bug(1)
def pool_workers_share_a_total(fixed):
    def add(s, amount):
        with s.lock:
            s.total += amount

    def main(s):
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(add, [s] * 3, [1, 2, 3]))

    return Program(lambda: State(total=0, lock=lock_if(fixed)), [main], lambda s: s.total == 6)


@bug(1)
def done_callback_trusted_after_result(fixed):
    def main(s):
        with ThreadPoolExecutor(1) as pool:
            future = pool.submit(int)
            future.add_done_callback(lambda future: (s.log.append(1), s.logged.set()))
            s.logged.wait() if fixed else future.result()
            assert s.log

    return Program(lambda: State(log=[], logged=threading.Event()), [main])


@bug(1)
def result_set_on_a_cancelled_future(fixed):
    def complete(future):
        if future.set_running_or_notify_cancel() if fixed else not future.cancelled():
            future.set_result(1)

    return Program(Future, [complete, lambda future: future.cancel()])


@bug(1)
def submit_races_with_shutdown(fixed):
    def send(s):
        with s.lock:
            if not s.is_closed:
                s.pool.submit(int)

    def close(s):
        with s.lock:
            s.is_closed = True
        s.pool.shutdown()

    return Program(
        lambda: State(pool=ThreadPoolExecutor(1), is_closed=False, lock=lock_if(fixed)),
        [send, close],
    )


@bug(1)
def narrow_window_in_long_work(fixed):
    def checksum(data):
        parts = State(total=0, seen=[])
        for byte in data:
            parts.total = (parts.total * 31 + byte) % 251
            parts.seen.append(byte)
        return parts.total

    def work(s):
        checksum(bytes(60))
        with s.lock:
            s.finished += 1
        checksum(bytes(60))

    return Program(
        lambda: State(finished=0, lock=lock_if(fixed)), [work, work], lambda s: s.finished == 2
    )


@bug(2)
def reader_sees_both_halves_of_a_write(fixed):
    def write(s):
        with s.lock:
            s.phase = 1
            s.phase = 2

    def read(s):
        with s.lock:
            assert (s.phase, s.phase) != (1, 2)

    return Program(lambda: State(phase=0, lock=lock_if(fixed)), [write, read])


@bug(2)
def sequence_lock_that_skips_the_odd_test(fixed):
    def write(s):
        s.version += 1
        s.x = 1
        s.y = 1
        s.version += 1

    def read(s):
        while s.version % 2:
            time.sleep(0)
        before = s.version
        x, y = s.x, s.y
        if s.version == before and not (fixed and before % 2):
            assert x == y

    return Program(lambda: State(version=0, x=0, y=0), [write, read])


@bug(2)
def flags_raised_after_the_test(fixed):
    def entrant(me, other):
        def enter(s):
            if fixed:
                s.wants[me] = True
            if not s.wants[other]:
                s.wants[me] = True
                s.inside.append(me)
                assert s.inside == [me]
                s.inside.remove(me)
            s.wants[me] = False

        return enter

    return Program(lambda: State(wants=[False, False], inside=[]), [entrant(0, 1), entrant(1, 0)])


@bug(2)
def two_in_the_slow_path_at_once(fixed):
    def refresh(s):
        with s.lock:
            if s.is_refreshing:
                return
            s.is_refreshing = True
        s.active.append(1)
        s.peaks.append(len(s.active))
        s.active.pop()
        s.is_refreshing = False

    return Program(
        lambda: State(is_refreshing=False, active=[], peaks=[], lock=lock_if(fixed)),
        [refresh, refresh],
        lambda s: max(s.peaks) == 1,
    )


@bug(3)
def value_changes_and_changes_back(fixed):
    def toggle(s):
        with s.lock:
            s.mode = "busy"
            s.mode = "idle"
            s.is_done = True

    def watch(s):
        with s.lock:
            assert (s.mode, s.mode, s.is_done) != ("busy", "idle", False)

    return Program(lambda: State(mode="new", is_done=False, lock=lock_if(fixed)), [toggle, watch])
