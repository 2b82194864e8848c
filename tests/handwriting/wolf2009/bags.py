"""Rows of the paper's method for invented hands, with no pictures."""

import numpy as np


def invented_bags(joins, words=60, likeness=0.8, seed=0):
    """Leaves of one join (−1 is none) share a taste in words, but for the last third, which is only noise."""
    rng = np.random.default_rng(seed)
    hands = np.where(joins >= 0, joins, joins.max() + 1 + np.arange(len(joins)))
    tastes = likeness * rng.normal(size=(hands.max() + 1, words))[hands]
    tastes[:, -words // 3 :] = rng.normal(size=(len(joins), words - 2 * words // 3))
    tastes += 0.4 * rng.normal(size=tastes.shape)
    counts = rng.poisson(4 * np.exp(0.7 * tastes))
    distances = 250 - 20 * tastes + rng.normal(0, 12, tastes.shape)
    return {"counts": counts.astype(np.float32), "distances": distances.astype(np.float32)}
