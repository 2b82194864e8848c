"""Choose each image's scale from all that is known, and judge a source's claims by its other images.

A file's dpi is often a default, and a catalogue's size may be of the whole original leaf or of the text
block. Neither can be told from one image, but it shows wherever a source says two things about one.
"""

from dataclasses import dataclass

import cv2
import numpy as np
import pandas as pd

from gdask.imaging.rasters import turn
from gdask.imaging.scale.measurement import INCH

SCALE_SOURCES = ("correction", "ruler", "graph paper", "iiif", "dpi", "catalogue", "other side", "")
# As logs of ratios: two scales that agree, and two aspect ratios that do. Catalogues round and edges curl.
AGREEMENT, SAME_SHAPE = 0.05, 0.08
# A claim is borne out by this many leaves at least, and by this share of those that can check it.
LEAST_WITNESSES, MOST = 3, 0.8
# Pixels a millimetre. Outside this a leaf could not be read, or would be a speck: the claim is a slip.
PLAUSIBLE = (0.5, 400)


@dataclass(frozen=True)
class ScaleClaims:
    """Columns with a row for each image, NaN where unknown.

    Scales are in pixels a millimetre. They, `dpi` and `extent` must all count the same pixels.
    """

    correction: np.ndarray
    measured: np.ndarray
    measured_from: np.ndarray  # "ruler", "graph paper" or ""
    iiif: np.ndarray
    dpi: np.ndarray
    catalogue_mm: np.ndarray  # (n, 2), in either order
    extent: np.ndarray  # (n, 2), the piece's in pixels, in either order
    source: np.ndarray  # a number from 0 for each library or other source; negative if unknown
    leaf: np.ndarray  # a number from 0 that the two sides of a leaf share; negative if unknown


def extent_of(outline: np.ndarray, angle: float | None) -> tuple[float, float]:
    """A piece's two lengths as a cataloguer takes them: along and across its lines, which lie at `angle`.

    For a blank piece, with no angle, they are those of the smallest rectangle around it.
    """
    if angle is None:
        width, height = cv2.minAreaRect(outline.astype(np.float32))[1]
    else:
        width, height = np.ptp(outline @ turn(angle)[:2, :2], axis=0)
    return float(width), float(height)


def decide_scales(claims: ScaleClaims, trust_dpi: bool | np.ndarray = False) -> tuple[np.ndarray, np.ndarray]:
    """Each image's `pixels_per_mm` (NaN if unknown) and `scale_from`, the first of SCALE_SOURCES to hold.

    IIIF's and the catalogue's word is taken unless their source's rulers mostly contradict it. A dpi is
    taken only where the source's images of that dpi bear it out, or with `trust_dpi`, which is one flag or
    a column of them. The time is linear in the images.
    """
    source, leaf = _numbered(claims.source), _numbered(claims.leaf)
    seen = _first(claims.correction, claims.measured)
    iiif, dpi = _plausible(claims.iiif), _plausible(claims.dpi / INCH)
    iiif[_is_refuted(iiif, seen, source, leaf)] = np.nan

    catalogue = _plausible(_catalogue_scale(claims.catalogue_mm, claims.extent))
    catalogue[_is_refuted(catalogue, _first(seen, iiif), source, leaf)] = np.nan
    # A library that scans at a true 600 dpi may also hold photographs that say 72.
    batch = _pairs(source, np.nan_to_num(dpi * INCH).round().astype(np.int64))
    agreeing, checked = _tally(dpi, _first(seen, iiif, catalogue), batch, leaf)
    is_borne_out = (agreeing >= LEAST_WITNESSES) & (agreeing >= MOST * checked)
    dpi[~(is_borne_out | trust_dpi)] = np.nan

    stated = [claims.correction, claims.measured, iiif, dpi, catalogue]
    stated.append(_from_other_side(_first(*stated), claims.extent, leaf))
    names = ("correction", "ruler", "iiif", "dpi", "catalogue", "other side")
    scale_from = np.select([~np.isnan(scale) for scale in stated], names, "").astype("U11")
    return _first(*stated), np.where(scale_from == "ruler", claims.measured_from, scale_from)


def _numbered(numbers: np.ndarray) -> np.ndarray:
    """The same groups, with each unknown row in one of its own."""
    known = np.nan_to_num(numbers, nan=-1).astype(np.int64)
    return np.where(known >= 0, known, known.max(initial=0) + 1 + np.arange(len(known)))


def _pairs(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """A number from 0 for each distinct pair of numbers, by hashing rather than sorting."""
    return pd.factorize(one * (other.max(initial=0) + 1) + other)[0]


def _first(*columns: np.ndarray) -> np.ndarray:
    return np.select([~np.isnan(column) for column in columns], columns, np.nan)


def _plausible(scale: np.ndarray) -> np.ndarray:
    return np.where((scale >= PLAUSIBLE[0]) & (scale <= PLAUSIBLE[1]), scale, np.nan)


def _log_lengths(lengths: np.ndarray) -> np.ndarray:
    """(2, n): the logs of the shorter and of the longer. Both are NaN unless both lengths are positive."""
    logs = np.log(np.where(lengths > 0, lengths, np.nan))
    return np.array([np.minimum(*logs.T), np.maximum(*logs.T)])


def _catalogue_scale(millimetres: np.ndarray, extent: np.ndarray) -> np.ndarray:
    """The scale at which the piece has the catalogue's size, if it has that shape."""
    shorter, longer = _log_lengths(extent) - _log_lengths(millimetres)
    return np.where(np.abs(shorter - longer) < SAME_SHAPE, np.exp((shorter + longer) / 2), np.nan)


def _tally(
    claimed: np.ndarray, known: np.ndarray, group: np.ndarray, leaf: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each row: how many leaves of its group claim what is known, and how many could be checked."""
    errors = np.abs(np.log(claimed / known))
    checked = ~np.isnan(errors)
    # Two sides are one witness: they share the catalogue's entry, and mostly the camera's height.
    witness = _pairs(group, leaf)
    weights = checked / np.maximum(np.bincount(witness, checked), 1)[witness]
    agreeing, total = (
        np.bincount(group, each).round(6) for each in (weights * (errors < AGREEMENT), weights)
    )
    return agreeing[group], total[group]


def _is_refuted(claimed: np.ndarray, known: np.ndarray, source: np.ndarray, leaf: np.ndarray) -> np.ndarray:
    agreeing, checked = _tally(claimed, known, source, leaf)
    return (checked >= LEAST_WITNESSES) & (agreeing < MOST * checked)


def _from_other_side(scale: np.ndarray, extent: np.ndarray, leaf: np.ndarray) -> np.ndarray:
    """The scale at which the piece is as large as on its leaf's other images, if it has the same shape.

    The scale itself is not copied, since the camera may have moved or the file been reduced.
    """
    sizes = _log_lengths(extent) - np.log(scale)
    known = ~np.isnan(sizes[0])
    counts = np.bincount(leaf, known)
    totals = np.array([np.bincount(leaf, np.where(known, size, 0)) for size in sizes])
    means = (totals / np.where(counts, counts, np.nan))[:, leaf]
    is_disputed = np.bincount(leaf, np.abs(sizes - means).max(axis=0) > AGREEMENT)[leaf] > 0
    return np.where(is_disputed, np.nan, _catalogue_scale(np.exp(means.T), extent))
