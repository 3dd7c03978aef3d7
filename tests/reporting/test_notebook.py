"""The tutorial, and more cells after it, in a real kernel."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial.ipynb"
FAILING_IN_WORKERS = """
import math
Property.def_("roots").for_all(Gen.choose(0, 99)).such_that(
    lambda n: math.isqrt(n) < 7
).check(seed=1, workers=2)
"""
IN_OTHER_PROCESSES = """
import os
pids = stripping.classify(lambda s: str(os.getpid())).check(workers=2).labels
len(pids) > 0, str(os.getpid()) in pids
"""
FAILING_ASYNC = """
async def small(n):
    assert await asyncio.sleep(0, n) < 7
await Property.def_("small").for_all(Gen.choose(0, 99)).asserting(small).check_async(seed=1)
"""


class Client(NotebookClient):
    """Keeps each state of an output that is updated in place, as a progress bar is."""

    def process_message(self, msg, cell, cell_index):
        if msg["msg_type"] == "update_display_data":
            cell.metadata.setdefault("updates", []).append(msg["content"]["data"]["text/html"])
        return super().process_message(msg, cell, cell_index)


@pytest.fixture(scope="module")
def cells(tmp_path_factory):
    notebook = nbformat.read(TUTORIAL, as_version=4)
    sources = [FAILING_IN_WORKERS, IN_OTHER_PROCESSES, FAILING_ASYNC]
    notebook.cells += map(nbformat.v4.new_code_cell, sources)
    Client(notebook, timeout=120).execute(cwd=tmp_path_factory.mktemp("kernel"))
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def shown(cells, code, kind="text/plain"):
    (cell,) = (cell for cell in cells if code in cell.source)
    return cell.outputs[-1].data[kind]


def test_every_cell_displays_its_value_and_prints_nothing(cells):
    for cell in cells:
        assert cell.outputs[-1].output_type == "execute_result"
        assert [output for output in cell.outputs if output.output_type == "stream"] == []


def test_results_generators_and_specs_display_as_html(cells):
    assert "For example:" in shown(cells, "scores = ", "text/html")
    assert "Filters threw away" in shown(cells, ".describe(", "text/html")
    assert 'class="bar"' in shown(cells, "has a tie", "text/html")
    assert "<svg" in shown(cells, "Spec.from_", "text/html")
    assert "NOT-LOCKED-OPEN" in shown(cells, ".exhaustive()", "text/html")


def test_a_failure_shows_its_cell_and_operands(cells):
    assert (
        "  Cell In[4]:2, in round_trips\n"
        '    assert ",".join(parts).split(",") == parts\n'
        "    left:  ['', '']\n"
        "    right: [',']\n"
    ) in shown(cells, "def round_trips")


def test_check_async(cells):
    assert shown(cells, "keeps_order").startswith("Satisfied")
    assert "left:  7\n" in shown(cells, FAILING_ASYNC)


def test_workers(cells):
    assert shown(cells, "time=2").startswith("Satisfied")
    assert shown(cells, IN_OTHER_PROCESSES) == "(True, False)"
    assert "n = 49\n" in shown(cells, FAILING_IN_WORKERS)
    assert "left:  7\n" in shown(cells, FAILING_IN_WORKERS)


def test_a_long_check_shows_a_bar_and_removes_it(cells):
    (cell,) = (cell for cell in cells if "time=2" in cell.source)
    assert "<progress value=" in cell.metadata.updates[0]
    assert cell.outputs[0].data == {"text/html": "", "text/plain": ""}
