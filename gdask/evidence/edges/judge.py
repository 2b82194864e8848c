"""Judges the placements of a pair of pieces."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logsumexp

from gdask.evidence.edges.placing import SAME_POSE, Seams, candidate_seams
from gdask.evidence.edges.tables import Tabled

MOST_PLACEMENTS = 8


@dataclass(frozen=True)
class Judged:
    """One placement of a piece b against a piece a."""

    log_odds: float  # against the two not touching at all, if they are of one manuscript
    seam: float  # in line pitches
    transform: np.ndarray  # 3 × 3, from b's first photograph to a's


def place(a: Tabled, b: Tabled, most: int = MOST_PLACEMENTS) -> list[Judged]:
    """The best distinct placements of `b` against `a`, best first."""
    if b.edges.is_written and not a.edges.is_written:
        return [replace(each, transform=np.linalg.inv(each.transform)) for each in place(b, a, most)]
    if not (seams := candidate_seams(a, b)):
        return []
    odds = seam_odds(seams.measures) + seams.chances
    pitch = np.hypot(*a.edges.to_photograph[:2, 0])
    return [
        Judged(float(odds[each]), float(seams.lengths[each]), seams.transforms[each])
        for each in distinct(seams, np.argsort(-odds, kind="stable"), SAME_POSE * pitch, most)
    ]


def seam_odds(measures: np.ndarray) -> np.ndarray:
    """The log-odds of each seam."""
    return 3 * (measures[:, 0] + measures[:, 3]) - measures[:, 6] - 9.5 + 2 * measures[:, 14] / 3


def distinct(seams: Seams, order: np.ndarray, tolerance: float, most: int) -> list[int]:
    """The first placements in this order, without those that lay an earlier one's seam in the same place."""
    along_x, along_y, shift = (seams.transforms[:, 0] + 1j * seams.transforms[:, 1]).T[..., None]
    kept: list[int] = []
    while len(order) and len(kept) < most:
        kept.append(best := int(order[0]))
        places = seams.ends[best].real * along_x + seams.ends[best].imag * along_y + shift
        order = order[np.abs(places[order] - places[best]).sum(axis=1) > 2 * tolerance]
    return kept


def fit_odds(placements: list[Judged]) -> float:
    """The log-odds that two pieces of one manuscript touch in any of these ways."""
    return float(logsumexp([-np.inf, *(each.log_odds for each in placements)]))


def probabilities(placements: list[Judged], join_odds: float) -> np.ndarray:
    """Each placement's probability, given the log-odds of one manuscript by all other evidence."""
    odds = np.array([each.log_odds for each in placements])
    return np.exp(odds - logsumexp([fit_odds(placements), 0, -join_odds]))
