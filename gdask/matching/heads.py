"""The heads of all leaves' lists, laid end to end. Few look-ups go further, and these fit in a cache."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from gdask.arrays import offsets
from gdask.matching.calibration import Calibration
from gdask.matching.ranking import Ranking

# A head ends with its first match below these log-odds, or after so many.
LEAST_ODDS, MOST_RANKS = -2, 64


class Heads(NamedTuple):
    """The first matches of each leaf, of which it has at least one. Past its list's end, that is NONE."""

    starts: np.ndarray  # of each leaf's, then the total
    leaves: np.ndarray
    scores: np.ndarray

    @classmethod
    def of(cls, blocks: Iterable[Ranking], calibration: Calibration) -> "Heads":
        """Those of the lists in these blocks."""
        parts = []
        for block in blocks:
            leaves, scores = block.leaves[:, :MOST_RANKS], block.scores[:, :MOST_RANKS]
            lengths = 1 + np.count_nonzero(calibration.log_odds(scores[:, :-1]) > LEAST_ODDS, axis=1)
            is_head = np.arange(scores.shape[1]) < lengths[:, None]
            parts.append((lengths, leaves[is_head], scores[is_head]))
        lengths, leaves, scores = map(np.concatenate, zip(*parts, strict=True))
        return cls(offsets(lengths), leaves, scores)
