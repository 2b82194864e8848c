"""Finds relations that contradict one another. A run refuses them, so the export leaves them open."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence

from scipy.cluster.hierarchy import DisjointSet

from gdask.annotations.relations import PARTING, LeafName, PairName, Relation
from gdask.annotations.verdicts import Verdict


def disputed(pairs: Sequence[Relation]) -> list[bool]:
    """Marks each parted pair that a chain of "same manuscript" links, and the shortest such chain."""
    links: dict[LeafName, list[LeafName]] = defaultdict(list)
    joins = DisjointSet(leaf for pair in pairs for leaf in pair.leaves)
    for a, b in (pair.leaves for pair in pairs if pair.kind == "same manuscript"):
        links[a].append(b)
        links[b].append(a)
        joins.merge(a, b)
    found: set[frozenset[LeafName]] = set()
    for a, b in {pair.leaves for pair in pairs if pair.kind in PARTING}:
        if joins.connected(a, b):
            found.update(map(frozenset, [(a, b), *_shortest_chain(links, a, b)]))
    return [pair.kind in ("same manuscript", *PARTING) and frozenset(pair.leaves) in found for pair in pairs]


def with_disputes(verdicts: Sequence[Verdict]) -> list[Verdict]:
    """The verdicts, with `disputed` set on those that contradict one another."""
    marks = disputed([verdict.relation() for verdict in verdicts])
    return [
        verdict.model_copy(update={"disputed": True}) if mark else verdict
        for verdict, mark in zip(verdicts, marks, strict=True)
    ]


def _shortest_chain(
    links: dict[LeafName, list[LeafName]], start: LeafName, end: LeafName
) -> Iterator[PairName]:
    came_from, waiting = {start: start}, deque([start])
    while end not in came_from:
        leaf = waiting.popleft()
        for other in links[leaf]:
            if other not in came_from:
                came_from[other] = leaf
                waiting.append(other)
    while end != start:
        yield came_from[end], end
        end = came_from[end]
