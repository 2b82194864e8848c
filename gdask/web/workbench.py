"""What a request works with, and the lists of pairs that all views are made of."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gdask.annotations.verdict_file import VerdictFile
from gdask.errors import InputError
from gdask.matching.constraints import DUPLICATE, JOIN, NO_JOIN
from gdask.matching.ranking import NONE
from gdask.results.answers import Candidates, find
from gdask.results.rows import scored
from gdask.web.models import Pair
from gdask.web.run_index import RunIndex
from gdask.web.selection import NotFoundError, Selection
from gdask.web.uploads import Upload, Uploads
from gdask.web.verdict_index import VerdictIndex
from gdask.web.wording import confidence


class Workbench:
    """Replaced whole when the store has a new run, so that a request never sees two."""

    def __init__(self, holdings: RunIndex, verdict_file: VerdictFile) -> None:
        self.holdings = holdings
        self.uploads, self.verdicts = Uploads(holdings.reader), VerdictIndex(holdings, verdict_file)


@dataclass(frozen=True)
class ScoredPairs:
    """By leaf number; NONE is an uploaded photograph. A score is NaN where it is not stored, a rank 0."""

    first: np.ndarray
    second: np.ndarray
    scores: np.ndarray
    log_odds: np.ndarray
    ranks: np.ndarray

    @classmethod
    def ranked(
        cls, first: np.ndarray, second: np.ndarray, scores: np.ndarray, log_odds: np.ndarray
    ) -> "ScoredPairs":
        return cls(first, second, scores, log_odds, np.arange(1, len(first) + 1))

    def __len__(self) -> int:
        return len(self.first)

    def __getitem__(self, which: slice | np.ndarray | list[int]) -> "ScoredPairs":
        return ScoredPairs(*(values[which] for values in vars(self).values()))


class Enquiry:
    """A selection, put to one run."""

    def __init__(self, bench: Workbench, selection: Selection) -> None:
        if sum(map(bool, (selection.shelfmark, selection.join, selection.photograph))) > 1:
            raise InputError("Ask about shelfmarks, a join or a photograph, not several at once.")
        self.bench, self.selection, self.holdings = bench, selection, bench.holdings
        self.reader = bench.holdings.reader
        self.upload: Upload | None = bench.uploads[selection.photograph] if selection.photograph else None
        self.shelfmarks = list(dict.fromkeys(map(self.holdings.catalogued, selection.shelfmark)))

    @cached_property
    def asked(self) -> list[int]:
        if self.selection.join:
            return self.holdings.join(self.selection.join).tolist()
        leaves = self.reader.leaves
        return [n for each in self.shelfmarks for n in leaves.of(each, self.selection.leaf)] if leaves else []

    @cached_property
    def found(self) -> Candidates:
        return self.upload.found if self.upload else find(self.reader, self.asked)

    @cached_property
    def matches(self) -> ScoredPairs:
        return ScoredPairs.ranked(
            self.found.queries, self.found.leaves, self.found.scores, self.found.log_odds
        )

    def number(self, shelfmark: str, leaf: str) -> int:
        if self.upload and not shelfmark:
            return NONE
        number = self.holdings.number((self.holdings.catalogued(shelfmark), leaf))
        if number == NONE:
            raise NotFoundError(f"{shelfmark} has no leaf {f'{leaf} ' * bool(leaf)}with writing to compare.")
        return number

    def passing(self, pairs: ScoredPairs) -> np.ndarray:
        """Which pairs the filter lets through. It looks at a query's candidate, or at both of a discovery."""
        selection, details = self.selection, self.holdings.details
        if not (selection.library or selection.contains):
            passes = np.ones(len(pairs), bool)
        elif selection.has_query:
            passes = selection.passing(details.take(pairs.second))
        else:
            leaves = selection.passing(details)
            passes = leaves[pairs.first] | leaves[pairs.second]
        return passes & ~self._judged(pairs) if selection.hides_judged else passes

    def described(self, pairs: ScoredPairs) -> list[Pair]:
        first, second = pairs.first.tolist(), pairs.second.tolist()
        leaves = self.holdings.leaves(first + second) | ({NONE: self.upload.leaf} if self.upload else {})
        name = self.holdings.name
        verdicts = self.bench.verdicts.on(zip(map(name, first), map(name, second), strict=True))
        flags = self.reader.constraints.of(pairs.first, pairs.second).tolist()
        stated = np.isfinite(pairs.scores).tolist()
        numbers = {name: values.tolist() for name, values in scored(pairs.scores, pairs.log_odds).items()}
        described = []
        for n, (a, b) in enumerate(zip(first, second, strict=True)):
            probability = numbers["probability"][n] if stated[n] else None
            pair = Pair(
                a=leaves[a],
                b=leaves[b],
                rank=int(pairs.ranks[n]) or None,
                score=numbers["score"][n] if stated[n] else None,
                probability=probability,
                confidence=confidence(probability),
                known="join" if flags[n] & JOIN else "no join" if flags[n] & NO_JOIN else "",
                duplicate=b in self.upload.duplicates if self.upload else flags[n] & DUPLICATE > 0,
                verdicts=verdicts[n],
            )
            described.append(pair)
        return described

    def stored_score(self, a: int, b: int) -> tuple[float, float]:
        """A pair's score and log-odds from either leaf's list, or NaN if neither has it."""
        for query, other in ((a, b), (b, a))[: 1 + (a != NONE)]:
            lists = self.found if query == NONE else self.reader.ranking(range(query, query + 1))
            if (listed := lists.leaves == other).any():
                return lists.scores[listed][0], lists.log_odds[listed][0]
        return np.nan, np.nan

    def _judged(self, pairs: ScoredPairs) -> np.ndarray:
        judged = self.bench.verdicts.judged_pairs()
        held = judged.holds(pairs.first, pairs.second)
        if self.selection.has_query:
            return held
        # A join of 64 leaves has 2,016 pairs, and 63 verdicts settle it.
        return held | (judged.parts[pairs.first] == judged.parts[pairs.second])
