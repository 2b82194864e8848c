"""Prints plain text and tables, in which a catalogue's text is never markup or a control code."""

import re
import sys
from collections.abc import Collection, Iterable, Sequence

from rich.cells import cell_len

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def without_controls(text: str) -> str:
    """The text with a space for each control character, but for tabs and newlines."""
    return _CONTROLS.sub(" ", text)


def show(text: str = "") -> None:
    """Print data to standard output."""
    print(without_controls(text))


def say(text: str = "") -> None:
    """Print a message to standard error."""
    print(without_controls(text), file=sys.stderr)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], numeric: Collection[int] = ()) -> None:
    """Print aligned columns. A row is never wrapped, so that a shelfmark can be copied or searched for."""
    lines = [[" ".join(without_controls(cell).split()) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)]
        cells = [gaps[n] + cell if n in numeric else cell + gaps[n] for n, cell in enumerate(line)]
        show("  ".join(cells).rstrip())
