"""How many known concurrency bugs each tool finds, and how often it accuses a correct program.

Every run has a process of its own, since a tool may hang or leave threads behind.
"""

import asyncio
import inspect
import json
import linecache
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

from benchmarks import _harness
from benchmarks._harness import print_table, share
from benchmarks.cases import races_asyncio, races_correct, races_larger, races_threads
from benchmarks.cases._race import Bug, Correct, Program, found_in
from propcheck import Race

MODULES = (races_threads, races_asyncio, races_correct, races_larger)
BUGS = found_in(Bug, *MODULES)
SOUND = [
    *(Correct(f"{bug.name}, fixed", lambda bug=bug: bug.make(True)) for bug in BUGS),
    *found_in(Correct, *MODULES),
]
PEER_SECONDS = 2  # for the tools that wait in real time
HANG_SECONDS = 4  # after which the stress loop takes a run for a deadlock


def as_race(program: Program) -> Race:
    race = Race.def_("benchmark", program.setup).finally_(program.holds)
    for actor in program.actors:
        race = race.task(actor) if inspect.iscoroutinefunction(actor) else race.thread(actor)
    return race


def with_propcheck(program, seed, tries, replay=None):
    result = as_race(program).check(seed=seed, tries=tries, replay=replay, shrink=not replay)
    if result.is_satisfied:
        return {"fails": False}
    return {
        "fails": True,
        "tries": result.count,
        "preemptions": result.schedule.preemptions,
        "token": result.replay,
        "failure": [type(result).__name__, type(result.error).__name__, str(result.schedule)],
    }


def with_stress(program, seed, tries):
    """Plain threads and a plain loop, with the interpreter switching as often as it can.

    Every schedule that it sees is a real one, so it is not run on the correct programs.
    """
    sys.setswitchinterval(1e-6)
    errors = []
    threading.excepthook = errors.append

    def start(target, *args):
        thread = threading.Thread(target=target, args=args, daemon=True)
        thread.start()
        return thread

    def act(actor, state, barrier):
        barrier.wait()
        actor(state)

    async def once():
        state = program.setup()
        tasks = [*filter(inspect.iscoroutinefunction, program.actors)]
        plain = [actor for actor in program.actors if actor not in tasks]
        barrier, before = threading.Barrier(len(plain) or 1), threading.enumerate()
        threads = [start(act, actor, state, barrier) for actor in plain]
        await asyncio.gather(*(task(state) for task in tasks))
        for thread in threads:
            thread.join()
        for thread in set(threading.enumerate()) - {*before}:
            thread.join(0.1)  # what the actors started, unless that goes on for ever
        assert program.holds(state)

    def is_asleep():
        frames = sys._current_frames().values()
        return any(
            "sleep(" in linecache.getline(it.f_code.co_filename, it.f_lineno) for it in frames
        )

    deadline = time.monotonic() + PEER_SECONDS
    for _ in range(tries):
        (run := start(lambda: asyncio.run(once()))).join(HANG_SECONDS)
        if errors or (run.is_alive() and not is_asleep()):
            return {"fails": True}
        if time.monotonic() > deadline:
            break
    return {"fails": False}


def with_frontrun(program, seed, tries):
    import frontrun

    result = frontrun.explore(
        program.setup,
        list(program.actors),
        program.holds,
        clock="explored",
        preemption_bound=3,
        max_executions=tries,
        total_timeout=PEER_SECONDS,
        reproduce_on_failure=0,
    )
    result = asyncio.run(result) if inspect.iscoroutine(result) else result
    return {"fails": result.property_holds is False}


TOOLS = {"propcheck": with_propcheck, "stress": with_stress, "frontrun": with_frontrun}


def child(tool, name, *args):
    case = next(case for case in (*BUGS, *SOUND) if case.name == name)
    program, started = case.make(False) if case in BUGS else case.make(), time.process_time()
    # A timeout in the parent would end frontrun's launcher, and leave this process running.
    signal.alarm(600 if tool == "propcheck" else 5 * PEER_SECONDS)
    try:
        run = TOOLS[tool](program, *args)
    except Exception:
        run = {"fails": True}  # frontrun passes on what an actor raises
    print("\n" + json.dumps(run | {"seconds": time.process_time() - started}), flush=True)
    os._exit(0)


def in_a_process(tool, *args):
    code = f"from benchmarks.races import child; child(*{[tool, *args]!r})"
    launcher = [Path(sys.executable).with_name("frontrun")] * (tool == "frontrun")  # it needs one
    run = subprocess.run([*launcher, sys.executable, "-c", code], capture_output=True, check=False)
    if run.returncode:
        return {"fails": False, "hangs": True, "seconds": 0}
    return json.loads(run.stdout.splitlines()[-1])


def measure(tool, case, seed, tries):
    run = in_a_process(tool, case.name, seed, tries)
    if "token" in run and case in BUGS:
        again = in_a_process(tool, case.name, seed, 0, run["token"])
        run["replays"] = again.get("failure") == run["failure"]
        run["is_fewest"] = run["preemptions"] == case.preemptions
    return run


def print_cost(rounds=5, runs=1000):
    """A schedule of two small threads, beside starting and joining two plain ones."""

    class Counter:
        def __init__(self):
            self.n, self.lock = 0, threading.Lock()

        def add(self):
            with self.lock:
                self.n += 1

    def plain():
        for _ in range(runs):
            counter = Counter()
            threads = [threading.Thread(target=counter.add) for _ in range(2)]
            for step in (threading.Thread.start, threading.Thread.join):
                for thread in threads:
                    step(thread)

    def micros(work):
        started = time.process_time()
        work()
        return (time.process_time() - started) / runs * 1e6

    race = as_race(Program(Counter, [Counter.add] * 2, lambda counter: counter.n == 2))
    pairs = [(micros(plain), micros(lambda: race.check(tries=runs))) for _ in range(rounds)]
    theirs, ours = map(min, zip(*pairs, strict=True))
    row = [sys.version.split()[0], f"{theirs:.0f}", f"{ours:.0f}", f"{ours / theirs:.1f}"]
    print_table("CPU time of one run", ["Python", "Plain, µs", "Race, µs", "Ratio"], [row])


def main():
    parser = _harness.parser(__doc__, seeds=1, names=[*TOOLS])
    parser.add_argument("--only", choices=["bugs", "correct", "cost"], help="run one part")
    parser.add_argument("--correct-tries", type=int, default=1000, metavar="N")
    options = parser.parse_args()
    comparison = _harness.Comparison(options)

    def run(cases, tries):
        tools = [tool for tool in comparison.to_run if cases is BUGS or tool != "stress"]
        if cases := comparison.select(cases):
            comparison.measure(lambda *args: measure(*args, tries), tools, cases)
        return cases

    def cell(runs):
        tries = [run["tries"] for run in runs if "tries" in run]
        return f"{share(run['fails'] for run in runs):.0%}" + (
            f", by try {max(tries)}" if tries else ""
        )

    def totals(*keys):
        return lambda runs: [str(sum(run.get(key, False) for run in runs)) for key in keys]

    if options.only in (None, "bugs"):
        bugs = run(BUGS, 1000)
        comparison.print_by_case("Found", bugs, cell)
        columns = ["Found", "At the fewest preemptions", "Replayed elsewhere", "Hung"]
        comparison.print_by_library(
            "Bugs", columns, bugs, totals("fails", "is_fewest", "replays", "hangs")
        )
    if options.only in (None, "correct"):
        sound = run(SOUND, options.correct_tries)
        comparison.print_by_library(
            "Correct programs", ["False alarms", "Hung"], sound, totals("fails", "hangs")
        )
    if options.only in (None, "cost"):
        print_cost()


if __name__ == "__main__":
    main()
