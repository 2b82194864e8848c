"""Small formatters for messages: counts, short lists and the causes of errors."""

from collections.abc import Sequence

# Enough to see what kind of thing is meant, and still one line.
EXAMPLES = 5


def counted(number: int, noun: str, plural: str = "") -> str:
    """A number with its noun: "1 image", "1,200 images"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def some(items: Sequence[object], limit: int = EXAMPLES) -> str:
    """The first few items and a count of the rest, separated by semicolons since shelfmarks hold commas."""
    listed = "; ".join(map(str, items[:limit]))
    return listed if len(items) <= limit else f"{listed} and {len(items) - limit:,} more"


def first_line(error: BaseException) -> str:
    """The first line of an error's message, or its type's name if it has none."""
    text = getattr(error, "strerror", None) or str(error)
    return text.strip().partition("\n")[0] or type(error).__name__
