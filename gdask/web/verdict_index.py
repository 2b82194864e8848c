"""Which pairs of a run have a verdict, by leaf number. Only what has changed is read again."""

import threading
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gdask.annotations.verdicts import Verdicts
from gdask.matching.ranking import NONE
from gdask.web.run_index import RunIndex


@dataclass(frozen=True)
class JudgedPairs:
    holdings: RunIndex
    pairs: np.ndarray
    joined: np.ndarray  # whether all that stand on the pair say "same manuscript"

    @cached_property
    def parts(self) -> np.ndarray:
        """Leaves share a number if verdicts and known joins together make them one manuscript."""
        return self.holdings.parts(np.concatenate([self.holdings.known_pairs, self.pairs[self.joined]]))

    def holds(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        # Few leaves have a verdict, so a million pairs are sifted before any is looked up.
        touched = np.zeros(len(self.holdings.details) + 1, bool)
        touched[self.pairs] = True
        held = touched[first] & touched[second]
        held[held] = np.isin(_codes(first[held], second[held]), _codes(*self.pairs.T))
        return held


class VerdictIndex:
    def __init__(self, holdings: RunIndex, verdicts: Verdicts) -> None:
        self._verdicts, self._revision, self._lock = verdicts, 0, threading.Lock()
        self._judged = JudgedPairs(holdings, np.zeros((0, 2), np.int64), np.zeros(0, bool))
        self.now()

    def now(self) -> JudgedPairs:
        with self._lock:
            self._revision, changes = self._verdicts.changes(self._revision)
            if changes:
                old, number = self._judged, self._judged.holdings.number
                pairs = np.array([(number(a), number(b)) for a, b in changes])
                kept = ~np.isin(_codes(*old.pairs.T), _codes(*pairs.T))
                added = np.array([bool(said) for said in changes.values()]) & (pairs != NONE).all(axis=1)
                joined = np.array([said == {"same manuscript"} for said in changes.values()])
                self._judged = JudgedPairs(
                    old.holdings,
                    np.concatenate([old.pairs[kept], pairs[added]]),
                    np.concatenate([old.joined[kept], joined[added]]),
                )
            return self._judged


def _codes(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.minimum(first, second).astype(np.int64) << 32 | np.maximum(first, second)
