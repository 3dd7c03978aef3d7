import json
import pickle
from typing import NamedTuple

import pytest

from propcheck import Spec
from tests.spec.models import counter, example, ring


class Door(NamedTuple):
    is_open: bool = False
    code: int = 0


DOOR = (
    Spec.from_(Door())
    .action("key", lambda s, k: Door(k == 1, k), over=[1, 2], when=lambda s, k: k == 1)
    .action("wait", lambda s: s)
    .response(
        "SHUTS",
        trigger=lambda b, a: a.is_open,
        response=lambda b, a: not a.is_open,
        within=2,
        per="wait",
        text="An open door shuts.",
    )
    .never("JAMS", lambda b, a: True, when=lambda b, a: a.code == 2)
)


def test_a_violation_in_full():
    assert str(DOOR.exhaustive()) == (
        """\
Violated: "SHUTS" after 3 steps

  An open door shuts.

    initial state = Door(is_open=False, code=0)

  Step  Action  Changed               Owed
     1  key(1)  is_open=True, code=1  SHUTS within 2
     2  wait    nothing               SHUTS within 1
     3  wait    nothing               SHUTS within 1

  Explored 2 states, 4 transitions, depth 1.

  Requirement  Kind      Triggered  Unresolved
  SHUTS        response          3           0
  JAMS         never         NEVER

  Action  Fired
  key(1)      2
  key(2)  NEVER
  wait        2"""
    )


def test_a_trace_prints_by_itself():
    trace = counter().invariant("I", lambda n: n < 1).exhaustive().violation.trace
    assert str(trace).endswith("Step  Action  Changed\n     1  inc     1")


def test_a_long_trace_shows_its_ends():
    trace = counter().invariant("I", lambda n: n < 500).exhaustive().violation.trace
    rows = [line.split() for line in str(trace).splitlines()[-101:]]
    assert rows[49:52] == [["50", "inc", "50"], ["...", "400", "more"], ["451", "inc", "451"]]


def test_many_arguments_share_a_row_and_never_still_shows():
    spec = Spec.from_(0).action("put", min, over=range(20), when=lambda n, k: k < 18)
    assert str(spec.exhaustive()).splitlines()[-2:] == [
        "  put(any of 20)           18",
        "  put(any of [18, 19])  NEVER",
    ]


def test_every_finding_is_told():
    spec = Spec.from_(0).action("no", abs, when=bool).reachable("G", bool).rule("R", then=min)
    text = str(spec.exhaustive())
    assert [word in text for word in ("Unreachable:", "Deadlock:", "Vacuous:")] == [True] * 3


def test_to_dict_is_json():
    data = json.loads(json.dumps(DOOR.exhaustive().to_dict()))
    assert (data["findings"], data["never_fired"]) == (["violation"], ["key(2)"])
    assert data["violation"]["trace"][0] == {
        "action": "key",
        "arg": "1",
        "before": "Door(is_open=False, code=0)",
        "after": "Door(is_open=True, code=1)",
        "owed": {"SHUTS": 2},
    }


def test_mermaid_and_dot():
    spec = Spec.from_('"<').action("go", lambda s: "end", when=lambda s: s != "end")
    assert spec.to_mermaid().splitlines() == [
        "flowchart TD",
        """    s0(["'#34;#60;'"])""",
        """    s1["'end'"]""",
        "    style s1 stroke:#cf222e,stroke-width:3px",
        '    s0 -->|"go"| s1',
    ]
    assert spec.to_dot().splitlines()[2:] == [
        """    s0 [label="'\\"<'", style=rounded];""",
        """    s1 [label="'end'", color="#cf222e", penwidth=3];""",
        '    s0 -> s1 [label="go"];',
        "}",
    ]


@pytest.mark.parametrize(
    ("state", "label"),
    [
        ("$$x$$", "#36;#36;x#36;#36;"),
        ("fa:fa-car", "fa#58;fa-car"),
        ("direction LR", "direction#32;LR"),
        ("style:a#b", "style#58;a#35;b"),
    ],
)
def test_mermaid_takes_no_label_for_its_own_syntax(state, label):
    assert f"""s0(["'{label}'"])""" in Spec.from_(state).action("stay", str).to_mermaid()


@pytest.mark.parametrize(
    "spec",
    [
        example("two_phase_commit")["two_phase_commit"](3),
        Spec.from_(0).action("set", lambda n, k: k, over=range(40)),
        Spec.from_(0).action("set", lambda n, k: k, over=range(2000), when=lambda n, k: n == 0),
    ],
)
def test_a_mermaid_chart_stays_within_mermaids_limits(spec):
    chart = spec.to_mermaid(max_states=600)
    assert "more states" in chart
    assert 0.9 < max(len(chart) / 50_000, chart.count("-->") / 500) <= 1


def test_a_cut_graph_says_so():
    assert "past max_states=3" in counter().to_dot(max_states=3)
    assert "past max_states" not in counter().boundary(lambda n: n < 2).to_dot(max_states=3)
    with pytest.raises(ZeroDivisionError):
        Spec.from_(0).action("a", lambda n: 1 / n).to_mermaid()


def test_a_small_spec_draws_itself_in_a_notebook():
    assert repr(ring(3)) == "<Spec with 1 action, 0 requirements, 0 faults>"
    assert "<svg" in ring(3)._repr_html_()
    assert "Too many states" in counter()._repr_html_()
    assert "no actions" in Spec.from_(0)._repr_html_()


def test_a_trace_survives_pickling():
    spec = Spec.from_(0).action("flip", lambda n: 1 - n).eventually("TWO", lambda n: n == 2)
    trace = spec.exhaustive().violation.trace
    again = pickle.loads(pickle.dumps(trace))
    assert (again, str(again)) == (trace, str(trace))
