"""Draws the README's picture from a real check. `nox -s picture` runs this."""

import io
from pathlib import Path

from rich.console import Console

from propcheck import Property, assume

# rich's own template would have every reader fetch a font.
SVG = """<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg">
<style>
.{unique_id}-matrix {{ font: {char_height}px/{line_height}px monospace; }}
{styles}
</style>
<defs>{lines}</defs>
{chrome}
<g transform="translate({terminal_x}, {terminal_y})">
{backgrounds}
<g class="{unique_id}-matrix">{matrix}</g>
</g>
</svg>
"""


def bill_is_shared(cents: int, people: list[str], tip: bool) -> None:
    assume(people)
    shares = [cents // len(people) for _ in people]
    assert sum(shares) == cents


if __name__ == "__main__":
    console = Console(record=True, width=92, file=io.StringIO())
    console.print(Property.of(bill_is_shared).check(seed=1).assert_falsified())
    picture = console.export_svg(title="", code_format=SVG, unique_id="report")
    Path(__file__).with_name("report.svg").write_text(picture, "utf-8")
