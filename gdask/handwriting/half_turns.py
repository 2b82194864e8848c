"""Encodes a writing in two parts: one that a half turn leaves alone, and one that it negates.

A half turn only permutes a descriptor, so one set of descriptors gives the VLAD encodings of both ways up.
Half their sum is the even part, and half their difference the odd part.
"""

import numpy as np

from gdask.arrays import Arrays
from gdask.handwriting.augmentation import centre_crop
from gdask.handwriting.contours import HALF_TURN, LETTER, Contours, describe_contours
from gdask.handwriting.int8_matmul import matmul_int8
from gdask.handwriting.score import reliability
from gdask.handwriting.vlad import Residuals
from gdask.imaging.prepared import Writing

# About twelve lines by twelve pitches, which settle the way up.
MAX_PIXELS = 250_000
MAX_DESCRIPTORS = 4_000
# The length of an encoding without noise, once quantised to int8.
LENGTH = 500
# Noise makes a scrap look far from everything, so it is lengthened; the offset bounds by how much.
RELIABILITY_OFFSET = 0.5
# The correction for noise can take a squared distance to zero or below.
MIN_DISTANCE = 0.1


def sample_contours(writing: Writing, most: int = MAX_DESCRIPTORS) -> Contours:
    """Describe up to `most` points from the centre of a writing."""
    return describe_contours(centre_crop(writing.ink, MAX_PIXELS), most, LETTER)


def both_ways_up(contours: Contours, dictionary: Arrays) -> tuple[Residuals, Residuals]:
    """Return the residuals of a writing's two halves as it stands, and after a half turn."""
    as_it_is, turned = Residuals.none(dictionary, 2), Residuals.none(dictionary, 2)
    halves, whitening = contours.halves(), dictionary["whitening"][HALF_TURN]
    as_it_is.add(contours.descriptors, dictionary, halves)
    turned.add(contours.descriptors, dictionary | {"whitening": whitening}, halves)
    return as_it_is, turned


def encode_parts(ways: tuple[Residuals, Residuals]) -> Arrays:
    """Return the `even` and `odd` parts of a writing's encoding, as int8 vectors."""
    as_it_is, turned = ways
    signal = reliability(as_it_is.vector(0), as_it_is.vector(1))
    scale = LENGTH * np.sqrt((1 + RELIABILITY_OFFSET) / (signal + RELIABILITY_OFFSET)) / 2
    one, other = as_it_is.vector(), turned.vector()
    parts = {"even": one + other, "odd": one - other}
    return {name: np.rint(scale * part).clip(-127, 127).astype(np.int8) for name, part in parts.items()}


def distances(first: Arrays, second: Arrays) -> tuple[np.ndarray, np.ndarray]:
    """Return the squared distances between two sets of rows: as they stand, and with one set turned."""
    even, odd = (
        matmul_int8(first[name], second[name]) * np.float32(2 / LENGTH**2) for name in ("even", "odd")
    )
    return np.maximum(2 - even - odd, MIN_DISTANCE), np.maximum(2 - even + odd, MIN_DISTANCE)
