"""Lines of text: headings, paragraphs and tables that fit the terminal."""

import io
import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from truecount.words import inert

Lines = Iterable[str]

_GAP = 2
_NARROWEST_TEXT = 8
_WIDEST_PROSE = 100
_WIDE = 100


class Heading(str):
    """A line that a terminal shows in bold."""


def is_wide() -> bool:
    """Whether a table has room for more than its main columns."""
    return shutil.get_terminal_size().columns >= _WIDE


def paragraph(text: str, indent: str = "") -> Lines:
    width = min(shutil.get_terminal_size().columns, _WIDEST_PROSE)
    return textwrap.wrap(
        inert(text),
        width,
        initial_indent=indent,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )


def fields(rows: Iterable[tuple[str, str | None]], indent: str = "  ") -> Lines:
    """Names and values, without the names that have none."""
    stated = [(name, value) for name, value in rows if value]
    width = max((cell_len(name) for name, _ in stated), default=0) + _GAP
    return [f"{indent}{name}{' ' * (width - cell_len(name))}{value}" for name, value in stated]


def table(
    header: Sequence[str], rows: Iterable[Sequence[str]], *, text: Sequence[int] = (), figures: int = 0
) -> Lines:
    """The last `figures` columns align right. Only the columns in `text` fold, and only on a terminal."""
    cells = [[inert(cell).expandtabs() for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    gaps = _GAP * (len(widths) - 1)
    if sys.stdout.isatty():
        columns = shutil.get_terminal_size().columns
        while text and sum(widths) + gaps > columns:
            widest = max(text, key=widths.__getitem__)
            if widths[widest] <= _NARROWEST_TEXT:
                break
            widths[widest] -= 1
    grid = Table.grid(padding=(0, _GAP, 0, 0))
    for index, width in enumerate(widths):
        grid.add_column(
            width=width, overflow="fold", justify="right" if index >= len(widths) - figures else "left"
        )
    for row in cells:
        grid.add_row(*map(Text, row))
    # Wide enough for whatever is left, since Rich would crop it.
    console = Console(file=io.StringIO(), width=sum(widths) + gaps + _GAP, height=len(cells))
    lines = console.render_lines(grid, pad=False)
    return ["".join(segment.text for segment in line).rstrip() for line in lines]
