"""Turns the weights of seams into probabilities, given how likely each pair is to be of one manuscript.

A pair is of two manuscripts, or of one without touching, or it touches. How many of a manuscript's pairs
touch differs widely between collections, so that share is learned from each.
"""

import numpy as np
from scipy.special import expit, logit

# Before a collection is seen, it counts as if so many pairs had shown this share.
IMAGINED_PAIRS, USUAL_SHARE = 30, 0.03
LEAST_SHARE, MOST_SHARE, ROUNDS, SETTLED = 0.005, 0.5, 50, 1e-4
SURE = 100  # log-odds
# The hand can be wrong about a scrap, or change within a sheet, so it counts against a fit by at most this.
LEAST_JOIN_ODDS = -7.0


def touching_share(weights: np.ndarray, join_odds: np.ndarray) -> float:
    """By EM, the share of the tried pairs of one manuscript that touch. A weight is of all its placements."""
    # The odds of touching are share × joined × e^weight against 1 − share × joined, so no round needs a log.
    share, odds = USUAL_SHARE, np.exp(join_odds.astype(float).clip(max=SURE))
    joined, likelihood = expit(np.maximum(join_odds, LEAST_JOIN_ODDS)), np.exp(weights.clip(max=SURE))
    for _ in range(ROUNDS):
        touch = share * joined * likelihood
        touch /= touch + 1 - share * joined
        apart = (1 - touch) @ (1 - 1 / (1 + (1 - share) * odds))
        share, earlier = (
            (touch.sum() + IMAGINED_PAIRS * USUAL_SHARE) / (touch.sum() + apart + IMAGINED_PAIRS),
            share,
        )
        if abs(share - earlier) < SETTLED * share:
            break
    return float(np.clip(share, LEAST_SHARE, MOST_SHARE))


def probabilities(
    weight: np.ndarray, of_all: np.ndarray, join_odds: np.ndarray | float, share: float
) -> np.ndarray:
    """The probability of a placement of this weight, where the pair's placements together weigh `of_all`."""
    prior = logit(share * expit(np.maximum(join_odds, LEAST_JOIN_ODDS)))
    return np.exp(weight + prior - np.logaddexp(of_all + prior, 0))
