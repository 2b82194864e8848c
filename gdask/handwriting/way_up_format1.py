"""Applies the way-up model of a format-1 store, which is one vote over the whole sample.

Such a store's leaves were turned by this rule, so a new photograph must be too if it is to match them.
"""

import numpy as np

from gdask.arrays import Arrays
from gdask.handwriting.half_turns import both_ways_up, sample_contours
from gdask.handwriting.vlad import unit
from gdask.imaging.prepared import Writing

POWER, POWER_AMONG_FEW, FEW = 3, 1.5, 60


def is_format1(model: Arrays) -> bool:
    """Return whether a way-up model is one of these."""
    return "upright_leans" in model


def format1_vote(writing: Writing, model: Arrays) -> float:
    """Return a number that is negative if the writing is upside down."""
    as_it_is, turned = both_ways_up(sample_contours(writing), model)
    cosines = model["upright_leans"] @ unit(as_it_is.vector() - turned.vector())
    weights = np.abs(cosines) ** (POWER_AMONG_FEW if len(cosines) < FEW else POWER)
    vote = np.sign(cosines) @ weights / max(weights.sum(), 1e-12)
    return float(vote + model["trust"][0] * abs(np.cos(np.radians(writing.angle))))
