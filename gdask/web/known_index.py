"""Looks up a run's known joins as they were stated: with their sources, and partners that it lacks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from gdask.annotations.known_joins import folders_in
from gdask.annotations.leaf_identity import LeafFinder
from gdask.annotations.overruling import without_exported
from gdask.annotations.relations import LeafName, Relation, RelationList
from gdask.annotations.renaming import follow
from gdask.annotations.spellings import as_catalogued
from gdask.annotations.verdicts import Verdict
from gdask.catalogue.settings import CollectionSettings
from gdask.matching.constraints import JOIN, NO_JOIN, SAME_SCRIBE
from gdask.matching.ranking import NONE
from gdask.web.run_index import RunIndex

# The source of what binds the run, but is neither in its lists nor among the verdicts that are served.
UNEXPLAINED = "what these results were given as known"


class KnownIndex:
    """The run's known joins and non-joins, by leaf. Those that came from these verdicts are left out."""

    def __init__(self, run_index: RunIndex, finder: LeafFinder, history: Sequence[Verdict]) -> None:
        self._run_index, self._finder = run_index, finder
        self._judged = {frozenset(verdict.pair) for verdict in history}
        # Each leaf's manuscript, as a number, by all that bound the run.
        self.bound = run_index.components(run_index.known_pairs)
        listed = list(map(self._with_leaves, without_exported(self._stated(), history)))
        self.relations = [*listed, *self._further_joins(listed, history), *self._further_no_joins(listed)]
        joins = [each for each in self.relations if each.kind == "same manuscript"]
        # Nothing is merged through these.
        self.folders = {
            (name, "") for each in joins for name in folders_in(each) if not finder.leaves((name, ""))
        }
        self.joins_of: dict[LeafName, list[Relation]] = {}
        for each in joins:
            for name in each.leaves:
                self.joins_of.setdefault(name, []).append(each)

    def number(self, name: LeafName) -> int:
        """A leaf's number; NONE for a blank or missing one, and for a whole shelfmark."""
        return self._run_index.number(name) if name[1] else NONE

    def _stated(self) -> list[Relation]:
        run = self._run_index.reader.run
        if not (stated := RelationList.model_validate(run.relations)).relations:
            return []
        settings = CollectionSettings.model_validate(run.config["collection"])
        present = follow(stated, self._finder, settings)[1]
        return as_catalogued(present.relations, set(self._finder.images["shelfmark"].unique()), settings)

    def _with_leaves(self, relation: Relation) -> Relation:
        """With each whole shelfmark replaced by its only leaf, or by those that the run took it to mean."""
        every = {name: self._finder.leaves(name) for name in relation.leaves}

        def meant(name: LeafName) -> list[LeafName]:
            if len(every[name]) < 2 or relation.kind != "same manuscript":
                return every[name] if len(every[name]) == 1 else [name]
            others = [leaf for other in every if other[0] != name[0] for leaf in every[other]]
            partners = self._run_index.reader.constraints.partners
            bound = {
                leaf: [other for other in others if self.number(other) in partners(self.number(leaf))]
                for leaf in every[name]
            }
            unjudged = [a for a in bound if any(frozenset((a, b)) not in self._judged for b in bound[a])]
            return unjudged or [leaf for leaf in bound if bound[leaf]] or [name]

        return replace(relation, leaves=tuple(dict.fromkeys(leaf for name in every for leaf in meant(name))))

    def _further_joins(self, listed: list[Relation], history: Sequence[Verdict]) -> Iterator[Relation]:
        linked = [each.leaves for each in listed if each.kind == "same manuscript"]
        linked += [each.pair for each in history if each.verdict == "same manuscript"]
        sets = DisjointSet(name for names in linked for name in names)
        for pair in (pair for names in linked for pair in pairwise(names)):
            sets.merge(*pair)
        unexplained = defaultdict(list)
        for number in np.unique(self._run_index.known_pairs).tolist():
            sets.add(name := self._run_index.name(number))
            unexplained[self.bound[number]].append(name)
        for names in unexplained.values():
            if len({sets[name] for name in names}) > 1:
                yield Relation(tuple(names), citation=UNEXPLAINED)

    def _further_no_joins(self, listed: list[Relation]) -> Iterator[Relation]:
        parted = (each for each in listed if each.kind != "same manuscript")
        stated = {frozenset((a[0], b[0])) for each in parted for a, b in combinations(each.leaves, 2)}
        known = self._run_index.reader.constraints.stated
        for at in np.flatnonzero(np.less(*known.pairs.T) & (known.flags & (JOIN | NO_JOIN) == NO_JOIN)):
            a, b = map(self._run_index.name, known.pairs[at])
            if frozenset((a, b)) not in self._judged and frozenset((a[0], b[0])) not in stated:
                yield Relation(
                    (a, b), "same scribe" if known.flags[at] & SAME_SCRIBE else "no", citation=UNEXPLAINED
                )
