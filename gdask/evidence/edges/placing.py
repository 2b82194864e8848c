"""Places one piece against another: proposes poses, refines them, and has their seams judged."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import isnan, log

import numpy as np

from gdask.evidence.edges.contour import as_points, moved, similarity
from gdask.evidence.edges.measures import seam_measures
from gdask.evidence.edges.tables import Tabled

# The spreads of the log scale where it comes from rulers, from the lines, or from nothing; and of the angle
# in radians, where it comes from the lines.
BY_RULER, BY_LINES, BY_NOTHING, LEVEL = 0.012, 0.04, 0.1, 0.025
# The scales that vote, as multiples of the spread.
SCALES = np.array([-2.6, -1.3, 0, 1.3, 2.6])
# A blank piece is tried at so many angles, and at these sizes if it has no scale.
TURNS, SIZES = 60, np.exp(np.linspace(-1.2, 1.2, 9))
# So many poses are refined for each way of laying the piece, from those with this share of the best's votes.
REFINED, LEAST_SHARE = 20, 0.3
# In line pitches: poses that put a piece's points nearer than this to each other's are one.
SAME_POSE = 0.5


@dataclass(frozen=True)
class Seams:
    """Some placements of a piece b against a piece a. Each array has a row for each."""

    transforms: np.ndarray  # 3 × 3, from b's first photograph to a's
    ends: np.ndarray  # complex (placements, 2): the seam's ends in b's first photograph
    lengths: np.ndarray  # in a's line pitches
    measures: np.ndarray  # see `seam_measures`
    chances: np.ndarray  # the log of the share of the prior that its way of laying the piece has


@dataclass(frozen=True)
class _Laying:
    """One way of laying a piece beside another, up to a shift and a slight turn or change of size."""

    piece: Tabled
    spreads: tuple[float, float]
    chance: float = 0


def candidate_seams(a: Tabled, b: Tabled) -> Seams | None:
    """The placements of `b` that deserve judging, if any. If only one piece has writing, it must be `a`."""
    from gdask.evidence.edges.refinement import refine
    from gdask.evidence.edges.seam_sums import FIRST, LAST, LENGTH, seam_sums
    from gdask.evidence.edges.voting import GAP, vote

    voted = []
    for laying in _layings(a, b):
        scales = np.exp(laying.spreads[0] * SCALES) if laying.spreads[0] > BY_RULER else np.ones(1)
        voted.append((laying, vote(a.table, *a.nearest, laying.piece.table, scales)))
    least, found = LEAST_SHARE * max(peaks[:, 0].max() for _, peaks in voted), []
    for laying, peaks in voted:
        peaks = peaks[np.argsort(-peaks[:, 0], kind="stable")[: REFINED * (1 + (len(peaks) > 48))]]
        if not len(peaks := peaks[peaks[:, 0] > least]):
            continue
        poses = np.column_stack(
            [np.log(peaks[:, 1]), np.zeros(len(peaks)), peaks[:, 2:], np.full(len(peaks), GAP)]
        )
        edges, table = laying.piece.edges, laying.piece.table
        refine(a.table, *a.nearest, table, poses, np.array(laying.spreads))
        shapes, *sums = seam_sums(a.table, *a.nearest, table, poses, as_points(a.edges.waves))
        matrices = np.zeros((len(poses), 3, 3))
        factors = np.exp(poses[:, 0] + 1j * poses[:, 1])
        matrices[:, 0, 0] = matrices[:, 1, 1] = factors.real
        matrices[:, 1, 0], matrices[:, 0, 1] = factors.imag, -factors.imag
        matrices[:, :2, 2], matrices[:, 2, 2] = poses[:, 2:4], 1
        found.append(
            (
                a.edges.to_photograph @ matrices @ np.linalg.inv(edges.to_photograph),
                moved(edges.outline[shapes[:, [FIRST, LAST]].astype(int)], edges.to_photograph),
                shapes[:, LENGTH],
                seam_measures(a.edges, edges, poses, laying.spreads, shapes, *sums),
                np.full(len(poses), laying.chance),
            )
        )
    return Seams(*map(np.concatenate, zip(*found, strict=True))) if found else None


def _layings(a: Tabled, b: Tabled) -> Iterator[_Laying]:
    for piece in (b, b.turned_over):
        size = piece.edges.unit_mm / a.edges.unit_mm
        if b.edges.is_written:
            if isnan(size):
                yield _Laying(piece, (BY_LINES, LEVEL))
            elif 0.4 < size < 2.5:
                yield _Laying(Tabled(piece.edges.reframed(similarity(size))), (BY_RULER, LEVEL))
            else:  # One of the scales may be wrong.
                yield _Laying(piece, (BY_LINES, LEVEL), -3)
            continue
        sizes, spread = (SIZES, BY_NOTHING) if isnan(size) else ([size], BY_RULER)
        for factor in np.outer(sizes, np.exp(2j * np.pi * np.arange(TURNS) / TURNS)).ravel():
            turned = Tabled(piece.edges.reframed(similarity(factor)))
            yield _Laying(turned, (spread, 2 * np.pi / TURNS), -log(TURNS * len(sizes)))
