"""The state graph of a spec, and its Mermaid and DOT notations."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from dataclasses import replace
from itertools import islice

from propcheck.reporting._document import Graph, Phrase, Text, as_text
from propcheck.reporting._show import show
from propcheck.spec._declarations import Broken, Definition, Liveness, State
from propcheck.spec._liveness import STAY, StateGraph
from propcheck.spec._report import call_text, listed, loop_label
from propcheck.spec._step import Semantics, refusing_skips

_COLOURS = {"good": "#2da44e", "bad": "#cf222e", "muted": "#8c959f"}
# Mermaid's defaults for maxEdges and maxTextSize, which most sites that show it do not change.
_MERMAID_EDGES, _MERMAID_CHARACTERS = 500, 50_000
_MERMAID_MOST_STATES = 5_000  # more than can fit in that many characters
_MERMAID_ESCAPES = {ord(char): f"#{ord(char)};" for char in '"#$%&:<>`|\\'}


def state_graph(definition: Definition, max_states: int) -> tuple[Graph, bool]:
    """The nearest states, and whether they are all.

    A terminal state is good, a deadlock is bad, and a state outside the boundary is muted, as is
    the one node that stands for all the states left out. A loop that breaks a liveness requirement
    is bad too. Other requirements play no part.
    """
    semantics = Semantics(replace(definition, requirements=()))
    graph = StateGraph(semantics, definition.initial, semantics.key)
    nodes: list[Phrase] = []
    try:
        with refusing_skips():
            for state in islice(graph.states, max_states):  # which grows as edges are added
                nodes.append(_expand(semantics, graph, state))
    except Broken as broken:
        raise broken.error or broken from None
    graph.finish()
    liveness = [] if definition.symmetry else definition.all(Liveness)
    lasso = next(filter(None, map(graph.lasso, liveness)), None)
    loop = set(lasso.loop if lasso else ())
    calls: defaultdict[tuple[int, int, bool], list[str]] = defaultdict(list)
    for source in range(len(nodes)):
        for edge in graph.edges(source):
            if (index := graph.moves[edge]) != STAY:
                move, target = semantics.moves[index], min(graph.targets[edge], max_states)
                calls[source, target, edge in loop].append(call_text(move.action.name, move.arg))
    edges: list[tuple[int, int, Phrase]] = [
        (source, target, loop_label(listed(texts)) if is_in_loop else listed(texts))
        for (source, target, is_in_loop), texts in calls.items()
    ]
    if not (is_whole := len(graph.states) <= max_states):
        nodes.append(Text(f"... more states, past max_states={max_states}", "muted"))
    return Graph(nodes, edges, min(graph.roots, len(nodes))), is_whole


def _expand(semantics: Semantics, graph: StateGraph, state: State) -> Text:
    if not semantics.is_inside(state):
        return Text(show(state), "muted")
    afters = {move: semantics.take(state, 0, move)[0] for move in semantics.enabled(state)}
    graph.expand(state, afters)
    if afters:
        return Text(show(state))
    return Text(show(state), "good" if semantics.is_terminal(state) else "bad")


def to_mermaid(definition: Definition, max_states: int) -> str:
    """The chart of as many of `max_states` states as Mermaid will draw."""

    def chart(states: int) -> str | None:
        graph, _ = state_graph(definition, states)
        text = _flowchart(graph)
        length = len(text.encode("utf-16-le")) // 2  # as JavaScript counts
        return (
            text if len(graph.edges) <= _MERMAID_EDGES and length <= _MERMAID_CHARACTERS else None
        )

    most = min(max_states, _MERMAID_MOST_STATES)
    if text := chart(most):
        return text
    fitting = bisect_left(range(1, most), True, key=lambda states: chart(states) is None)
    return _flowchart(state_graph(definition, fitting)[0])


def _flowchart(graph: Graph) -> str:
    lines = ["flowchart TD"]
    for number, node in enumerate(map(as_text, graph.nodes)):
        label = _mermaid_string(node)
        lines.append(f"s{number}([{label}])" if number < graph.roots else f"s{number}[{label}]")
        if node.tone in _COLOURS:
            lines.append(f"style s{number} stroke:{_COLOURS[node.tone]},stroke-width:3px")
    for number, (source, target, phrase) in enumerate(graph.edges):
        lines.append(f"s{source} -->|{_mermaid_string(phrase)}| s{target}")
        if colour := _COLOURS.get(as_text(phrase).tone):
            lines.append(f"linkStyle {number} stroke:{colour},stroke-width:3px")
    return "\n    ".join(lines) + "\n"


def to_dot(graph: Graph) -> str:
    lines = ["digraph spec {", "node [shape=box];"]
    for number, node in enumerate(graph.nodes):
        style = ", style=rounded" if number < graph.roots else ""
        lines.append(f"s{number} [label={_dot_string(node)}{style}{_dot_colour(node)}];")
    for source, target, label in graph.edges:
        lines.append(f"s{source} -> s{target} [label={_dot_string(label)}{_dot_colour(label)}];")
    return "\n    ".join(lines) + "\n}\n"


def _mermaid_string(phrase: Phrase) -> str:
    text = as_text(phrase).text.translate(_MERMAID_ESCAPES)
    # Mermaid reads "direction LR" as a statement even inside quotes.
    return f'"{text.replace("direction ", "direction#32;")}"'


def _dot_colour(phrase: Phrase) -> str:
    colour = _COLOURS.get(as_text(phrase).tone)
    return f', color="{colour}", penwidth=3' if colour else ""


def _dot_string(phrase: Phrase) -> str:
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return f'"{as_text(phrase).text.translate(escapes)}"'
