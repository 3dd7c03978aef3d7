"""One document that uses every block, through each renderer."""

import io
import itertools
from xml.etree import ElementTree

import pytest
from rich.console import Console

from propcheck.reporting._document import (
    Bars,
    Document,
    Graph,
    Lines,
    Listing,
    Table,
    Text,
    Tree,
    Values,
)
from propcheck.reporting._reportable import Reportable
from propcheck.reporting._svg import to_svg


class Report(Reportable):
    def __init__(self, word):
        self.word = word

    def _document(self):
        word = self.word
        parts = [
            Document(Text("Satisfied", "good"), word, [Lines([word])]),
            Document(Text(word), ""),
        ]
        return Document(
            Text("Falsified", "bad"),
            word,
            [
                Values([(word, [word])]),
                Listing([Text("f.py:1", "muted"), Text(f"  {word}\n  again", "code")]),
                Lines([]),
                Table([word, "Fired"], [[word, 1200], ["漢字", Text("NEVER", "warn")]]),
                Bars([(word, 900), ("rare", 1), ("none", 0)], 1000),
                Graph([word], [(0, 0, word)]),
                Tree(parts),
            ],
        )


def through_rich(report, *, encoding="utf-8", **options):
    file = io.TextIOWrapper(io.BytesIO(), encoding)
    Console(file=file, **options).print(report)
    file.seek(0)
    return "\n".join(line.rstrip() for line in file.read().splitlines())


def test_plain_text():
    assert str(Report("word")).splitlines() == [
        "Falsified: word",
        "",
        "    word = ['word']",
        "",
        "  f.py:1",
        "    word",
        "    again",
        "",
        "  word  Fired",
        "  word  1,200",
        "  漢字  NEVER",
        "",
        "  word  900  90%  ##############################",
        "  rare    1  <1%  #",
        "  none    0   0%",
        "",
        "  Parts",
        "  |- Satisfied: word",
        "  |",
        "  |    word",
        "  `- word",
    ]
    assert Report("word")._repr_mimebundle_() == {"text/plain": str(Report("word"))}


def test_rich_in_a_pipe_matches_plain_text_but_for_its_drawing():
    lines = through_rich(Report("word"), width=120, _environ={}).splitlines()
    assert lines[:12] == str(Report("word")).splitlines()[:12]
    assert lines[12:] == [
        "  word  900  90%  " + "■" * 29,
        "  rare    1  <1%  ■",
        "  none    0   0%",
        "",
        "  Parts",
        "  ├── Satisfied: word",
        "  │",
        "  │     word",
        "  └── word",
    ]


def test_colour_on_a_terminal_unless_it_is_turned_off():
    terminal = {"force_terminal": True, "color_system": "standard"}
    assert "\x1b[1;31mFalsified" in through_rich(Report("word"), _environ={}, **terminal)
    assert "\x1b[1;33mNEVER" in through_rich(Report("word"), _environ={}, **terminal)
    assert "31m" not in through_rich(Report("word"), _environ={"NO_COLOR": "1"}, **terminal)


def test_a_narrow_terminal_loses_nothing():
    text = through_rich(Report("z" * 50), width=30, _environ={})
    assert max(map(len, text.splitlines())) <= 30
    assert text.count("z") == str(Report("z" * 50)).count("z")


def test_an_ascii_terminal(monkeypatch):
    assert r"Falsified: \xe9" in through_rich(Report("é"), encoding="ascii", _environ={})
    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert str(Report("é")).isascii()


@pytest.mark.parametrize(
    ("word", "shown"),
    [
        ("[red]x[/]", "[red]x[/]"),
        (":smile:", ":smile:"),
        ('"><script>&amp;', '"><script>&amp;'),
        ("\x1b[2J\ud800", r"\x1b[2J\ud800"),
    ],
)
def test_users_text_stays_text(word, shown):
    report = Report(word)
    assert str(report).count(shown) == 10
    assert through_rich(report, width=120, _environ={}).count(shown) == 10
    page = ElementTree.fromstring(report._repr_html_())
    assert "".join(page.itertext()).count(shown) == 14  # The graph has two labels, with tooltips.
    assert page.find(".//script") is None


def test_html():
    page = ElementTree.fromstring(Report("word")._repr_html_())
    assert page.find(".//td/span[@class='warn']").text == "NEVER"
    widths = [bar.get("style") for bar in page.iterfind(".//div[@class='bar']")]
    assert widths == ["width:240px", "width:0px"]
    assert len(page.findall("section/section")) == 2


def test_a_graph_draws_everything_once_and_nothing_overlaps():
    edges = [(0, 1, "a"), (0, 1, Text("b", "bad")), (0, 2, "c"), (1, 2, "d"), (2, 3, "e")]
    edges += [(3, 0, "f"), (3, 3, "g"), (4, 3, "h")]
    svg = ElementTree.fromstring(to_svg(Graph(["start", "one", "two", "x" * 99, "stray"], edges)))
    labels = {group.find("text").text: group.get("class") for group in svg}
    assert list(labels) == ["a, b", *"cdefgh", "start", "one", "two", "x" * 47 + "…", "stray"]
    assert labels["a, b"] == "bad"
    boxes = [[int(box.get(key)) for key in ("y", "x", "width")] for box in svg.iter("rect")]
    assert [y for y, _, _ in boxes] == [13, 113, 113, 213, 13]
    for (y1, x1, width), (y2, x2, _) in itertools.pairwise(sorted(boxes)):
        assert y1 < y2 or x1 + width < x2


def test_an_empty_graph():
    assert len(ElementTree.fromstring(to_svg(Graph([], [])))) == 0
