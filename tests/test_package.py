import ast
import graphlib
import inspect
import subprocess
import sys
from pathlib import Path

import pytest

import propcheck

ROOT = Path(propcheck.__file__).parent
LAYERS = [
    *("probes", "reporting", "_validate", "engine", "shrinking", "generators", "numpy", "pandas"),
    *("hints", "checking", "spec", "races", "machine", "testing", "hypothesis"),
]


def imported_modules(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_point_down():
    upward = [
        (str(path.relative_to(ROOT)), module)
        for path in ROOT.glob("*/**/*.py")
        for module in imported_modules(path)
        if module.startswith("propcheck.")
        and module.split(".")[1] not in LAYERS[: LAYERS.index(path.relative_to(ROOT).parts[0]) + 1]
    ]
    assert upward == []


def module_name(path):
    return ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__")


def test_no_modules_import_each_other():
    """Imports inside functions count, and so do those that are only for a type checker."""
    paths = {module_name(path): path for path in ROOT.rglob("*.py")}
    graph = {
        name: {
            imported if imported in paths else imported.rpartition(".")[0]
            for imported in imported_modules(path)
        }
        & paths.keys()
        for name, path in paths.items()
    }
    assert len([*graphlib.TopologicalSorter(graph).static_order()]) == len(paths)


def test_nothing_is_built_from_text_or_by_calling_type():
    calls = [
        (module_name(path), node.lineno)
        for path in ROOT.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Call)
        and isinstance(node.func, ast.Name)
        and (node.func.id == "exec" or (node.func.id == "type" and len(node.args) == 3))
    ]
    assert calls == []


def test_importing_loads_nothing_heavy():
    code = "import sys, propcheck; print(*sys.modules)"
    # Without `site`, no start-up hook of another package can load them first.
    command = [sys.executable, "-S", "-c", code]
    loaded = subprocess.check_output(command, cwd=ROOT.parent, text=True).split()
    heavy = {"rich", "pytest", "asyncio", "multiprocessing", "unittest", "typing_extensions"}
    assert heavy.intersection(loaded) == set()


@pytest.mark.parametrize("name", propcheck.__all__)
def test_public_names_have_docstrings(name):
    public = getattr(propcheck, name)
    assert public.__doc__
    ours = [base for base in getattr(public, "__mro__", ()) if "propcheck" in base.__module__]
    undocumented = [
        attribute
        for base in ours
        for attribute, member in vars(base).items()
        if not attribute.startswith("_")
        and (inspect.isroutine(member) or isinstance(member, property))
        and not member.__doc__
    ]
    assert undocumented == []


def test_nothing_else_is_public():
    assert dir(propcheck) == sorted(propcheck.__all__)
    assert not hasattr(propcheck, "missing")
    assert (ROOT / "py.typed").exists()


def test_the_changelog_starts_with_this_version():
    changelog = (ROOT.parent / "docs/changelog.md").read_text("utf-8")
    assert changelog.split("\n## ")[1].split()[0] == propcheck.__version__


def test_exactly_four_names_have_vavrs_spelling():
    fronts = [propcheck.Gen, propcheck.Property, propcheck.ForAll, propcheck.Claim]
    names = {name for front in fronts for name in dir(front) if name != name.lower()}
    assert names == {"forAll", "suchThat", "flatMap", "oneOf"}
