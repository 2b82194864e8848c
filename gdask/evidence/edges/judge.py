"""Judges the placements of a pair of pieces, by small networks that `training/seam_judge.py` trains."""

from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from io import BytesIO

import numpy as np

from gdask.arrays import Arrays
from gdask.evidence.edges.placing import candidate_seams
from gdask.evidence.edges.tables import Tabled

MOST_PLACEMENTS = 8
# In line pitches: placements that lay a seam's ends nearer than this to each other are one.
SAME_POSE = 0.5
# The networks' odds hold where this share of a manuscript's pairs touch.
TAUGHT_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class Judged:
    """One placement of a piece b against a piece a."""

    weight: float  # the log of how much likelier the two edges are if they meet so than if they do not touch
    of_all: float  # the same for meeting in any way
    seam: float  # in line pitches
    transform: np.ndarray  # 3 × 3, from b's first photograph to a's


def place(a: Tabled, b: Tabled, most: int = MOST_PLACEMENTS, glance: bool = False) -> list[Judged]:
    """The best distinct placements of `b` against `a`, best first. See `candidate_seams` for `glance`."""
    if b.edges.is_written and not a.edges.is_written:
        return [replace(each, transform=np.linalg.inv(each.transform)) for each in place(b, a, most, glance)]
    if not (seams := candidate_seams(a, b, glance)):
        return []
    weights = (
        seam_odds(seams.measures, _networks()) + seams.chances - np.log(TAUGHT_SHARE / (1 - TAUGHT_SHARE))
    )
    along_x, along_y, shift = (seams.transforms[:, 0] + 1j * seams.transforms[:, 1]).T[..., None]
    left, found = np.argsort(-weights, kind="stable"), list[Judged]()
    of_all = float(np.logaddexp.reduce(weights))
    while len(left) and len(found) < most:
        best = left[0]
        ends = seams.ends[best].real * along_x + seams.ends[best].imag * along_y + shift
        is_same = np.abs(ends[left] - ends[best]).mean(axis=1) < SAME_POSE * a.edges.unit
        weight = float(np.logaddexp.reduce(weights[left[is_same]]))
        found.append(Judged(weight, of_all, float(seams.lengths[best]), seams.transforms[best]))
        left = left[~is_same]
    return sorted(found, key=lambda each: -each.weight)


def seam_odds(measures: np.ndarray, networks: Arrays) -> np.ndarray:
    """The mean of the networks' log-odds that each seam is a true one."""
    values = (measures - networks["mean"]) / networks["spread"]
    for depth in range(layers := len(networks) // 2 - 1):
        values = values @ networks[f"weights_{depth}"] + networks[f"biases_{depth}"]
        values = np.maximum(values, 0) if depth < layers - 1 else values
    return values.mean(axis=0)[:, 0]


@cache
def _networks() -> Arrays:
    return dict(np.load(BytesIO((files(__package__) / "judge.npz").read_bytes())))
