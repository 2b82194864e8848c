"""Makes known joins and non-joins give way to the verdicts that contradict them.

The run, the export and the workbench all use this one rule, so that they agree.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, pairwise, product

from scipy.cluster.hierarchy import DisjointSet

from gdask.annotations.disputes import disputed
from gdask.annotations.known_joins import folders_in
from gdask.annotations.relations import PARTING, LeafName, Relation
from gdask.annotations.verdicts import Verdict, person

# The written leaves that a name stands for: none if the collection lacks it.
LeavesOf = Callable[[LeafName], Sequence[LeafName]]


def without_exported(known: Iterable[Relation], history: Iterable[Verdict]) -> list[Relation]:
    """The known relations, but for rows that were exported from these verdicts, which may have changed."""
    given = {(person(verdict.name), frozenset(verdict.pair)) for verdict in history}
    return [each for each in known if (person(each.who), frozenset(each.leaves)) not in given]


def overruled(known: Sequence[Relation], judged: Sequence[Relation], leaves_of: LeavesOf) -> list[Relation]:
    """Each known relation, without the leaves on which the verdicts contradict it.

    A known join loses the members that are judged apart from most of the others, or both ends of a single
    "no". A disputed "no" counts too, since a disputed pair must stay open.
    """
    if not known or not judged:
        return list(known)
    units = _Units(judged, leaves_of)
    joins = {n: each.leaves for n, each in enumerate(known) if each.kind == "same manuscript"}
    for n, leaves in joins.items():
        losers = units.losers(leaves)
        joins[n] = tuple(leaf for leaf in leaves if units.of(leaf) not in losers)

    # Several relations together may still link a parted pair.
    folders = {name for n in joins for name in folders_in(known[n]) if not leaves_of((name, ""))}
    merged = units.merged(joins.values(), folders)
    members = defaultdict(set)
    for leaf in (leaf for leaves in joins.values() for leaf in leaves):
        members[merged[units.of(leaf)]].add(leaf)
    losers = {unit for leaves in members.values() for unit in units.losers(leaves)}
    joins = {n: tuple(leaf for leaf in leaves if units.of(leaf) not in losers) for n, leaves in joins.items()}

    merged = units.merged(joins.values(), folders)

    def homes(name: LeafName) -> set[Hashable]:
        found = map(units.of, (name, *leaves_of(name)))
        return {_root(merged, unit) for unit in found}

    def apart(leaves: tuple[LeafName, ...]) -> tuple[LeafName, ...]:
        joined = {leaf for a, b in combinations(leaves, 2) if homes(a) & homes(b) for leaf in (a, b)}
        return tuple(leaf for leaf in leaves if leaf not in joined)

    return [
        replace(each, leaves=joins[n] if n in joins else apart(each.leaves)) for n, each in enumerate(known)
    ]


def _root(sets: DisjointSet, item: Hashable) -> Hashable:
    sets.add(item)
    return sets[item]


class _Units:
    """The sets of leaves that undisputed verdicts join, and which of them are judged apart."""

    def __init__(self, judged: Sequence[Relation], leaves_of: LeavesOf) -> None:
        self._leaves_of, self._sets = leaves_of, DisjointSet(leaf for each in judged for leaf in each.leaves)
        for each, is_disputed in zip(judged, disputed(judged), strict=True):
            if each.kind == "same manuscript" and not is_disputed:
                self._sets.merge(*each.leaves)
        parted = {
            pair for each in judged if each.kind in PARTING for pair in (each.leaves, each.leaves[::-1])
        }
        self._rivals: dict[Hashable, set[Hashable]] = defaultdict(set)
        for pair in parted:
            # A whole shelfmark is parted from a leaf only when each of its leaves is.
            for a, b in product(*((leaf, (leaf[0], "")) for leaf in pair)):
                if parted.issuperset(product(leaves_of(a), leaves_of(b))):
                    self._rivals[self.of(a)].add(self.of(b))

    def of(self, name: LeafName) -> Hashable:
        """The unit of a leaf. A shelfmark of one leaf stands for that leaf."""
        leaves = self._leaves_of(name)
        name = leaves[0] if len(leaves) == 1 else name
        return _root(self._sets, name)

    def losers(self, members: Iterable[LeafName]) -> set[Hashable]:
        """The units to leave out of one join, so that no two of the rest are judged apart."""
        sizes, losers = Counter(map(self.of, members)), set()
        while most := max((against := self._against(sizes)).values(), default=0):
            for unit in (unit for unit, count in against.items() if count == most):
                losers.add(unit)
                del sizes[unit]
        return losers

    def merged(self, joins: Iterable[tuple[LeafName, ...]], folders: set[str]) -> DisjointSet:
        """The units, merged by these joins, but not through a folder that is named beside its item."""
        sets = DisjointSet()
        for leaves in joins:
            for leaf in leaves:
                sets.add(self.of(leaf))
            for a, b in pairwise(leaf for leaf in leaves if leaf[0] not in folders):
                sets.merge(self.of(a), self.of(b))
        return sets

    def _against(self, sizes: Mapping[Hashable, int]) -> dict[Hashable, int]:
        return {unit: sum(sizes.get(rival, 0) for rival in self._rivals.get(unit, ())) for unit in sizes}
