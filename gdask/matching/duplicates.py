"""Finds the duplicates in a query's list: other photographs of the very same writing."""

import numpy as np

from gdask.handwriting.thumbnails import SAME_WRITING, likeness
from gdask.matching.ranking import NONE

# The same writing outscores any other, so only the head of a list is looked at, and on while it holds copies.
DUPLICATE_RANKS = 2


def find_duplicates(own: np.ndarray, ranked: np.ndarray, thumbnails: np.ndarray) -> list[int]:
    """Those of the `ranked` leaves whose `thumbnails` show the writing of the query's `own`."""
    found: list[int] = []
    for rank, leaf in enumerate(ranked.tolist()):
        if leaf == NONE or rank >= DUPLICATE_RANKS + len(found):
            break
        if likeness(own, thumbnails[leaf]) > SAME_WRITING:
            found.append(leaf)
    return found
