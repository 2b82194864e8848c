"""Places one piece against another: proposes poses, refines them, and measures their seams."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import isnan, log, nan

import numpy as np

from gdask.evidence.edges.contour import as_points, moved, similarity
from gdask.evidence.edges.description import Edges
from gdask.evidence.edges.tables import FINE_NY, Tabled, X, Y

# The spreads of the log scale where it comes from rulers, and from the lines; and of the angle, in radians.
BY_RULER, BY_LINES, LEVEL = 0.012, 0.045, 0.02
# Without rulers, these scales vote.
SCALES = np.exp(0.06 * np.arange(-2, 3))
# A blank piece is tried at so many angles, and about these sizes if it has no scale.
TURNS, SIZES = 60, np.exp(0.3 * np.arange(-3, 4))
# So many poses are refined, of a written piece and of a blank one, if they have this share of the most votes.
REFINED, REFINED_BLANK, LEAST_SHARE = 32, 160, 0.25
GLANCED = 6
# Where only the outlines can meet, as no side of both was photographed, votes count for this share.
UNSEEN = 0.7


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
    turn: complex = 1

    @property
    def table(self) -> np.ndarray:
        table = self.piece.table
        if self.turn != 1:
            table = table.copy()
            table[:, : FINE_NY + 1].view(np.complex64)[:] *= self.turn
        return table


def candidate_seams(a: Tabled, b: Tabled, glance: bool = False) -> Seams | None:
    """The placements of `b` that deserve judging, if any. If only one piece has writing, it must be `a`.

    A `glance` finds only a plain fit, in about half the time.
    """
    from gdask.evidence.edges.measures import seam_measures
    from gdask.evidence.edges.refinement import refine
    from gdask.evidence.edges.seam_sums import FIRST, LAST, LENGTH, seam_sums
    from gdask.evidence.edges.sliding import slide

    found, waves = [], as_points(a.edges.waves)
    most = GLANCED if glance else REFINED if b.edges.is_written else REFINED_BLANK
    for laying, poses in _best_voted(a, list(_layings(a, b, glance)), most):
        table, edges = laying.table, laying.piece.edges
        frame = edges.to_photograph @ similarity(1 / laying.turn)
        refine(a.table, *a.nearest, table, poses, np.array(laying.spreads), False)
        if not glance:
            slid = slide(a.table, *a.nearest, table, poses, laying.spreads[0])
            refine(a.table, *a.nearest, table, slid, np.array(laying.spreads), True)
            poses = np.concatenate([slid, poses])
        poses = _without_repeats(poses)
        shapes, moments, inks = seam_sums(a.table, *a.nearest, table, poses, waves)
        ends = table[shapes[:, [FIRST, LAST]].astype(int)]
        pitch = -log(abs(edges.waves[0]) or abs(edges.waves[1]) or nan)
        known = laying.chance, *laying.spreads, pitch, *sorted((len(a.table), len(table)))
        transforms = a.edges.to_photograph @ _matrices(poses) @ np.linalg.inv(frame)
        ends = moved(ends[..., X] + 1j * ends[..., Y], frame)
        found.append((transforms, ends, poses, np.tile(known, (len(poses), 1)), shapes, moments, inks))
    if not found:
        return None
    transforms, ends, poses, pieces, shapes, moments, inks = map(np.concatenate, zip(*found, strict=True))
    measures = seam_measures(poses, pieces[:, 1:], shapes, moments, inks)
    return Seams(transforms, ends, shapes[:, LENGTH], measures, pieces[:, 0])


def _layings(a: Tabled, b: Tabled, glance: bool) -> Iterator[_Laying]:
    may_turn = not glance or a.edges.waves[1] or b.edges.waves[1]
    for piece in (b, b.turned_over) if may_turn else (b,):
        size = piece.edges.unit_mm / a.edges.unit_mm
        if b.edges.is_written:
            if 0.4 < size < 2.5:
                yield _Laying(piece.resized(size), (BY_RULER, LEVEL))
            else:  # If both scales are known, one must be wrong for the pieces to fit.
                yield _Laying(piece, (BY_LINES, LEVEL), 0 if isnan(size) else -3)
            continue
        sizes, spread = ([size], BY_RULER) if 0.05 < size < 8 else (SIZES, 2 * BY_LINES)
        for resized in map(piece.resized, sizes):
            for turn in np.exp(2j * np.pi * np.arange(TURNS) / TURNS):
                yield _Laying(resized, (spread, 2 * np.pi / TURNS), -log(TURNS * len(sizes)), turn)


def _best_voted(a: Tabled, layings: list[_Laying], most: int) -> Iterator[tuple[_Laying, np.ndarray]]:
    """The poses with the most votes, by the way of laying that they belong to."""
    from gdask.evidence.edges.voting import vote

    peaks = [
        vote(a.table, *a.nearest, each.table, SCALES if each.spreads[0] > BY_RULER else np.ones(1))
        for each in layings
    ]
    owners = np.repeat(np.arange(len(layings)), [len(each) for each in peaks])
    shares = np.array([1 if _share_a_side(a.edges, each.piece.edges) else UNSEEN for each in layings])
    votes, scales, x, y = np.concatenate(peaks).T[:4]
    votes = votes * shares[owners]
    best = np.argsort(-votes, kind="stable")[:most]
    best = best[votes[best] > LEAST_SHARE * votes[best[0]]]
    poses = np.column_stack(
        [np.log(scales[best]), np.zeros(len(best)), x[best], y[best], np.full(len(best), 0.2)]
    )
    for owner in dict.fromkeys(owners[best].tolist()):
        yield layings[owner], poses[owners[best] == owner]


def _share_a_side(a: Edges, b: Edges) -> bool:
    return bool((a.waves * b.waves).any())


def _without_repeats(poses: np.ndarray) -> np.ndarray:
    apart = np.abs(poses[:, None] - poses) @ (5, 5, 1, 1, 0)
    return poses[(apart < 0.2).argmax(axis=1) == np.arange(len(poses))]


def _matrices(poses: np.ndarray) -> np.ndarray:
    matrices, factors = np.zeros((len(poses), 3, 3)), np.exp(poses[:, 0] + 1j * poses[:, 1])
    matrices[:, 0, 0] = matrices[:, 1, 1] = factors.real
    matrices[:, 1, 0], matrices[:, 0, 1] = factors.imag, -factors.imag
    matrices[:, :2, 2], matrices[:, 2, 2] = poses[:, 2:4], 1
    return matrices
