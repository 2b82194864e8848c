"""Finds verdicts that contradict one another. They bind nothing, in a run or in an export."""

from collections import defaultdict, deque
from collections.abc import Sequence

from scipy.cluster.hierarchy import DisjointSet

from gdask.annotations.relations import PARTING, LeafName, Relation
from gdask.annotations.verdicts import Verdict

Link = frozenset[LeafName]


def disputed(pairs: Sequence[Relation]) -> list[bool]:
    """Marks each pair that is judged both ways, and each parted pair with the chains that join it.

    Chains are taken shortest first until none is left, so what stays unmarked never joins a disputed pair.
    """
    joined = {frozenset(pair.leaves) for pair in pairs if pair.kind == "same manuscript"}
    parted = {frozenset(pair.leaves) for pair in pairs if pair.kind in PARTING}
    found = joined & parted
    links: dict[LeafName, list[LeafName]] = defaultdict(list)
    joins = DisjointSet(leaf for pair in pairs for leaf in pair.leaves)
    for a, b in sorted(map(sorted, joined - found if parted else ())):
        links[a].append(b)
        links[b].append(a)
        joins.merge(a, b)
    for a, b in map(sorted, parted):
        cut: set[Link] = set()
        while joins.connected(a, b) and (chain := _shortest_chain(links, cut, a, b)):
            cut.update(chain)
            found.update([frozenset((a, b)), *chain])
    return [pair.kind in ("same manuscript", *PARTING) and frozenset(pair.leaves) in found for pair in pairs]


def with_disputes(verdicts: Sequence[Verdict]) -> list[Verdict]:
    """The verdicts, with `disputed` set on those that contradict one another."""
    marks = disputed([verdict.relation() for verdict in verdicts])
    return [
        verdict.model_copy(update={"disputed": True}) if mark else verdict
        for verdict, mark in zip(verdicts, marks, strict=True)
    ]


def _shortest_chain(
    links: dict[LeafName, list[LeafName]], cut: set[Link], start: LeafName, end: LeafName
) -> list[Link]:
    """The fewest links from one leaf to another without those that are cut; empty if there is no way."""
    came_from, waiting = {start: start}, deque([start])
    while waiting and end not in came_from:
        leaf = waiting.popleft()
        for other in links[leaf]:
            if other not in came_from and frozenset((leaf, other)) not in cut:
                came_from[other] = leaf
                waiting.append(other)
    chain = []
    while end in came_from and end != start:
        chain.append(frozenset((came_from[end], end)))
        end = came_from[end]
    return chain
