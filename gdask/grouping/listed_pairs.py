"""Gathers from ranked lists the pairs that a partition of the collection needs."""

from collections.abc import Iterable

import numpy as np

from gdask.matching.calibration import Calibration
from gdask.matching.ranking import NONE, Ranking

# In the collection's graph, every pair below FAINT counts as ABSENT.
FAINT, ABSENT = -8.0, -10.0
# So does every repulsive pair past a leaf's share of these, or crowds of similar hands would fill the memory.
REPULSIVE_PAIRS, LEAST_SHARE = 5_000_000, 8


def repulsive_share(leaves: int) -> int:
    """How many of each leaf's repulsive pairs are kept."""
    return max(REPULSIVE_PAIRS // leaves, LEAST_SHARE)


def listed_pairs(
    blocks: Iterable[Ranking], calibration: Calibration, *, repulsive: int = 0, first: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """The pairs in every leaf's list, and their scores, each pair once and the best first.

    Of every list it takes the attractive, up to `repulsive` others that are not faint, and the `first`.
    """
    pairs, scores, start = [], [], 0
    for block in blocks:
        log_odds = calibration.log_odds(block.scores)
        # Lists fall, so each gives its head.
        attractive, not_faint = (np.count_nonzero(log_odds > least, axis=1) for least in (0, FAINT))
        lengths = np.maximum(np.minimum(attractive + repulsive, not_faint), first)
        head = block.leaves[:, : lengths.max()]
        rows, ranks = np.nonzero((np.arange(head.shape[1]) < lengths[:, None]) & (head != NONE))
        pairs.append(np.stack([rows + start, head[rows, ranks]], 1).astype(np.int32))
        scores.append(block.scores[rows, ranks])
        start += len(block.leaves)
    order = np.argsort(-np.concatenate(scores), kind="stable")
    return once([np.concatenate(pairs)[order]], [np.concatenate(scores)[order]], start)


def once(pairs: list[np.ndarray], values: list[np.ndarray], leaves: int) -> tuple[np.ndarray, np.ndarray]:
    """The first mention of each pair, in the order of mention, with its lower leaf first."""
    ends = np.sort(np.concatenate(pairs), axis=1).astype(np.int32)
    firsts = np.sort(np.unique(pair_codes(ends, leaves), return_index=True)[1])
    return ends[firsts], np.concatenate(values)[firsts]


def pair_codes(pairs: np.ndarray, leaves: int) -> np.ndarray:
    """One number for each ordered pair."""
    return pairs[:, 0].astype(np.int64) * leaves + pairs[:, 1]
