"""Fits the way-up model: turns a sample's writings upright, by their shapes and their photographs.

Shapes only say whether two writings are the same way up, and say it reliably only within a script: upright
Hebrew is more like inverted Latin than like upright Latin. Photographs say which way is up, and are mostly
right. So the writings are clustered into a tree, blind to half turns, and each branch is turned as a whole
where the evidence of its nearest outsiders outweighs that of its own photographs. Photographs add up over a
branch and shapes do not, so a stray leaf follows its script, and a script of a few leaves keeps its own way.
"""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform
from scipy.special import logit

# A writing's vote falls as this power of its squared distance, so that the nearest few decide.
POWER = 6
# From the log of the ratio of votes to log-odds. Higher turns more lone leaves of a rare script over;
# lower leaves more inverted photographs as they are.
VOTE_WEIGHT = 4.2
# Until a collection shows otherwise, this share of photographs is upright, as if seen in so many leaves.
UPRIGHT_SHARE, PRIOR_LEAVES = 0.96, 20
# A photograph's log-odds start low, so that a collection with many inverted ones can show it.
FIRST_TRUST, MIN_TRUST = 1.0, 0.05
ROUNDS, PASSES = 3, 2


@dataclass(frozen=True)
class Solution:
    """The way up of each writing of a sample."""

    signs: np.ndarray  # +1 for a writing that is upright as it stands, and −1 for the others
    margins: np.ndarray  # the log-odds against turning it, alone or with any branch that holds it
    trust: float  # the log-odds that a level photograph is upright


def votes(distances: np.ndarray) -> np.ndarray:
    """Weigh voters by their squared distances."""
    return distances**-POWER


def shape_log_odds(agreeing: float, opposed: float) -> float:
    """Turn the sums of the votes for and against a way up into log-odds; no votes give 0."""
    return VOTE_WEIGHT * float(np.log((agreeing + 1e-20) / (opposed + 1e-20)))


def solve(same: np.ndarray, turned: np.ndarray, photographs: np.ndarray) -> Solution:
    """Find the way up of n writings.

    `same` and `turned` are their (n, n) squared distances as they stand, and with one of each pair turned.
    `photographs` is the weight, from 0 to 1, of each one's photograph.
    """
    merges = _merges(np.minimum(same, turned))
    everyone = np.arange(len(same))
    branches = [everyone, *(small for small, _ in reversed(merges) if len(small) > 1), *everyone[:, None]]
    sample = _Sample(votes(same), votes(turned), photographs, np.ones(len(same)), FIRST_TRUST)
    for _ in range(ROUNDS):
        sample.signs[:] = 1
        for pair in merges:
            weaker = min(pair, key=sample.photograph_log_odds)
            if sample.link_log_odds(*pair) + sample.photograph_log_odds(weaker) < 0:
                sample.signs[weaker] *= -1
        for branch in branches * PASSES:
            if sample.margin(branch) < 0:
                sample.signs[branch] *= -1
        upright = photographs @ (sample.signs > 0) + UPRIGHT_SHARE * PRIOR_LEAVES
        sample.trust = max(float(logit(upright / (photographs.sum() + PRIOR_LEAVES))), MIN_TRUST)
    margins = np.full(len(same), np.inf, np.float32)
    for branch in branches:
        margins[branch] = np.minimum(margins[branch], sample.margin(branch))
    return Solution(sample.signs.astype(np.int8), margins, sample.trust)


@dataclass
class _Sample:
    """The votes between writings, and their signs so far. All log-odds are in favour of those signs."""

    same: np.ndarray
    turned: np.ndarray
    photographs: np.ndarray
    signs: np.ndarray
    trust: float

    def photograph_log_odds(self, branch: np.ndarray) -> float:
        return self.trust * float(self.photographs[branch] @ self.signs[branch])

    def link_log_odds(self, branch: np.ndarray, voters: np.ndarray) -> float:
        by_sign = np.zeros((len(self.signs), 2), np.float32)
        by_sign[voters, (self.signs[voters] < 0).astype(int)] = 1
        # For each writing of the branch: the votes for leaving it as it stands, and for turning it.
        tallies = self.same[branch] @ by_sign + self.turned[branch] @ by_sign[:, ::-1].copy()
        return shape_log_odds(*np.where(self.signs[branch, None] > 0, tallies, tallies[:, ::-1]).sum(axis=0))

    def margin(self, branch: np.ndarray) -> float:
        outsiders = np.ones(len(self.signs), bool)
        outsiders[branch] = False
        return self.link_log_odds(branch, outsiders) + self.photograph_log_odds(branch)


def _merges(distances: np.ndarray) -> list[list[np.ndarray]]:
    """Return the two branches, smaller first, that each step of average linkage merges."""
    if len(distances) < 2:
        return []
    members, merges = list(np.arange(len(distances))[:, None]), []
    for one, other in linkage(squareform(distances, checks=False), "average")[:, :2].astype(int):
        merges.append(sorted((members[one], members[other]), key=len))
        members.append(np.concatenate(merges[-1]))
    return merges
