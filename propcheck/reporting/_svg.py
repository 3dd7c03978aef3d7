"""A small graph as SVG, in layers from its roots down.

Nodes take the even rows. An edge has a place of its own in each row that it crosses, and its label
takes the first, so no line runs through a node or a label.
"""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass, field
from html import escape
from itertools import accumulate, pairwise
from statistics import fmean

from propcheck.reporting._document import Graph, Text, as_text

_CHAR_WIDTH = 7.6
_ROW_HEIGHT = 50
_NODE_HEIGHT = 26
_GAP = 14
_MAX_LABEL = 48
_MIN_SCALE = 0.7  # A wide graph shrinks this far to fit the page, and then scrolls.
_SWEEPS = 8


@dataclass(eq=False)
class _Place:
    label: Text
    row: int
    padding: int = 0
    x: float = 0
    neighbours: list[_Place] = field(default_factory=list)

    @property
    def text(self) -> str:
        text = self.label.text
        return text if len(text) <= _MAX_LABEL else text[: _MAX_LABEL - 1] + "…"

    @property
    def width(self) -> float:
        return len(self.text) * _CHAR_WIDTH + 2 * self.padding

    @property
    def y(self) -> float:
        return self.row * _ROW_HEIGHT + _NODE_HEIGHT


def to_svg(graph: Graph) -> str:
    depths = _depths(graph)
    nodes = [_Place(as_text(label), 2 * depths[i], 10) for i, label in enumerate(graph.nodes)]
    routes = [_route(nodes[a], nodes[b], label) for (a, b), label in _merged(graph).items()]
    places = [*nodes, *(place for route in routes for place in route[1:-1])]
    _arrange(places)
    width = max((place.x + place.width / 2 for place in places), default=0) + _GAP
    height = max((place.y for place in places), default=0) + _NODE_HEIGHT
    shapes = [*map(_edge, routes), *(_node(node, i < graph.roots) for i, node in enumerate(nodes))]
    return (
        f'<svg role="img" viewBox="0 0 {width:.0f} {height}" width="{width:.0f}" '
        f'style="min-width:{width * _MIN_SCALE:.0f}px" text-anchor="middle" '
        f'fill="currentColor">{"".join(shapes)}</svg>'
    )


def _depths(graph: Graph) -> dict[int, int]:
    """Steps from the nearest root. A node that no root leads to starts again at the top."""
    depths: dict[int, int] = {}
    for start in range(len(graph.nodes)):
        layer, depth = {start, *range(graph.roots)} - depths.keys(), 0
        while layer:
            depths |= dict.fromkeys(layer, depth)
            layer, depth = {b for a, b, _ in graph.edges if a in layer} - depths.keys(), depth + 1
    return depths


def _merged(graph: Graph) -> dict[tuple[int, int], Text]:
    """One label for each pair of nodes that edges join."""
    labels = defaultdict(list)
    for source, target, label in graph.edges:
        labels[source, target].append(as_text(label))
    return {
        ends: Text(
            ", ".join(text for text, _ in texts),
            next((tone for _, tone in texts if tone != "plain"), "plain"),
        )
        for ends, texts in labels.items()
    }


def _route(source: _Place, target: _Place, label: Text) -> list[_Place]:
    step = -1 if target.row < source.row else 1
    first, *rest = range(source.row + step, target.row, step) or [source.row + 1]
    route = [source, _Place(label, first), *(_Place(Text(""), row) for row in rest), target]
    for one, other in pairwise(route):
        one.neighbours.append(other)
        other.neighbours.append(one)
    return route


def _arrange(places: list[_Place]) -> None:
    """Sweep down and up, moving each place towards its neighbours in the row just visited."""
    rows = defaultdict(list)
    for place in places:
        rows[place.row].append(place)
    for sweep in range(_SWEEPS + 1):
        step = -1 if sweep % 2 else 1
        for number in sorted(rows)[::step]:
            for place in rows[number]:
                pulls = [other.x for other in place.neighbours if other.row == number - step]
                place.x = fmean(pulls or [place.x])
            _spread(rows[number])
    left = min((place.x - place.width / 2 for place in places), default=0)
    for place in places:
        place.x += _GAP - left


def _spread(row: list[_Place]) -> None:
    """Part the places that overlap: the mean of pushing them rightwards and leftwards."""
    row.sort(key=lambda place: place.x)
    offsets = [0, *accumulate((a.width + b.width) / 2 + _GAP for a, b in pairwise(row))]
    wanted = [place.x - offset for place, offset in zip(row, offsets, strict=True)]
    for i, place in enumerate(row):
        place.x = offsets[i] + (max(wanted[: i + 1]) + min(wanted[i:])) / 2


def _edge(route: list[_Place]) -> str:
    source, label, *_, target = route
    # An edge within a row turns round at its label: keep its two legs apart.
    apart = math.copysign(7, target.x - source.x) if source.row == target.row else 0
    path = ""
    for one, other in pairwise(route):
        shift = -apart if one is source else apart
        (x1, y1), (x2, y2) = _port(one, other, shift), _port(other, one, shift)
        middle = (y1 + y2) / 2
        path += f"{'M' if one.text or one is source else 'L'}{x1} {y1}"
        path += f"C{x1} {middle} {x2} {middle} {x2} {y2}"
    return (
        f'<g class="{label.label.tone}">'
        f'<path d="{path}" fill="none" stroke="currentColor" opacity=".5"/>'
        f'<path d="M{x2} {y2}l-3.5 {6 if y1 > y2 else -6}h7z"/>{_caption(label)}</g>'
    )


def _port(place: _Place, towards: _Place, shift: float) -> tuple[int, int]:
    """Where a line meets a place: on the side that it comes from, so that lines fan out."""
    height = 16 if place.row % 2 else _NODE_HEIGHT
    reach = max(place.width / 2 - 10, 0) if place.padding else 0
    x = place.x + shift + reach * math.tanh((towards.x - place.x) / 150)
    return round(x), round(place.y + math.copysign(height / 2, towards.y - place.y))


def _node(node: _Place, is_root: bool) -> str:
    return (
        f'<g class="{node.label.tone}"><rect x="{node.x - node.width / 2:.0f}" '
        f'y="{node.y - _NODE_HEIGHT / 2:.0f}" width="{node.width:.0f}" height="{_NODE_HEIGHT}" '
        f'rx="6" fill-opacity=".08" stroke="currentColor" stroke-width="{2.5 if is_root else 1}"/>'
        f"{_caption(node)}</g>"
    )


def _caption(place: _Place) -> str:
    return (
        f"<title>{escape(place.label.text)}</title>"
        f'<text x="{place.x:.0f}" y="{place.y + 4:.0f}">{escape(place.text)}</text>'
    )
