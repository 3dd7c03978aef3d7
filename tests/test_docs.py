"""Every Python block in the README and the manual runs, and prints what the page shows.

A page's blocks run in order in one namespace. A `text` block right after one is its output, where
`...` stands for anything. A block that starts with a comment naming a file is that file: a test
file is run by pytest, and a `text` block after it is a part of pytest's output.
"""

import linecache
import re
import shutil
import subprocess
import sys
import types
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SUITES = sorted(ROOT.glob("docs/examples/test_*.py"))
BLOCK = re.compile(r"^```python\n(.*?)^```\n(?:\n*```text\n(.*?)^```\n)?", re.DOTALL | re.MULTILINE)


def pattern(shown):
    lines = "\n".join(line.rstrip() for line in shown.strip("\n").splitlines())
    return re.compile(".*?".join(map(re.escape, lines.split("..."))), re.DOTALL)


def trimmed(output):
    return "\n".join(line.rstrip() for line in output.strip("\n").splitlines())


def run_file(name, code, shown):
    Path(name).write_text(code, "utf-8")
    if name.startswith("test_"):
        command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", name]
        run = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
        assert pattern(shown).search(trimmed(run.stdout)) if shown else run.returncode == 0, (
            run.stdout
        )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_blocks_print_what_is_shown(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PROPCHECK_STORE", "false")  # as in a script, whatever earlier runs found
    module = types.ModuleType("example")
    monkeypatch.setitem(sys.modules, "example", module)
    text = page.read_text("utf-8")
    blocks = BLOCK.findall(text)
    assert len(blocks) == text.count("```python")
    for number, (code, shown) in enumerate(blocks):
        if named := re.match(r"# (\w+\.py)\n", code):
            run_file(named[1], code, shown)
            continue
        path = tmp_path / f"example{number or ''}.py"
        path.write_text(code, "utf-8")
        linecache.checkcache(str(path))
        exec(compile(code, path, "exec"), vars(module))
        printed = trimmed(re.sub(r"example\d+\.py", "example.py", capsys.readouterr().out))
        assert pattern(shown).fullmatch(printed), f"{code}\nprinted:\n{printed}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_architecture_names_files_that_exist():
    paths = re.findall(r"`([\w/]+(?:\.py|/))`", (ROOT / "docs/architecture.md").read_text("utf-8"))
    assert len(paths) > 30
    assert [
        p for p in paths if not ((ROOT / "propcheck" / p).exists() or (ROOT / p).exists())
    ] == []


def test_the_readme_demo_finds_the_micro_sign():
    command = [sys.executable, "-X", "utf8", ROOT / "docs/examples/case_folding.py"]
    output = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    assert output.startswith("Falsified")
    assert "\n    s = '\N{MICRO SIGN}'\n" in output


@pytest.mark.parametrize("suite", SUITES, ids=lambda suite: suite.name)
def test_example_suites_pass_without_warnings(suite, tmp_path):
    copy = shutil.copy(suite, tmp_path)  # away from this project's pytest settings
    # pytest-asyncio warns about its own configuration where there is none.
    command = [sys.executable, "-m", "pytest", "-p", "no:asyncio", "-W", "error", copy]
    run = subprocess.run(command, capture_output=True, encoding="utf-8", check=False, cwd=tmp_path)
    assert run.returncode == 0, run.stdout + run.stderr
