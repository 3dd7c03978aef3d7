"""How many deep bugs each kind of search finds in two CPU seconds.

Every run has a process of its own, so guided search pays for its recompiling each time. The
pinned releases are installed into a temporary folder when they are first needed.
"""

import contextlib
import gc
import itertools
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path
from statistics import median
from types import FunctionType, SimpleNamespace

from benchmarks import libraries
from benchmarks._harness import Comparison, Run, parser, print_table, share
from benchmarks.cases import guided_held_out, guided_planted, guided_reported
from benchmarks.cases._case import cases_in
from benchmarks.cases.guided_reported import Reported

SECONDS = 2
SEARCHES = ("guided", "blind", "hypothesis", "atheris")
RELEASES = Path(tempfile.gettempdir()) / "propcheck-releases"
TUNING = {"Reported": guided_reported.TUNING, "Planted": cases_in(guided_planted)}
HELD_OUT = {
    "Reported, held out": guided_reported.HELD_OUT,
    "Planted, held out": cases_in(guided_held_out),
}
TASKS = {task.name: task for group in (TUNING | HELD_OUT).values() for task in group}


def run_apart(name: str, task, seed: int) -> Run:
    if (release := getattr(task, "release", "")) and not (RELEASES / release).exists():
        install = ["pip", "install", "--quiet", "--target", str(RELEASES / release), release]
        subprocess.run([sys.executable, "-m", *install], check=True)
    path = os.pathsep.join([*([str(RELEASES / release)] if release else []), *sys.path])
    code = f"from benchmarks.guided import run; run{name, task.name, seed}"
    environment = {**os.environ, "PYTHONPATH": path, "PYTHONHASHSEED": str(seed)}
    done = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True
    )
    if done.returncode:
        raise SystemExit(f"{name} broke on {task.name}:\n{done.stderr}")
    return json.loads(done.stdout.splitlines()[-1])


def run(name: str, task_name: str, seed: int) -> None:
    """Search until the first failure, or until the time is spent. Then end the process."""
    warnings.simplefilter("ignore")
    task = TASKS[task_name]
    holds = task.predicate() if isinstance(task, Reported) else task.holds
    search = SEARCH[name](task, seed)
    calls, start = 0, time.process_time()

    def end(found):
        seconds = time.process_time() - start
        print(
            json.dumps({"found": found and seconds <= SECONDS, "calls": calls, "seconds": seconds})
        )
        sys.stdout.flush()
        os._exit(0)

    def predicate(*args):
        nonlocal calls
        calls += 1
        return holds(*args) or end(True)

    # A timer, since guided search would take a look at the clock for part of the code under test.
    signal.signal(signal.SIGPROF, lambda *_: end(False))
    signal.setitimer(signal.ITIMER_PROF, SECONDS)
    search(predicate)
    end(False)


def _propcheck(task, seed, *, guided):
    import propcheck

    library = libraries.load("propcheck")
    guided_planted.scorers.append(propcheck.target)
    inputs = propcheck.Property.def_("benchmark").for_all(*task.inputs(library))
    return lambda holds: inputs.such_that(holds).check(
        tries=10**9, seed=seed, guided=guided, progress=False, store=False
    )


def _hypothesis(task, seed):
    import hypothesis

    library = libraries.load("hypothesis")
    guided_planted.scorers.append(lambda score: hypothesis.target(float(score)))
    strategy = library.tuples(*task.inputs(library))
    settings = hypothesis.settings(
        # It starts to climb at half of these, and runs about a thousand a second.
        max_examples=1000 if "target" in _names(task) else 10**9,
        database=None,
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )

    def search(holds):
        for attempt in itertools.count(seed << 32):
            test = hypothesis.given(strategy)(lambda args: holds(*args) and None)
            hypothesis.seed(attempt)(settings(test))()

    return search


def _names(task):
    return () if isinstance(task, Reported) else task.holds.__code__.co_names


def _atheris(task, seed):
    """Its instrumenting is done before the clock starts. Inputs are as long as propcheck's."""
    import atheris

    def sized(item, max_size=100):
        return lambda data: [
            item(data) for _ in range(max_size) if data.remaining_bytes() and data.ConsumeBool()
        ]

    def text(data):
        return data.ConsumeUnicodeNoSurrogates(100 if len(makers) == 1 and is_flat else 12)

    def integers(low=-(2**63), high=2**63 - 1):
        return lambda data: data.ConsumeIntInRange(low, high)

    vocabulary = SimpleNamespace(
        text=lambda: text,
        binary=lambda: lambda data: data.ConsumeBytes(100),
        words=lambda max_size: lambda d: "".join(map(chr, sized(integers(97, 122), max_size)(d))),
        integers=integers,
        floats=lambda low, high: lambda data: data.ConsumeFloatInRange(low, high),
        sampled_from=lambda values: lambda data: data.PickValueInList(values),
        tuples=lambda *parts: lambda data: tuple(part(data) for part in parts),
        lists=sized,
        dicts=lambda keys, values: lambda d: dict(sized(lambda d: (keys(d), values(d)))(d)),
    )
    makers = task.inputs(vocabulary)
    is_flat = makers[0] is text
    home = task.module.partition(".")[0] if isinstance(task, Reported) else task.holds.__module__
    homes = (home, "_markupbase") if home == "html" else home
    for function in gc.get_objects():
        if type(function) is FunctionType and str(function.__module__).startswith(homes):
            with contextlib.suppress(Exception):  # It cannot rewrite every function.
                atheris.instrument_func(function)
    if home != "re":
        atheris.enabled_hooks.add("RegEx")
    atheris.enabled_hooks.add("str")

    def search(holds):
        def test(raw):
            data = atheris.FuzzedDataProvider(raw)
            holds(*[make(data) for make in makers])

        atheris.Setup(["benchmark", f"-seed={seed + 1}", "-use_value_profile=1"], test)
        atheris.Fuzz()

    return search


SEARCH = {
    "guided": lambda task, seed: _propcheck(task, seed, guided=True),
    "blind": lambda task, seed: _propcheck(task, seed, guided=False),
    "hypothesis": _hypothesis,
    "atheris": _atheris,
}


def details(runs: list[Run]) -> str:
    seconds = [run["seconds"] for run in runs if run["found"]]
    when = f" in {median(seconds):.2f} s" if seconds else ""
    return f"{len(seconds)}/{len(runs)}{when} ({rate(runs):,.0f}/s)"


def rate(runs: list[Run]) -> float:
    return sum(run["calls"] for run in runs) / sum(run["seconds"] for run in runs)


def main() -> None:
    arguments = parser(__doc__, seeds=3, names=SEARCHES)
    arguments.add_argument("--held-out", action="store_true", help="add the held-out tasks")
    options = arguments.parse_args()
    comparison = Comparison(options)
    groups = TUNING | HELD_OUT if options.held_out else TUNING
    groups = {title: comparison.select(group) for title, group in groups.items()}
    groups["All"] = tasks = [task for group in groups.values() for task in group]
    comparison.measure(run_apart, comparison.to_run, tasks)

    comparison.print_by_case("Runs that found it, median time, cases a second", tasks, details)
    rows = []
    for name in comparison.libraries:
        runs = [comparison.runs(name, group) for group in groups.values()]
        rows.append([name, *(f"{share(r['found'] for r in it):.0%}" if it else "" for it in runs)])
    columns = [f"{title} ({len(group)})" for title, group in groups.items()]
    print_table(f"Share found in {SECONDS} CPU seconds", ["Search", *columns], rows)


if __name__ == "__main__":
    main()
