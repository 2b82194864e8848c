"""Describes a piece's edge once: its outline, level and in line pitches, and what meets it on both sides."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import isnan, nan

import numpy as np
from scipy.spatial import KDTree

from gdask.evidence.edges.contour import (
    MIRROR,
    as_complex,
    as_points,
    evenly,
    moved,
    normals,
    perimeter,
    signed_area,
    similarity,
    smoothed,
)
from gdask.evidence.edges.profiles import PROFILE, edge_profile
from gdask.imaging.outlines import LEAST_CONTRAST
from gdask.imaging.rasters import turn

# In line pitches: how far apart an outline's points lie, and the shortest and longest that is fitted.
STEP, PERIMETERS = 1 / 8, (4, 400)
# A blank piece has no pitch, so it is measured as if its area were this many pitches squared.
BLANK_AREA = 64
# In line pitches. Two photographs whose outlines mostly lie further apart do not show one piece.
REGISTERED = 0.25


@dataclass(frozen=True)
class Face:
    """A piece in one photograph. Lengths are in the photograph's full-size pixels."""

    outline: np.ndarray  # (n, 2)
    size: tuple[float, float]  # the photograph's width and height
    picture: np.ndarray  # RGB, showing the piece at any size
    to_picture: np.ndarray  # 3 × 3
    angle: float = nan  # of the upright writing, in degrees counter-clockwise; NaN on a blank side
    line_pitch: float = nan

    @property
    def is_written(self) -> bool:
        return not isnan(self.line_pitch)


@dataclass(frozen=True)
class Edges:
    """A piece's edge, seen from its front with the writing upright. Lengths are in line pitches."""

    outline: np.ndarray  # complex (n,), clockwise and STEP apart
    is_edge: np.ndarray  # (n,); False where the piece runs off the photograph, or looks like the backdrop
    profiles: np.ndarray  # (n, front and back, PROFILE)
    # For the front and the back, the direction down the page over the pitch, as x + iy; 0 without writing.
    waves: np.ndarray
    to_photograph: np.ndarray  # 3 × 3, into the first photograph; it mirrors if that shows the back
    pixels_per_mm: float = nan  # of the first photograph

    @property
    def is_written(self) -> bool:
        return bool(self.waves.any())

    @property
    def unit(self) -> float:
        """Its unit of length, in the first photograph's pixels."""
        return float(np.hypot(*self.to_photograph[:2, 0]))

    @property
    def unit_mm(self) -> float:
        """The same in millimetres; NaN if unknown."""
        return self.unit / self.pixels_per_mm

    def reframed(self, matrix: np.ndarray) -> "Edges":
        """The same edge after a similarity about the origin. One that mirrors turns the piece over."""
        curve, scale = moved(self.outline, matrix), np.linalg.det(matrix)
        outline, nearest = evenly(curve, max(round(len(curve) * abs(scale) ** 0.5), 8))
        sides = slice(None, None, 1 if scale > 0 else -1)
        waves = moved(self.waves, matrix)[sides] / abs(scale)
        profiles, to_photograph = self.profiles[nearest, sides], self.to_photograph @ np.linalg.inv(matrix)
        return Edges(outline, self.is_edge[nearest], profiles, waves, to_photograph, self.pixels_per_mm)

    def as_blank(self) -> "Edges":
        """The same without what its lines say of its size and angle, for a piece with too little writing."""
        profiles = self.profiles * ~np.isin(PROFILE, ("written", "clarity"))
        return replace(self, profiles=profiles, waves=np.zeros(2, complex))

    def turned_over(self) -> "Edges":
        """Seen from the back: with its writing upright, or else turned as a book's leaf is."""
        wave = -np.conj(self.waves[1])
        return self.reframed(similarity(1j * np.conj(wave) if wave else 1) @ MIRROR)


def describe_edges(faces: Sequence[Face]) -> Edges | None:
    """The edge of a piece that one or two photographs show. None if it is too small or too large to fit."""
    front, *others = sorted(faces[:2], key=lambda face: not face.is_written)
    if not (edges := _one_side(front)):
        return None
    # A blank side is read at the size of the other.
    if not (back := others and _one_side(others[0], abs(signed_area(edges.outline)))):
        return edges if front is faces[0] else None
    to_front, misfit = _registration(edges.outline, back.outline)
    if front is not faces[0]:
        edges = replace(edges, to_photograph=back.to_photograph @ np.linalg.inv(to_front))
    if misfit > REGISTERED:
        return edges if front is faces[0] else None
    apart, nearest = KDTree(as_points(moved(back.outline, to_front))).query(as_points(edges.outline))
    edges.profiles[:, 1] = back.profiles[nearest, 0] * (apart < 2 * REGISTERED)[:, None]
    edges.waves[1] = moved(back.waves, to_front * (1, 1, 0))[0] / abs(np.linalg.det(to_front))
    return edges


def _one_side(face: Face, blank_area: float = BLANK_AREA) -> Edges | None:
    curve = as_complex(face.outline)
    unit = face.line_pitch if face.is_written else (abs(signed_area(curve)) / blank_area) ** 0.5
    if not PERIMETERS[0] * unit < perimeter(curve) < PERIMETERS[1] * unit:
        return None
    in_photograph = evenly(curve, round(perimeter(curve) / unit / STEP))[0]
    to_photograph = similarity(unit, in_photograph.mean()) @ turn(face.angle if face.is_written else 0)
    outline = moved(in_photograph, np.linalg.inv(to_photograph))
    profiles = np.zeros((len(outline), 2, len(PROFILE)), np.float32)
    profiles[:, 0] = edge_profile(face.picture, face.to_picture @ to_photograph, outline, face.is_written)
    from_border = np.minimum(as_points(in_photograph), np.subtract(face.size, as_points(in_photograph)))
    is_edge = from_border.min(axis=1) > 1 + unit / 50
    is_edge &= _stands_out(face.picture, face.to_picture @ to_photograph, outline)
    return Edges(outline, is_edge, profiles, np.array([1j * face.is_written, 0]), to_photograph)


def _stands_out(picture: np.ndarray, to_picture: np.ndarray, outline: np.ndarray) -> np.ndarray:
    """Where the backdrop differs from the bare piece. Elsewhere the outline may only follow the writing."""
    outward = normals(smoothed(outline, 2))
    places = moved(outline + np.array([0.3, -0.15, -0.3, -0.5, -0.8])[:, None] * outward, to_picture)
    rows, columns = (each.round().astype(int) for each in (places.imag, places.real))
    colours = picture[rows.clip(0, picture.shape[0] - 1), columns.clip(0, picture.shape[1] - 1)].astype(float)
    inside = colours[1:].reshape(-1, 3)
    brightness = inside.sum(axis=1)
    bare = np.median(inside[brightness >= np.quantile(brightness, 0.8)], axis=0)
    differs = np.linalg.norm(colours[0] - bare, axis=1) > LEAST_CONTRAST
    return smoothed(differs.astype(float), 1 / STEP) > 0.5


def _registration(front: np.ndarray, back: np.ndarray) -> tuple[np.ndarray, float]:
    """The mirroring map that lays the back's outline on the front's, and how far apart most of them stay."""
    ours, theirs = evenly(front, 256)[0], evenly(moved(back, MIRROR), 256)[0]
    spectra = [np.fft.fft(each - each.mean()) for each in (ours, theirs)]
    factors = np.fft.ifft(spectra[0] * spectra[1].conj()) / np.sum(np.abs(theirs - theirs.mean()) ** 2)
    tree, found = KDTree(as_points(front)), []
    # A whole leaf's outline fits either way up, and then the writing decides.
    for way in (factors.real >= 0, factors.real < 0):
        factor = factors[np.argmax(np.abs(factors) * way)]
        shift = ours.mean() - factor * theirs.mean()
        for _ in range(6):
            apart, nearest = tree.query(as_points(factor * theirs + shift))
            weights = 1 / (apart + 0.05)
            design = np.column_stack([theirs, np.ones(len(theirs))]) * weights[:, None] ** 0.5
            factor, shift = np.linalg.lstsq(design, front[nearest] * weights**0.5)[0]
        found.append((similarity(factor, shift) @ MIRROR, float(np.quantile(apart, 0.75))))
    return found[found[1][1] < 0.7 * found[0][1]]
