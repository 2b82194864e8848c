"""Turns a leaf's prepared writing upright and describes it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gdask.arrays import Arrays
from gdask.handwriting.contours import CONTOUR_LEVEL
from gdask.handwriting.protocol import Method
from gdask.handwriting.show_through import without_show_through
from gdask.handwriting.thumbnails import thumbnails
from gdask.handwriting.way_up import is_upside_down, upright
from gdask.imaging.prepared import Writing

PIXELS_PER_LETTER = 70

Sides = Sequence[Sequence[Writing]]  # the writings of each image of a leaf


@dataclass(frozen=True)
class Description:
    """What is stored for a leaf: the method's row, thumbnails, and the way up of its writings."""

    row: Arrays
    thumbnails: np.ndarray
    letters: int  # a rough count, from the amount of ink
    turned: list[str]  # for each image, a 1 for each writing that is upside down and a 0 for the others


def turn_upright(sides: Sides, way_up: Arrays) -> tuple[list[Writing], list[str]]:
    """Return the leaf's writings upright and without show-through, and `Description.turned`."""
    flags = [[is_upside_down(writing, way_up) for writing in side] for side in sides]
    turned = [list(map(upright, side, side_flags)) for side, side_flags in zip(sides, flags, strict=True)]
    writings = [writing for side in without_show_through(turned) for writing in side]
    return writings, ["".join("01"[flag] for flag in side_flags) for side_flags in flags]


def describe_leaf(sides: Sides, way_up: Arrays, method: Method, model: Arrays) -> Description:
    """Describe all the writing of a leaf as one row."""
    writings, turned = turn_upright(sides, way_up)
    letters = sum(np.count_nonzero(writing.ink > CONTOUR_LEVEL) for writing in writings) // PIXELS_PER_LETTER
    return Description(method.describe(writings, model), thumbnails(writings), int(letters), turned)
