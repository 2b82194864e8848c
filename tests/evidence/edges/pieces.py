"""Drawn pieces, photographed and described without preparation, and how far a placement misses."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from gdask.demo.camera import photograph
from gdask.demo.leaf import draw_side
from gdask.demo.scribe import invent_scribe
from gdask.demo.tearing import break_up, worn
from gdask.evidence.edges.contour import moved
from gdask.evidence.edges.description import Face, describe_edges
from gdask.evidence.edges.tables import Tabled

PITCH, PITCH_MM = 24, 6


class Piece(NamedTuple):
    tabled: Tabled
    to_sheet: np.ndarray


@cache
def sheet(seed, written=True):
    """Its recto and verso."""
    scribe = invent_scribe(7) if written else None
    return [draw_side(scribe, seed, 13, aspect=1, verso=verso, pitch=PITCH) for verso in (False, True)]


def broken(seed, *kinds, wear=0.03):
    """The masks of a sheet's pieces."""
    rng = np.random.default_rng(seed)
    return [worn(each, wear, PITCH, rng) for each in break_up(sheet(seed)[0].mask, kinds, PITCH, rng)]


def face(side, angle=0, scale=1, pitch_error=1):
    shot = photograph(side, angle, scale)
    contours, _ = cv2.findContours(shot.mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    lines = (angle, shot.line_pitch * pitch_error) if side.ink.any() else ()
    return Face(max(contours, key=len)[:, 0], shot.mask.shape[::-1], shot.image, np.eye(3), *lines), shot


def piece(sides, mask, shown="r", angle=0, scale=1, ruler=False, pitch_error=1):
    """`shown` names the photographed sides, the one that is called the recto first."""
    masks = {"r": mask, "v": mask[:, ::-1]}
    faces = [
        face(replace(sides[name == "v"], mask=masks[name]), angle + 5 * n, scale, pitch_error)
        for n, name in enumerate(shown)
    ]
    edges = describe_edges([each for each, _ in faces])
    mirror = np.array([[-1, 0, mask.shape[1] - 1], [0, 1, 0], [0, 0, 1]]) if shown[0] == "v" else np.eye(3)
    pixels_per_mm = PITCH * scale / PITCH_MM if ruler else np.nan
    return Piece(
        Tabled(replace(edges, pixels_per_mm=pixels_per_mm)), mirror @ np.linalg.inv(faces[0][1].from_side)
    )


def miss(a, b, transform):
    """In line pitches, how far b's outline lies on average from its true place."""
    outline = moved(b.tabled.edges.outline, b.tabled.edges.to_photograph)
    return np.abs(moved(outline, a.to_sheet @ transform) - moved(outline, b.to_sheet)).mean() / PITCH
