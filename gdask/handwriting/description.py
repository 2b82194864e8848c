"""Turns a leaf's prepared writing upright, and describes it as one hand or as several."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import cos, radians

import numpy as np

from gdask.arrays import Arrays
from gdask.handwriting.contours import CONTOUR_LEVEL
from gdask.handwriting.protocol import Method
from gdask.handwriting.show_through import show_through_side
from gdask.handwriting.thumbnails import thumbnails
from gdask.handwriting.way_up import Orientation, orient, upright
from gdask.imaging.prepared import Writing

PIXELS_PER_LETTER = 70

Sides = Sequence[Sequence[Writing]]  # the writings of each image of a leaf


@dataclass(frozen=True)
class UprightLeaf:
    """A leaf's writings upright, by image, and how each was found to lie."""

    sides: list[list[Writing]]
    orientations: list[list[Orientation]]
    show_through: int | None  # the image that only shows the other side's writing, if any

    @property
    def writings(self) -> list[Writing]:
        """All that is written on the leaf."""
        return [each for image, side in enumerate(self.sides) if image != self.show_through for each in side]

    @property
    def parts(self) -> list[tuple[int, int]]:
        """The image and the piece of each written part, starting with that of the main writing."""
        places = ((image, each.piece) for image, side in enumerate(self.sides) for each in side)
        return [place for place in dict.fromkeys(places) if place[0] != self.show_through]

    @property
    def turned(self) -> list[str]:
        """For each image, a 1 for each writing that is upside down and a 0 for the others."""
        return ["".join("01"[each.upside_down] for each in side) for side in self.orientations]


@dataclass(frozen=True)
class Description:
    """What is stored for one hand of a leaf."""

    row: Arrays
    thumbnails: np.ndarray
    letters: int  # a rough count, from the amount of ink
    parts: list[tuple[int, int]]  # those of `UprightLeaf.parts` that it wrote


def turn_upright(
    sides: Sides, way_up: Arrays, angles: Sequence[float | None] = (), check_mirror: bool = False
) -> UprightLeaf:
    """Turn each writing upright. `angles` has that of each image's main writing, where a user gave one.

    `check_mirror` also tells whether the main writings are mirror images.
    """
    orientations = [
        [orient(writing, way_up, check_mirror and not rank) for rank, writing in enumerate(side)]
        for side in sides
    ]
    for side, found, angle in zip(sides, orientations, angles, strict=False):
        if side and angle is not None:
            found[0] = replace(found[0], upside_down=cos(radians(angle - side[0].angle)) < 0, doubtful=False)
    turned = [
        [upright(writing, each.upside_down) for writing, each in zip(side, found, strict=True)]
        for side, found in zip(sides, orientations, strict=True)
    ]
    return UprightLeaf(turned, orientations, show_through_side(turned))


def describe_leaf(leaf: UprightLeaf, method: Method, model: Arrays, split: bool) -> list[Description]:
    """Describe a leaf as one hand or, with `split`, as several if they plainly differ; main first."""
    parts = [[part] for part in leaf.parts] if split else [leaf.parts]
    written = [
        [each for image, piece in part for each in leaf.sides[image] if each.piece == piece] for part in parts
    ]
    descriptions = []
    for members, row in method.describe_hands(written, model):
        writings = [each for member in members for each in written[member]]
        ink = sum(np.count_nonzero(writing.ink > CONTOUR_LEVEL) for writing in writings)
        places = [place for member in members for place in parts[member]]
        descriptions.append(Description(row, thumbnails(writings), int(ink) // PIXELS_PER_LETTER, places))
    return descriptions
