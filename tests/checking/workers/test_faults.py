import ctypes
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from propcheck import Arbitrary, CaseTimeout, Gen, Machine, Property, Spec, WorkerCrashed, label

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses signals and /proc")
NUMBER = Gen.choose(0, 999)


def claim(predicate, values=NUMBER):
    return Property.def_("p").for_all(values).such_that(predicate)


def is_first(marker):
    """True for one call only, whichever process makes it."""
    try:
        marker.touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def spin():
    while True:
        pass


@pytest.mark.parametrize(
    ("die", "how"),
    [
        (lambda: ctypes.string_at(0), "was killed by SIGSEGV"),
        (os.abort, "was killed by SIGABRT"),
        (lambda: os._exit(0), "exited with code 0"),
        (lambda: signal.raise_signal(signal.SIGKILL), "was killed by SIGKILL"),
    ],
)
def test_a_crash_is_erroneous_and_shrunk(die, how):
    lists = Arbitrary.list(NUMBER)
    result = claim(lambda xs: max(xs, default=0) < 700 or die(), lists).check(workers=2, seed=1)
    assert (result.is_erroneous, result.is_flaky, result.sample) == (True, False, ([700],))
    assert repr(result.error) == repr(WorkerCrashed(f"The worker process {how}."))
    plain = claim(lambda xs: max(xs, default=0) < 700, lists).check(seed=1)
    assert (result.count, result.original_sample) == (plain.count, plain.original_sample)


@pytest.mark.parametrize("hang", [spin, lambda: re.match("(a+)+b", "a" * 99)])
def test_a_hang_is_erroneous_and_shrunk(hang):
    result = claim(lambda n: n < 2 or hang(), Gen.choose(0, 3)).check(timeout=0.2, seed=1)
    assert (type(result.error), result.sample, result.is_flaky) == (CaseTimeout, (2,), False)
    assert "timeout=0.2 seconds" in str(result)


def test_the_timeout_is_for_one_case():
    assert claim(lambda n: time.sleep(0.02) is None).check(timeout=0.5, tries=40).count == 40


def test_known_cases_that_crash_spare_the_caller(tmp_path):
    deadly = claim(lambda n: n < 700 or os._exit(1))
    found = deadly.check(workers=2, store=tmp_path)
    for result in (
        deadly.check(workers=2, tries=0, store=tmp_path),
        deadly.check(timeout=60, tries=0, replay=found.replay),
        deadly.example(700).check(workers=2, tries=0),
    ):
        assert (type(result.error), result.sample) == (WorkerCrashed, (700,))


def test_a_crash_while_shrinking_is_mentioned_but_not_followed():
    result = claim(lambda n: os._exit(1) if n == 699 else n < 700).check(workers=2, seed=1)
    assert (result.is_falsified, result.sample) == (True, (700,))
    assert "WorkerCrashed" in str(result)


def test_a_generator_that_crashes_has_no_sample():
    result = claim(lambda n: True, NUMBER.map(lambda n: n < 700 or os._exit(1))).check(workers=2)
    assert (type(result.error), result.sample, result.is_flaky) == (WorkerCrashed, None, False)


def test_a_generator_that_crashes_while_shrinking_spares_the_caller():
    values = NUMBER.map(lambda n: os._exit(1) if n == 699 else n)
    assert claim(lambda n: n < 700, values).check(workers=2, seed=1).sample == (700,)


@pytest.mark.parametrize("die", [lambda: os._exit(1), spin])
def test_a_death_that_does_not_come_back_is_flaky(tmp_path, die):
    result = claim(lambda n: not is_first(tmp_path / "died") or die()).check(timeout=0.3, seed=1)
    assert (result.is_erroneous, result.is_flaky, result.sample) == (True, True, (0,))


def test_a_failure_that_does_not_come_back_is_flaky(tmp_path):
    result = claim(lambda n: n < 700 or not is_first(tmp_path / "failed")).check(workers=2)
    assert (result.is_falsified, result.is_flaky, result.sample[0] >= 700) == (True, True, True)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_worker_killed_from_outside_loses_no_case(tmp_path, number):
    def labelled(n):
        label(str(n % 7))
        return True

    def killed(n):
        # Some cases are killed twice: on their first run, and when they are run again.
        if n % 100 == 50 and any(is_first(tmp_path / f"{n}{again}") for again in "ab"):
            os.kill(os.getpid(), number)
        return labelled(n)

    handler = signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        assert claim(killed).check(workers=2, seed=1) == claim(labelled).check(seed=1)
    finally:
        signal.signal(signal.SIGTERM, handler)
    assert len(list(tmp_path.iterdir())) > 2


def test_a_worker_killed_while_shrinking_changes_nothing(tmp_path):
    here = os.getpid()

    def killed(n):
        if os.getpid() != here and n > 600 and is_first(tmp_path / str(n)):
            os.kill(os.getpid(), signal.SIGKILL)
        return n < 700

    assert claim(killed).check(workers=2, seed=1) == claim(lambda n: n < 700).check(seed=1)


def stack(push, **options):
    return Machine.def_("stack", actual=list, **options).command("push", NUMBER, actual=push)


def test_a_machine_that_crashes_is_shrunk_and_replays():
    def push(items, n):
        items.append(n)
        if len(items) > 1 and n >= 700:
            os._exit(1)

    result = stack(push).check(workers=2, seed=1)
    assert type(result.error) is WorkerCrashed
    assert result.sample == (("push", (0,)), ("push", (700,)))
    assert stack(push).check(workers=2, tries=0, replay=result.replay).sample == result.sample


def test_a_machine_that_hangs_is_shrunk():
    stuck = Machine.def_("stuck", actual=list).command("push", actual=lambda xs: xs.append(0))
    result = stuck.invariant("ends", lambda xs, _: len(xs) < 2 or spin()).check(3, timeout=0.2)
    assert (type(result.error), result.sample) == (CaseTimeout, (("push", ()),) * 2)


def test_a_machine_that_crashes_when_closed_spares_the_caller():
    result = stack(list.append, close=lambda items: os._exit(1)).check(workers=2, size=3, seed=1)
    assert type(result.error) is WorkerCrashed


def test_a_spec_whose_step_crashes_fails():
    spec = Spec.from_(0).action("up", lambda n: n + 1 if n < 3 else os._exit(1))
    report = spec.invariant("any", lambda n: True).sample(workers=2, seed=1)
    assert (report.is_satisfied, type(report.violation.error)) == (False, WorkerCrashed)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] not in "ZX"
    except OSError:
        return False


def assert_ended(pids):
    deadline = time.monotonic() + 10
    while any(map(is_running, pids)) and time.monotonic() < deadline:
        time.sleep(0.01)
    assert not any(map(is_running, pids))


def test_what_a_stopped_case_started_is_stopped_too(tmp_path):
    def waits(n):
        child = subprocess.Popen(["sleep", "60"])
        (tmp_path / str(child.pid)).touch()
        child.wait()

    result = claim(waits).example(1).check(timeout=0.3)
    assert type(result.error) is CaseTimeout
    assert_ended([path.name for path in tmp_path.iterdir()])


STUCK = """
import os, re, signal
from propcheck import Gen, Property
signal.signal(signal.SIGINT, signal.default_int_handler)
def stuck(n):
    os.write(1, b"%d\\n" % os.getpid())
    re.match("(a+)+b", "a" * 99)
Property.def_("stuck").for_all(Gen.of(42)).such_that(stuck).check(workers=2, seed=5)
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_workers_end_with_their_caller(number):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", STUCK], start_new_session=True, **pipes) as caller:
        workers = [int(caller.stdout.readline()) for _ in range(2)]
        os.killpg(caller.pid, number)
        _, errors = caller.communicate(timeout=20)
    assert_ended(workers)
    if number == signal.SIGINT:
        assert errors.count("Traceback") == 1
        assert errors.endswith("with seed 5.\nRunning input: n = 42\n")
