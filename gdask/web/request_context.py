"""Resolves a request's selection against one run: its query, matches, filter and pairs."""

from functools import cached_property

import numpy as np

from gdask.errors import InputError
from gdask.matching.constraints import DUPLICATE, JOIN, NO_JOIN
from gdask.matching.ranking import NONE
from gdask.results.answers import Candidates, find
from gdask.results.scored import UNSCORED, scored_columns
from gdask.web.join_index import Found
from gdask.web.live_join import LiveJoin
from gdask.web.models import Pair
from gdask.web.scored_pairs import ScoredPairs
from gdask.web.selection import NotFoundError, Selection
from gdask.web.uploads import Upload
from gdask.web.wording import confidence
from gdask.web.workbench import Workbench


class RequestContext:
    """One request's selection and workbench, with the look-ups that the views share."""

    def __init__(self, workbench: Workbench, selection: Selection) -> None:
        if sum(map(bool, (selection.shelfmark, selection.join, selection.photograph))) > 1:
            raise InputError("Ask about shelfmarks, a join or a photograph, not several at once.")
        self.workbench, self.selection, self.run_index = workbench, selection, workbench.run_index
        self.reader = workbench.run_index.reader
        workbench.joins.refresh()
        self.upload: Upload | None = workbench.uploads[selection.photograph] if selection.photograph else None
        self.shelfmarks = list(dict.fromkeys(map(self.run_index.find_shelfmark, selection.shelfmark)))
        self.conditions = selection.conditions(self.run_index.filter)

    @cached_property
    def found(self) -> Found:
        """What the selected join's address leads to."""
        return self.workbench.joins.find(self.selection.join)

    @property
    def join(self) -> LiveJoin:
        """The selected join, as it stands."""
        return self.found.require()

    @cached_property
    def query_leaves(self) -> list[int]:
        """The numbers of the selected join's or shelfmarks' written leaves."""
        if self.selection.join:
            return self.join.leaves.tolist()
        leaves = self.reader.leaves
        return [n for each in self.shelfmarks for n in leaves.of(each, self.selection.leaf)] if leaves else []

    @cached_property
    def candidates(self) -> Candidates:
        """The query's matches and groups."""
        return self.upload.candidates if self.upload else find(self.reader, self.query_leaves)

    @cached_property
    def matches(self) -> ScoredPairs:
        """The query's matches, best first."""
        return ScoredPairs.ranked(self.candidates.queries, self.candidates.leaves, self.candidates.scored)

    def number(self, shelfmark: str, leaf: str) -> int:
        """The number of a written leaf, or NONE for the uploaded photograph."""
        if self.upload and not shelfmark:
            return NONE
        number = self.run_index.number((self.run_index.find_shelfmark(shelfmark), leaf))
        if number == NONE:
            raise NotFoundError(f"{shelfmark} has no leaf {f'{leaf} ' * bool(leaf)}with writing to compare.")
        return number

    def filter_mask(self, pairs: ScoredPairs) -> np.ndarray:
        """Which pairs pass the filter. It tests a query's candidates, or either leaf of all discoveries."""
        selection, leaf_filter = self.selection, self.run_index.filter
        if not self.conditions:
            passes = np.ones(len(pairs), bool)
        elif selection.has_query:
            passes = leaf_filter.passes(self.conditions, pairs.second)
        else:
            passes = leaf_filter.pairs_passing(self.conditions, pairs.first, pairs.second)
        return passes & ~self._is_judged(pairs) if selection.hides_judged else passes

    def pair_models(self, pairs: ScoredPairs) -> list[Pair]:
        """The pairs as the API gives them, with their leaves and verdicts."""
        first, second = pairs.first.tolist(), pairs.second.tolist()
        leaves = self.run_index.leaves(first + second) | ({NONE: self.upload.leaf} if self.upload else {})
        name = self.run_index.name
        verdicts = self.workbench.verdicts.on(zip(map(name, first), map(name, second), strict=True))
        flags = self.reader.constraints.of(pairs.first, pairs.second).tolist()
        duplicates = self.are_duplicates(pairs).tolist()
        stated = np.isfinite(pairs.scored["score"]).tolist()
        numbers = {name: values.tolist() for name, values in scored_columns(pairs.scored).items()}
        described = []
        for n, (a, b) in enumerate(zip(first, second, strict=True)):
            probability = numbers["probability"][n] if stated[n] else None
            pair = Pair(
                a=leaves[a],
                b=leaves[b],
                rank=int(pairs.ranks[n]) or None,
                score=numbers["score"][n] if stated[n] else None,
                probability=probability,
                same_scribe=numbers["same_scribe"][n] if stated[n] else None,
                confidence=confidence(probability),
                known="join" if flags[n] & JOIN else "no join" if flags[n] & NO_JOIN else "",
                duplicate=duplicates[n],
                fit=self.run_index.likely_fits.get(frozenset((a, b))),
                verdicts=verdicts[n],
            )
            described.append(pair)
        return described

    def are_duplicates(self, pairs: ScoredPairs) -> np.ndarray:
        """Which pairs are one writing, photographed twice."""
        if self.upload:
            return np.isin(pairs.second, self.upload.duplicates)
        return self.reader.constraints.of(pairs.first, pairs.second) & DUPLICATE > 0

    def stored_score(self, a: int, b: int) -> np.ndarray:
        """A pair's SCORED from either leaf's list, or UNSCORED if neither has it."""
        for query, other in ((a, b), (b, a))[: 1 + (a != NONE)]:
            lists = self.candidates if query == NONE else self.reader.ranking(range(query, query + 1))
            if (listed := lists.leaves == other).any():
                return lists.scored[listed][0]
        return UNSCORED

    def _is_judged(self, pairs: ScoredPairs) -> np.ndarray:
        judged = self.workbench.verdicts.judged_pairs()
        if self.selection.has_query:
            return judged.contains(pairs.first, pairs.second)
        return judged.settled_discoveries(self.selection.across)
