"""Gathers from ranked lists the pairs that a partition of the collection needs."""

from collections.abc import Iterable

import numpy as np

from gdask.grouping.sorting import first_mentions, stable_order
from gdask.matching.calibration import Calibration
from gdask.matching.ranking import NONE, Ranking, falling_keys

# In the collection's graph, every pair below FAINT counts as ABSENT.
FAINT, ABSENT = -8.0, -10.0
# So does every repulsive pair past a leaf's share of these, or crowds of similar hands would fill the memory.
REPULSIVE_PAIRS, LEAST_SHARE = 5_000_000, 8


def repulsive_share(leaves: int) -> int:
    """How many of each leaf's repulsive pairs are kept."""
    return max(REPULSIVE_PAIRS // leaves, LEAST_SHARE)


def listed_pairs(
    blocks: Iterable[Ranking],
    calibration: Calibration,
    *,
    repulsive: int = 0,
    first: int = 0,
    within: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """The pairs in every leaf's list, and their scores, each pair once and the best first.

    Of every list it takes the attractive, up to `repulsive` others that are not faint, and the `first`. If
    `within` labels the leaves, only pairs with one label are kept.
    """
    pairs, scores, leaves = _mentions(blocks, calibration, repulsive, first, within)
    order = stable_order(falling_keys(scores) + (1 << 31))
    order = order[first_mentions(pair_codes(pairs, leaves)[order])]
    return pairs.take(order, axis=0), scores[order]


def pairs_by_code(
    blocks: Iterable[Ranking], calibration: Calibration, *, repulsive: int, first: int
) -> tuple[np.ndarray, np.ndarray]:
    """As `listed_pairs`, but in the order of their `pair_codes`."""
    pairs, scores, leaves = _mentions(blocks, calibration, repulsive, first, None)
    codes = pair_codes(pairs, leaves)
    order = stable_order(codes)
    starts = np.flatnonzero(np.diff(codes[order], prepend=-1))
    return pairs.take(order[starts], axis=0), np.maximum.reduceat(scores[order], starts)


def _mentions(
    blocks: Iterable[Ranking], calibration: Calibration, repulsive: int, first: int, within: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, int]:
    """Every mention of a pair, with its lower leaf first; its score; and the number of lists."""
    pairs, scores, start = [], [], 0
    for block in blocks:
        log_odds = calibration.log_odds(block.scores)
        # Lists fall, so each gives its head.
        attractive, not_faint = ((log_odds > least).sum(axis=1, dtype=np.int16) for least in (0, FAINT))
        lengths = np.maximum(np.minimum(attractive + np.int64(repulsive), not_faint), first)
        head = block.leaves[:, : lengths.max()]
        queries = np.arange(start, start := start + len(head), dtype=np.int32)[:, None]
        is_taken = (np.arange(head.shape[1]) < lengths[:, None]) & (head != NONE)
        if within is not None:
            is_taken &= within[head] == within[queries]
        pairs.append(_lower_first(np.broadcast_to(queries, head.shape)[is_taken], head[is_taken]))
        scores.append(block.scores[:, : head.shape[1]][is_taken])
    return np.concatenate(pairs), np.concatenate(scores), start


def once(pairs: list[np.ndarray], values: list[np.ndarray], leaves: int) -> tuple[np.ndarray, np.ndarray]:
    """The first mention of each pair, in the order of mention, with its lower leaf first."""
    ends = _lower_first(*np.concatenate(pairs).T)
    firsts = first_mentions(pair_codes(ends, leaves))
    return ends.take(firsts, axis=0), np.concatenate(values)[firsts]


def _lower_first(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.stack([np.minimum(one, other), np.maximum(one, other)], axis=1, dtype=np.int32)


def pair_codes(pairs: np.ndarray, leaves: int) -> np.ndarray:
    """One number for each ordered pair."""
    return pairs[:, 0].astype(np.int64) * leaves + pairs[:, 1]
