"""Partitions a collection into scribes, each of whom wrote whole joins."""

import numpy as np

from gdask.grouping.components import components
from gdask.grouping.joins import partition
from gdask.grouping.listed_pairs import ABSENT, once
from gdask.grouping.weights import KNOWN_LINK
from gdask.matching.constraints import JOIN, NO_JOIN, SAME_SCRIBE, Constraints


def scribes_of(
    joins: np.ndarray, pairs: np.ndarray, scribe_odds: np.ndarray, constraints: Constraints
) -> np.ndarray:
    """Each leaf's scribe, from the partition into joins and the log-odds that pairs are in one hand.

    Leaves that are known not to join have two scribes, unless they are known to have one.
    """
    count, (ends, flags) = len(joins), constraints.links()
    firsts = np.unique(joins, return_index=True)[1][joins]
    within = np.stack([firsts, np.arange(count)], axis=1)[firsts != np.arange(count)]
    bound, parted = (
        np.concatenate([within, ends[flags & (JOIN | SAME_SCRIBE) > 0]]),
        ends[flags & NO_JOIN > 0],
    )
    fixed = [np.full(len(bound), KNOWN_LINK), np.full(len(parted), -KNOWN_LINK)]
    counted = constraints.are_originals(pairs)
    # No scribe spans two clusters, so the repulsive pairs between them, which are nearly all, are left out.
    first, second = np.concatenate([bound, pairs[counted & (scribe_odds > 0)]]).T.astype(np.int32, order="C")
    clusters = components(count, first, second, np.ones(len(first), bool))
    counted &= clusters[pairs[:, 0]] == clusters[pairs[:, 1]]
    pairs, log_odds = once([bound, parted, pairs[counted]], [*fixed, scribe_odds[counted]], count)
    return partition(count, pairs[:, 0], pairs[:, 1], log_odds, ABSENT)
