"""Plain text for a terminal. A catalogue's text is never markup, and cannot steer the terminal."""

import re
import sys
from collections.abc import Collection, Iterable, Sequence

from rich.cells import cell_len

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def harmless(text: str) -> str:
    return _CONTROLS.sub(" ", text)


def show(text: str = "") -> None:
    """Data, to standard output."""
    print(harmless(text))


def say(text: str = "") -> None:
    """A message, to standard error."""
    print(harmless(text), file=sys.stderr)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], numeric: Collection[int] = ()) -> None:
    """A row is one line however narrow the terminal, so that a shelfmark can be copied or searched for."""
    lines = [[" ".join(harmless(cell).split()) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)]
        cells = [gaps[n] + cell if n in numeric else cell + gaps[n] for n, cell in enumerate(line)]
        show("  ".join(cells).rstrip())
