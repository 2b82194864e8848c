"""Refits the default score's weights to known joins, with the default weights as a Gaussian prior."""

from math import ceil

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from gdask.arrays import Arrays, take
from gdask.handwriting.score import WEIGHTS, default_weights, score

# How far each weight may be expected to differ from one collection to another.
SPREAD = np.array([3, 3, 3, 1, 3, 3])
MAX_ANCHORS = 1024
BLOCK = 256  # rows scored at a time
# All the pairs that score highest are kept, and a sample of the rest.
HIGHEST, SAMPLED = 30_000, 30_000
# The share of known joins that no likeness of hand explains: other scribes, and slips of the list.
UNLIKE = 0.05
# The rivals are the best pairs that are not known to join, so many for each anchor.
RIVALS = 0.5
CONSTANT = 3  # its place among the weights


def refit_weights(rows: Arrays, joins: np.ndarray, shelfmarks: np.ndarray) -> np.ndarray:
    """Return the most probable weights, given the known joins.

    `joins` numbers each row's known join, or is −1. Pairs are those of an anchor, a leaf in a known join,
    with any row. A pair not known to be a join may still be one. The fit sees pairs alone, and groups add to
    their odds later, so it may not raise the best of those others: that would propose strangers.
    """
    rng = np.random.default_rng(0)
    anchors = rng.permutation(np.flatnonzero(joins >= 0))[:MAX_ANCHORS]
    own = take(rows, anchors)
    positives, others = _rank_pairs(own, rows, anchors, joins, shelfmarks)
    if not len(positives) or not len(others):
        return default_weights(rows)
    highest, rest = others[:HIGHEST], others[HIGHEST:]
    rng.shuffle(rest)
    sampled = rest[:SAMPLED]
    terms = _terms(own, rows, np.concatenate([positives, highest, sampled]))

    # Every join counts as one pair, however many it holds.
    pairs_of = joins[anchors[positives // len(joins)]]
    for_joins = 1 / np.bincount(pairs_of)[pairs_of]
    for_others = np.concatenate(
        [np.ones(len(highest)), np.full(len(sampled), len(rest) / max(len(sampled), 1))]
    )
    share = len(positives) / (len(positives) + len(others))
    of_joins, of_others = np.split(terms, [len(positives)])
    start = default_weights(rows)
    weights = _fit(start, of_joins, for_joins, of_others, for_others * for_joins.mean(), share)
    rivals, count = of_others[: len(highest)], ceil(RIVALS * len(anchors))
    before, after = (np.sort(rivals @ each)[-count:].mean() for each in (start, weights))
    weights[CONSTANT] -= max(after - before, 0)
    return weights.round(2).astype(np.float32)


def _rank_pairs(
    own: Arrays, rows: Arrays, anchors: np.ndarray, joins: np.ndarray, shelfmarks: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the pairs known to be joins, in order, and the others by falling score.

    A pair's number is anchor × rows + row. Its score goes into the upper half of the same 64 bits, so that
    one array, sorted in place, is all that grows with the pairs: at most as large as the rows' vectors.
    """
    keys, count, positives = np.empty(len(anchors) * len(joins), np.int64), 0, []
    for start in range(0, len(joins), BLOCK):
        block = slice(start, min(start + BLOCK, len(joins)))
        pairs = np.arange(len(anchors))[:, None] * len(joins) + np.arange(block.start, block.stop)
        apart, joined = shelfmarks[anchors, None] != shelfmarks[block], joins[anchors, None] == joins[block]
        positives.append(pairs[apart & joined])
        unknown = apart & ~joined
        if unknown.any():
            bits = (
                (-score(own, take(rows, block), default_weights(own))[unknown])
                .view(np.int32)
                .astype(np.int64)
            )
            # Floats sort as their bits do, once those of the negative ones are inverted.
            bits[bits < 0] ^= 0x7FFFFFFF
            keys[count : count + len(bits)] = bits << 32 | pairs[unknown]
            count += len(bits)
    others = keys[:count]
    others.sort()
    others &= 0xFFFFFFFF
    return np.sort(np.concatenate(positives)), others


def _terms(own: Arrays, rows: Arrays, pairs: np.ndarray) -> np.ndarray:
    """Return what each of the weights multiplies, for these pairs: (pairs, weights)."""
    count = len(rows["vector"])
    anchors, columns = np.divmod(pairs, count)
    terms = np.empty((len(pairs), len(WEIGHTS)), np.float32)
    for start in range(0, count, BLOCK):
        block = take(rows, slice(start, start + BLOCK))
        here = np.flatnonzero(columns // BLOCK == start // BLOCK)
        for term, weights in enumerate(np.eye(len(WEIGHTS), dtype=np.float32)):
            terms[here, term] = score(own, block, weights)[anchors[here], columns[here] - start]
    return terms


def _fit(
    start: np.ndarray,
    joins: np.ndarray,
    for_joins: np.ndarray,
    others: np.ndarray,
    for_others: np.ndarray,
    share: float,
) -> np.ndarray:
    """Maximise the posterior of a logistic model in which only a part of all true joins is known.

    The parameters are the weights' changes in units of SPREAD, and the log of that part.
    """

    def loss(parameters: np.ndarray) -> float:
        weights, part = start + SPREAD * parameters[:-1], np.exp(parameters[-1])
        prior = logit(min(share / part, 0.5))

        def chance_known(terms: np.ndarray) -> np.ndarray:
            return (1 - UNLIKE) * part * expit(terms @ weights + prior) + UNLIKE * share

        fit = for_joins @ np.log(chance_known(joins)) + for_others @ np.log1p(-chance_known(others))
        return parameters[:-1] @ parameters[:-1] / 2 - fit

    bounds = [(None, None)] * len(WEIGHTS) + [(-5, 0)]
    best = minimize(loss, np.zeros(len(bounds)), method="L-BFGS-B", bounds=bounds).x
    return start + SPREAD * best[:-1]
