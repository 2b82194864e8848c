"""Detects a mirror image: a writing that is more like the collection's others once it is reversed."""

import numpy as np

from gdask.arrays import Arrays, stack
from gdask.handwriting.contours import MIRROR, Contours
from gdask.handwriting.half_turns import both_ways_up, distances, encode_parts
from gdask.handwriting.vlad import Residuals

# The nearest voters may be the writing itself, and others that were scanned the same way.
VOTERS = slice(3, 13)
# A mirror image is so many times stranger than its reverse. Chosen on real photographs.
STRANGER = 1.2


def is_mirrored(contours: Contours, as_it_is: float, model: Arrays) -> bool:
    """Return whether a writing is reversed, given its `strangeness` to the way-up model."""
    ways = both_ways_up(contours, model | {"whitening": model["whitening"][MIRROR]})
    return as_it_is > STRANGER * strangeness(
        ways, np.minimum(*distances(stack([encode_parts(ways)]), model))[0]
    )


def strangeness(ways: tuple[Residuals, Residuals], to_voters: np.ndarray) -> float:
    """Return how badly a writing fits the dictionary, times its distance from the nearest voters.

    The first tells where all hands are of one script, and the second where there are many.
    """
    return sum(each.size() ** 2 for each in ways) * float(np.sort(to_voters)[VOTERS].sum())
