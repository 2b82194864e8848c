"""Lays out a pair's evidence as a waterfall, in which each weight starts where the last one ended."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from gdask.evidence.hand import OtherBook

# A weight below the first changes the odds by a fifth or less, and one above the second twentyfold.
SLIGHT, STRONG = 0.2, 3


class Bar(NamedTuple):
    """Where a weight lies, in shares of the waterfall's width."""

    left: float
    width: float


def bars(weights: Sequence[float]) -> list[Bar]:
    """A bar for each weight."""
    totals = list(accumulate(weights, initial=0.0))
    least, span = min(totals), max(max(totals) - min(totals), STRONG)
    return [Bar((min(ends) - least) / span, abs(ends[1] - ends[0]) / span) for ends in pairwise(totals)]


def effect(weight: float, kind: str) -> str:
    """What a weight does for a join, in words."""
    if abs(weight) < SLIGHT:
        return "makes no difference"
    if kind == OtherBook.name:  # It is greatest for the best pairs, and is nothing against them.
        return "limits what the hand can prove"
    return "strongly " * (abs(weight) >= STRONG) + ("supports" if weight > 0 else "counts against")
