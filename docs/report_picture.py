"""Draws the README's picture from a real check. `nox -s picture` runs this."""

import io
from pathlib import Path

from rich.console import Console

from propcheck import Arbitrary, Property

# rich's own template would have every reader fetch a font.
SVG = """<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg">
<style>
.{unique_id}-matrix {{ font-family: monospace; font-size: {char_height}px; }}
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


result = (
    Property.def_("split undoes join")
    .for_all(Arbitrary.list(Arbitrary.string(), min_size=1))
    .such_that(lambda parts: ",".join(parts).split(",") == parts)
    .check(seed=1)
)

if __name__ == "__main__":
    console = Console(record=True, width=92, file=io.StringIO())
    console.print(result.assert_falsified())
    picture = console.export_svg(title="", code_format=SVG, unique_id="report")
    Path(__file__).with_name("report.svg").write_text(picture, "utf-8")
