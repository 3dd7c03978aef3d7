"""The state graph of a spec, and its Mermaid and DOT notations."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import replace

from propcheck.reporting._document import Graph, Phrase, Text, as_text
from propcheck.reporting._show import show
from propcheck.spec._declarations import Definition, State
from propcheck.spec._moves import Broken
from propcheck.spec._semantics import Semantics
from propcheck.spec._trace import call_text

_COLOURS = {"good": "#2da44e", "bad": "#cf222e", "muted": "#8c959f"}


def state_graph(definition: Definition, max_states: int) -> tuple[Graph, bool]:
    """The nearest states, and whether they are all. Requirements play no part.

    A terminal state is good, a deadlock is bad, and a state outside the boundary is muted, as is
    the one node that stands for all the states left out.
    """
    semantics = Semantics(replace(definition, requirements=()))
    numbers: dict[Hashable, int] = {}
    states: list[State] = []

    def number(state: State) -> int:
        key = semantics.key(state)
        if key not in numbers and len(states) < max_states:
            numbers[key] = len(states)
            states.append(state)
        return numbers.get(key, max_states)

    nodes: list[Phrase] = []
    labels: defaultdict[tuple[int, int], list[str]] = defaultdict(list)
    try:
        roots = {number(state) for state in definition.initial}
        for source, state in enumerate(states):
            node = Text(show(state), "muted")
            if semantics.visit(state, False):
                moves = semantics.enabled(state)
                for move in moves:
                    after, _ = semantics.take(state, 0, move)
                    labels[source, number(after)].append(call_text(move.action.name, move.arg))
                end = not moves and semantics.is_terminal(state)
                node = Text(node.text, "plain" if moves else "good" if end else "bad")
            nodes.append(node)
    except Broken as broken:
        raise broken.error or broken from None
    is_whole = max_states not in roots | {target for _, target in labels}
    if not is_whole:
        nodes.append(Text(f"... more states, past max_states={max_states}", "muted"))
    edges = [(source, target, ", ".join(calls)) for (source, target), calls in labels.items()]
    return Graph(nodes, edges, len(roots)), is_whole


def to_mermaid(graph: Graph) -> str:
    lines = ["flowchart TD"]
    for number, node in enumerate(map(as_text, graph.nodes)):
        label = _mermaid_string(node)
        lines.append(f"s{number}([{label}])" if number < graph.roots else f"s{number}[{label}]")
        if node.tone in _COLOURS:
            lines.append(f"style s{number} stroke:{_COLOURS[node.tone]},stroke-width:3px")
    lines += [f"s{a} -->|{_mermaid_string(label)}| s{b}" for a, b, label in graph.edges]
    return "\n    ".join(lines) + "\n"


def to_dot(graph: Graph) -> str:
    lines = ["digraph spec {", "node [shape=box];"]
    for number, node in enumerate(map(as_text, graph.nodes)):
        style = ", style=rounded" if number < graph.roots else ""
        if node.tone in _COLOURS:
            style += f', color="{_COLOURS[node.tone]}", penwidth=3'
        lines.append(f"s{number} [label={_dot_string(node)}{style}];")
    lines += [f"s{a} -> s{b} [label={_dot_string(label)}];" for a, b, label in graph.edges]
    return "\n    ".join(lines) + "\n}\n"


def _mermaid_string(phrase: Phrase) -> str:
    escapes = {ord(char): f"#{ord(char)};" for char in '"#%&<>`|\\'}
    return f'"{as_text(phrase).text.translate(escapes)}"'


def _dot_string(phrase: Phrase) -> str:
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return f'"{as_text(phrase).text.translate(escapes)}"'
