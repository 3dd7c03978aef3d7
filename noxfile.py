"""Development tasks. `nox -l` lists them, and `nox` runs what CI runs."""

import nox

nox.needs_version = ">=2025.2.9"
nox.options.sessions = ["lint", "types", "coverage", "lowest", "docs"]
nox.options.reuse_existing_virtualenvs = True
nox.options.error_on_missing_interpreters = False

PROJECT = nox.project.load_toml("pyproject.toml")
PYTHONS = nox.project.python_versions(PROJECT)
# The tests of code that uses other packages.
WITH_DEPENDENCIES = [
    f"tests/{name}"
    for name in [
        "checking/workers",
        "hints",
        "hypothesis",
        "numpy",
        "pandas",
        "reporting",
        "stored",
        "testing",
    ]
]
BENCHMARKS = {
    "throughput": [],
    "footprint": [],
    "finding": ["--held-out"],
    "shrinking": ["--held-out"],
    "scaling": ["--libraries", "propcheck"],
    "checked": [],
    "stateful": [],
    "parallel": [],
    "arrays": [],
    "guided": [],
    "races": [],
}


def install(session: nox.Session, group: str, *more: str) -> None:
    # Many tests start a Python, which without bytecode would compile every plugin again.
    session.env["PYTHONDONTWRITEBYTECODE"] = None
    session.install("--editable", ".", *nox.project.dependency_groups(PROJECT, group), *more)


@nox.session(python=PYTHONS)
def tests(session: nox.Session) -> None:
    """Run the tests on each supported Python that is installed."""
    install(session, "test")
    session.run("pytest", "--numprocesses=auto", *session.posargs)


@nox.session
def coverage(session: nox.Session) -> None:
    """Run the tests on this Python, and hold branch coverage at 95%."""
    install(session, "test")
    session.run("coverage", "erase")
    session.run("coverage", "run", "-m", "pytest", "--numprocesses=auto", "--dist=worksteal")
    session.run("coverage", "combine", "--quiet")
    session.run("coverage", "report")


@nox.session
def lowest(session: nox.Session) -> None:
    """Run the tests with the oldest dependencies, pytest and pydantic that are supported."""
    project = PROJECT["project"]
    extras = [each for extra in project["optional-dependencies"].values() for each in extra]
    oldest = [each.replace(">=", "==") for each in [*project["dependencies"], *extras]]
    install(session, "test", *oldest, "pytest==8.0.0", "pydantic==2.11.0")
    # The last pytest-asyncio for that pytest predates an option that later ones ask for.
    unknown = "-Wignore:Unknown config option:pytest.PytestConfigWarning"
    session.run("pytest", "--numprocesses=auto", unknown, *(session.posargs or WITH_DEPENDENCIES))


@nox.session
def lint(session: nox.Session) -> None:
    """Check the style of all code."""
    session.install(*nox.project.dependency_groups(PROJECT, "lint"))
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")


@nox.session
def types(session: nox.Session) -> None:
    """Check the source with mypy, and what users' code infers with mypy and pyright."""
    install(session, "types")
    session.run("mypy", "--strict", "propcheck", "tests/typing")
    session.run("pyright", "tests/typing")


@nox.session
def docs(session: nox.Session) -> None:
    """Build the API reference from the docstrings, into build/api."""
    install(session, "docs")
    # pdoc reads the package's `__dict__`, where names that load on first use would be missing.
    load = "import propcheck as p; vars(p).update({name: getattr(p, name) for name in p.__all__})"
    options = ["--no-show-source", "--no-include-undocumented", "--output-directory", "build/api"]
    pdoc = "from pdoc.__main__ import cli; cli()"
    session.run("python", "-c", f"{load}; {pdoc}", "propcheck", *options)


@nox.session
def picture(session: nox.Session) -> None:
    """Draw the README's picture of a report, into docs/report.svg."""
    session.install("--editable", ".")
    session.run("python", "docs/report_picture.py")


@nox.session
def suites(session: nox.Session) -> None:
    """Run other projects' Hypothesis tests, under Hypothesis and under propcheck."""
    install(session, "suites")
    session.run("python", "-m", "benchmarks.suites", *session.posargs)


@nox.session
def benchmarks(session: nox.Session) -> None:
    """Run every benchmark, or one with its options: `nox -s benchmarks -- finding --seeds 3`."""
    install(session, "benchmarks")
    everything = [[name, *options] for name, options in BENCHMARKS.items()]
    for name, *options in [session.posargs] if session.posargs else everything:
        session.run("python", "-m", f"benchmarks.{name}", *options)
