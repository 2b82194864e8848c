"""Phrases that the notes and errors about a collection share."""

from collections.abc import Sequence

# Enough to see what kind of thing is meant, and still one line.
EXAMPLES = 5


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some(items: Sequence[object], limit: int = EXAMPLES) -> str:
    """The first few, parted by semicolons since shelfmarks hold commas."""
    listed = "; ".join(map(str, items[:limit]))
    return listed if len(items) <= limit else f"{listed} and {len(items) - limit:,} more"


def first_line(error: BaseException) -> str:
    """Why a library call failed, in one line."""
    text = getattr(error, "strerror", None) or str(error)
    return text.strip().partition("\n")[0] or type(error).__name__
