"""Verdicts that cannot all be true. A run refuses a contradiction, so the export leaves them open."""

from collections import defaultdict, deque
from collections.abc import Iterable

from scipy.cluster.hierarchy import DisjointSet

from gdask.annotations.relations import LeafName, PairName, Verdict


def with_disputes(verdicts: list[Verdict]) -> list[Verdict]:
    """Marks each "no" whose two leaves a chain of "same manuscript" links, and the shortest such chain."""
    links: dict[LeafName, list[LeafName]] = defaultdict(list)
    joins = DisjointSet(leaf for verdict in verdicts for leaf in verdict.pair)
    for a, b in (verdict.pair for verdict in verdicts if verdict.verdict == "same manuscript"):
        links[a].append(b)
        links[b].append(a)
        joins.merge(a, b)
    disputed: set[PairName] = set()
    for a, b in {verdict.pair for verdict in verdicts if verdict.verdict == "no"}:
        if joins.connected(a, b):
            disputed |= {pair for one, other in [(a, b), *_chain(links, a, b)] for pair in _both(one, other)}
    return [
        verdict.model_copy(update={"disputed": True})
        if verdict.pair in disputed and verdict.verdict in ("same manuscript", "no")
        else verdict
        for verdict in verdicts
    ]


def _both(a: LeafName, b: LeafName) -> tuple[PairName, PairName]:
    return (a, b), (b, a)


def _chain(links: dict[LeafName, list[LeafName]], start: LeafName, end: LeafName) -> Iterable[PairName]:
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
