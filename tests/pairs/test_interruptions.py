"""After Ctrl-C or `kill -9`, no long feature leaves a patch, a process or a damaged store."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

SCRIPT = """
import asyncio, concurrent.futures, os, pathlib, queue, sys, threading, time, warnings
from propcheck import Gen, Machine, Property, Race, Spec, target

calls, is_first_run = [], sys.argv[2] == "first"

def holds(n):
    calls.append(n)
    if len(calls) == 50:
        pathlib.Path(f"{os.getpid()}.pid").touch()
    return True

def stalls_while_shrinking(n):
    while is_first_run and any(each > 500 for each in calls):
        holds(n)
        del calls[51:]
    calls.append(n)
    return n <= 500

def climbs(n):
    target(n)
    return holds(n)

async def task(state):
    await asyncio.sleep(1)
    holds(0)

def state():
    owners = [threading, threading.Thread, time, queue, warnings, asyncio, asyncio.BaseEventLoop]
    owners += [concurrent.futures.Future]
    hooks = [(id(it), *pair) for it in owners for pair in vars(it).items() if callable(pair[1])]
    return hooks, holds.__code__, sys.gettrace(), threading.active_count()

numbers = Property.def_("p").for_all(Gen.choose(0, 10**9))
long = {"time": 60 if is_first_run else 0.01, "store": "store"}
run = {
    "shrinking": lambda: numbers.such_that(stalls_while_shrinking).check(seed=1, **long),
    "workers": lambda: numbers.such_that(holds).check(workers=2, **long),
    "target": lambda: numbers.such_that(climbs).check(**long),
    "guided": lambda: numbers.such_that(holds).check(guided=True, **long),
    "guided_workers": lambda: numbers.such_that(holds).check(guided=True, workers=2, **long),
    "threads": lambda: Race.def_("r", int).thread(holds).thread(holds).check(**long),
    "tasks": lambda: Race.def_("r", int).task(task).task(task).check(**long),
    "prove": lambda: numbers.such_that(holds).prove(limit=10**9),
    "exhaustive": lambda: Spec.from_(0).action("up", lambda n: n + 1).invariant("I", holds)
    .exhaustive(),
}[sys.argv[1]]
before = state()
try:
    print(repr(run()))
except KeyboardInterrupt:
    print("as it was" if state() == before else "changed")
"""
STORING = ["shrinking", "workers", "guided", "guided_workers", "threads"]
CASES = [(name, signal.SIGINT) for name in (*STORING, "target", "tasks", "prove", "exhaustive")]
CASES += [(name, signal.SIGKILL) for name in STORING]


def soon(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(("feature", "sent"), CASES)
def test_an_interruption_leaves_nothing_behind(feature, sent, tmp_path):
    (tmp_path / "long.py").write_text(SCRIPT)
    command = [sys.executable, "-W", "error", "long.py", feature]
    options = {
        "cwd": tmp_path,
        "text": True,
        "stdout": subprocess.PIPE,
        "stderr": subprocess.STDOUT,
    }
    with subprocess.Popen(
        [*command, "first"],
        # A shell that runs the tests in the background has them ignore this signal.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
        **options,
    ) as process:
        assert soon(lambda: [*tmp_path.glob("*.pid")])
        process.send_signal(sent)
        output = process.communicate(timeout=30)[0]
    assert output == ("as it was\n" if sent == signal.SIGINT else "")
    assert soon(lambda: not any(is_running(path.stem) for path in tmp_path.glob("*.pid")))
    if feature == "shrinking":
        (entry,) = tmp_path.glob("store/*.json")
        assert len(json.loads(entry.read_bytes())["replays"]) == 1
    if feature in ("shrinking", "guided", "guided_workers"):
        again = subprocess.run([*command, "second"], check=True, **options).stdout
        assert again.startswith(
            "Falsified" if feature == "shrinking" else ("Satisfied", "Exhausted")
        )
