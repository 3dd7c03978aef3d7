"""The ways to display a result. Renderers load on first use, to keep importing cheap."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console, ConsoleOptions, RenderResult

    from propcheck.reporting._document import Document


class Reportable:
    """Gives `str()`, `rich.print()` and notebook display to a class with a `_document`."""

    __slots__ = ()

    def _document(self) -> Document:
        raise NotImplementedError

    def __str__(self) -> str:
        from propcheck.reporting._text import encodable, to_text

        # This text is bound for print(), which raises on what its stream cannot encode.
        return encodable(to_text(self._document()), getattr(sys.stdout, "encoding", None))

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        from propcheck.reporting._rich import to_rich

        return to_rich(self._document(), options)

    def _repr_html_(self) -> str:
        from propcheck.reporting._html import to_html

        return to_html(self._document())

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        # Where IPython cannot show HTML, it would show the short `repr`.
        return {"text/plain": str(self)}
