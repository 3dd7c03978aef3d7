"""Other projects' Hypothesis tests, as they are, under Hypothesis and under propcheck's layer.

Each project is downloaded into build/suites. Then a bug is planted in a copy of it, which the layer
must catch, shrink, report at the project's own code and replay. The exit status is 1 if it does
not, or if a test fails only under the layer and no known flaw explains it.
"""

import json
import os
import re
import resource
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

from benchmarks import _harness
from benchmarks.cases.suites import KNOWN, UNSEEN, Project

ROOT = Path(__file__).parent.parent
FOLDER = ROOT / "build" / "suites"
NAMES = ["hypothesis", "propcheck"]
# Only the plugins that the projects need, so that others' start-up times are not counted.
PLUGINS = {"hypothesis": "_hypothesis_pytestplugin", "propcheck": "propcheck.testing._plugin"}
PYTEST = [sys.executable, "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider"]
PYTEST += ["-p", "benchmarks._suite_plugin", "-c", os.devnull, "--rootdir=.", "-m", "hypothesis"]


def fetched(project: Project) -> Path:
    """A folder with the project's wheel unpacked in it, and its tests."""
    folder, pinned = (
        FOLDER / f"{project.name}-{project.version}",
        f"{project.name}=={project.version}",
    )
    if folder.exists():
        return folder
    FOLDER.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=FOLDER) as scratch:
        pip, draft = [sys.executable, "-m", "pip", "--quiet"], Path(scratch, "project")
        subprocess.run(
            [*pip, "install", "--no-deps", "--no-compile", "-t", draft, pinned], check=True
        )
        if project.from_sdist:
            source = ["--no-deps", "--no-binary", project.name, "-d", scratch, pinned]
            subprocess.run([*pip, "download", *source], check=True)
            (archive,) = Path(scratch).glob("*.tar.gz")
            with tarfile.open(archive) as contents:
                contents.extractall(scratch, filter="data")
            for name in project.from_sdist.split():
                shutil.rmtree(draft / name, ignore_errors=True)
                Path(scratch, archive.name.removesuffix(".tar.gz"), name).rename(draft / name)
        draft.rename(folder)
    return folder


def pytest(
    name: str, project: Project, folder: Path, *options: str, **variables: str
) -> _harness.Run:
    ambient = ("CI", "PYTHONDONTWRITEBYTECODE")
    environment = {key: value for key, value in os.environ.items() if key not in ambient}
    environment |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYRSISTENT_NO_C_EXTENSION": "1"}
    environment |= {"PYTHONPATH": str(ROOT), "OPENBLAS_NUM_THREADS": "1", **variables}
    command = [*PYTEST, "-p", PLUGINS[name], *["--propcheck-hypothesis"] * (name == "propcheck")]
    command += [*project.options.split(), *project.tests.split(), *options]
    (report := folder / "run.json").unlink(missing_ok=True)
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    if done.returncode not in (0, 1):
        raise SystemExit(f"{project.name} could not run under {name}:\n{done.stdout}{done.stderr}")
    return json.loads(report.read_text()) | {"whole": seconds}


def measure(name: str, project: Project, seed: int) -> _harness.Run:
    folder = fetched(project)
    pytest(name, project, folder, "--collect-only")  # so that neither pays for compiling
    shutil.rmtree(folder / ".hypothesis" / "examples", ignore_errors=True)
    return pytest(name, project, folder, f"--{name}-seed={seed}")


def with_outcome(run: _harness.Run, outcome: str) -> set[str]:
    return {test for test, result in run["tests"].items() if result["outcome"] == outcome}


def planted(project: Project) -> list[str]:
    """What went wrong with the project's planted bug, if anything."""
    bug = project.bug
    with TemporaryDirectory(dir=FOLDER) as scratch:
        unwanted = shutil.ignore_patterns("__pycache__", ".propcheck")
        folder = Path(scratch, "project")
        shutil.copytree(fetched(project), folder, ignore=unwanted, copy_function=os.link)
        source = (path := folder / bug.file).read_text()
        path.unlink()  # or the original would change too
        path.write_text(source.replace(bug.before, bug.after, 1))
        options = ["-x", "-k", bug.test, "--propcheck-seed=0"]
        runs = [pytest("propcheck", project, folder, *options, PROPCHECK_STORE="1") for _ in "12"]
    first, second = (
        "".join(run["tests"][test]["text"] for test in with_outcome(run, "failed")) for run in runs
    )
    if not first:
        return ["not caught"]
    places = re.findall(r"(?m)^(\S+\.py):\d+: in ", first)
    faults = {
        "not shrunk": not re.search(bug.smallest, first),
        "not at its own code": not places or any("propcheck" in place for place in places),
        "not replayed": "failed in an earlier run" not in second,
    }
    if any(faults.values()):
        print(first, file=sys.stderr)
    return [fault for fault, is_so in faults.items() if is_so]


def main() -> int:
    parser = _harness.parser(__doc__, seeds=1, names=NAMES)
    parser.add_argument("--no-bugs", action="store_true", help="leave out the planted bugs")
    options = parser.parse_args()
    comparison = _harness.Comparison(options)
    comparison.measure(measure, comparison.to_run, comparison.select([*KNOWN, *UNSEEN]))
    problems = []
    for title, projects in [("Projects that were in view", KNOWN), ("Further projects", UNSEEN)]:
        rows, ratios = [], []
        for project in comparison.select(projects):
            theirs, ours = (comparison.runs(name, [project]) for name in NAMES)
            passing = set.intersection(*(with_outcome(run, "passed") for run in theirs))
            lost = passing - set.intersection(*(with_outcome(run, "passed") for run in ours))
            for test in sorted(lost):
                flaw = next((why for name, why in project.flaws.items() if name in test), None)
                print(f"{test} fails only here: {flaw or 'UNEXPLAINED'}.\n")
                problems += [] if flaw else [test]
            faults = [] if options.no_bugs else planted(project)
            problems += faults
            whole, testing = (
                [sum(run[part] for run in runs) / len(runs) for runs in (theirs, ours)]
                for part in ("whole", "testing")
            )
            ratios.append((whole[1] / whole[0], testing[1] / testing[0]))
            rows.append(
                [
                    f"{project.name} {project.version}",
                    f"{len(passing - lost)} of {len(passing)}",
                    *(f"{seconds:.1f} s" for seconds in whole),
                    *(f"{ratio:.2f}" for ratio in ratios[-1]),
                    f"{ours[0]['own']:.0%}",
                    "" if options.no_bugs else ", ".join(faults) or "found",
                ]
            )
        means = [f"{geometric_mean(column):.2f}" for column in zip(*ratios, strict=True)]
        rows += [["Geometric mean", "", "", "", *means, "", ""]] if rows else []
        columns = ["Project", "Pass", "Hypothesis", "propcheck", "Ratio", "Without start-up"]
        _harness.print_table(title, [*columns, "Tests' own work", "Planted bug"], rows)
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main())
