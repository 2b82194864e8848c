"""Records verdicts and looks them up for one run, by leaf name or by leaf number."""

import threading
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

import numpy as np

from gdask.annotations.current_verdicts import CurrentVerdicts
from gdask.annotations.leaf_identity import LeafFinder
from gdask.annotations.relations import Anchor, LeafName, PairName
from gdask.annotations.verdict_file import VerdictFile
from gdask.annotations.verdicts import Judgement, Verdict
from gdask.errors import InputError
from gdask.matching.ranking import NONE
from gdask.results.partitions import part_id
from gdask.web.run_index import RunIndex
from gdask.web.selection import NotFoundError


@dataclass(frozen=True)
class JudgedPairs:
    """The pairs of leaf numbers that have a verdict at one moment."""

    run_index: RunIndex
    pairs: np.ndarray
    joined: np.ndarray  # whether all verdicts on the pair are "same manuscript"
    _settled: dict[str, np.ndarray] = field(default_factory=dict)

    @cached_property
    def components(self) -> np.ndarray:
        """Each leaf's manuscript, as a number, according to the verdicts and known joins together."""
        return self.run_index.components(
            np.concatenate([self.run_index.known_pairs, self.pairs[self.joined]])
        )

    def settled_discoveries(self, across: str) -> np.ndarray:
        """Which of the run's discoveries have a verdict, or are joined by way of others."""
        if across not in self._settled:
            first, second = self.run_index.discovered(across)[0].T
            # A join of 64 leaves has 2,016 pairs, and 63 verdicts settle it.
            self._settled[across] = self.contains(first, second) | (
                self.components[first] == self.components[second]
            )
        return self._settled[across]

    def contains(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Which of these pairs have a verdict."""
        # Few leaves have a verdict, so a million pairs are sifted before any is looked up.
        touched = np.zeros(len(self.run_index.details) + 1, bool)
        touched[self.pairs] = True
        held = touched[first] & touched[second]
        held[held] = np.isin(_codes(first[held], second[held]), _codes(*self.pairs.T))
        return held


class VerdictIndex:
    """The verdicts in force, under this run's names. Safe for several threads.

    Other processes may write to the file, so each look-up first reads what has changed in it.
    """

    def __init__(self, run_index: RunIndex, file: VerdictFile) -> None:
        self.file, self._run_index, self._lock = file, run_index, threading.Lock()
        self.finder = LeafFinder(run_index.sides, run_index.reader.manifest.former_names())
        self._current = CurrentVerdicts(file, self.finder)
        self._changed: list[PairName] = []  # in the order in which they were read
        self._partners: dict[LeafName, set[LeafName]] = defaultdict(set)
        self._pairs: dict[str, PairName] = {}  # by `pair_id`
        self._pairs_read = 0
        self._judged = JudgedPairs(run_index, np.zeros((0, 2), np.int64), np.zeros(0, bool))
        self._refresh()

    def add(self, judgement: Judgement, arrangement: str = "") -> Verdict:
        """Record a verdict on two written leaves of different shelfmarks."""
        return self.file.add(judgement, self.anchors(judgement), arrangement)

    def anchors(self, judgement: Judgement) -> tuple[Anchor, Anchor]:
        """The anchors of a judgement's leaves, if they can be judged."""
        with self._lock:
            a, b = map(self._anchor, judgement.pair)
        if judgement.shelfmark_a == judgement.shelfmark_b:
            raise InputError("A verdict is on two different shelfmarks.")
        return a, b

    def withdraw(self, number: int, by: str = "", earlier: bool = False) -> Verdict:
        """Withdraw the verdict with this id and return it. With `earlier`, those that it replaced go too."""
        with self._lock:
            self._refresh()
        if not (stored := self.file.withdraw(number, by)):
            raise NotFoundError(f"There is no verdict {number}.")
        with self._lock:
            for each in self._current.replaced_by(stored.verdict) if earlier else ():
                self.file.withdraw(each.id)
            return self._current.renamed(stored)

    def all(self) -> list[Verdict]:
        """Every verdict in force, the unmatched too, oldest first."""
        with self._lock:
            self._refresh()
            return self._current.all()

    def on(self, pairs: Iterable[PairName]) -> list[list[Verdict]]:
        """The verdicts in force on each pair."""
        with self._lock:
            self._refresh()
            return [self._current.on(*pair) for pair in pairs]

    def about(self, name: LeafName) -> list[Verdict]:
        """The verdicts in force on one leaf and any other, as they were last read."""
        with self._lock:
            return [
                each
                for other in sorted(self._partners.get(name, ()))
                for each in self._current.on(name, other)
            ]

    def history(self) -> list[Verdict]:
        """Every verdict that was ever given, as they were last read."""
        with self._lock:
            return self._current.history()

    def changes(self, since: int) -> tuple[int, dict[PairName, list[Verdict]]]:
        """How many changes there have been, and the verdicts now on each pair of those after `since`."""
        with self._lock:
            self._refresh()
            return len(self._changed), {pair: self._current.on(*pair) for pair in self._changed[since:]}

    def pair_id(self, verdict: Verdict) -> str:
        """The id of a join of only this verdict's leaves, as they were named when it was given."""
        with self._lock:
            return self._pair_id(verdict.id)

    def pair_with_id(self, id: str) -> PairName | None:
        """The leaves of any verdict, even a withdrawn one, that has this `pair_id`."""
        with self._lock:
            given = self._current.given
            for number in islice(given, self._pairs_read, None):
                self._pairs[self._pair_id(number)] = given[number][0].pair
            self._pairs_read = len(given)
            return self._pairs.get(id)

    def judged_pairs(self) -> JudgedPairs:
        """The pairs that have a verdict now."""
        with self._lock:
            self._refresh()
            return self._judged

    def _pair_id(self, number: int) -> str:
        return part_id("J", np.array(self._current.given[number][1], object))

    def _anchor(self, name: LeafName) -> Anchor:
        if anchor := self.finder.anchor(name):
            return anchor
        raise NotFoundError(f'This run has no leaf "{name[1]}" of "{name[0]}" to judge.')

    def _refresh(self) -> None:
        if not (changed := self._current.refresh()):
            return
        self._changed += changed
        for a, b in changed:
            self._partners[a].add(b)
            self._partners[b].add(a)
        old, number = self._judged, self._run_index.number
        pairs = np.array([(number(a), number(b)) for a, b in changed])
        kinds = [{verdict.verdict for verdict in self._current.on(*pair)} for pair in changed]
        kept = ~np.isin(_codes(*old.pairs.T), _codes(*pairs.T))
        added = np.array([bool(each) for each in kinds]) & (pairs != NONE).all(axis=1)
        joined = np.array([each == {"same manuscript"} for each in kinds])
        self._judged = JudgedPairs(
            self._run_index,
            np.concatenate([old.pairs[kept], pairs[added]]),
            np.concatenate([old.joined[kept], joined[added]]),
        )


def _codes(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.minimum(first, second).astype(np.int64) << 32 | np.maximum(first, second)
