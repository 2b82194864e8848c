"""Maximal cliques by Bron and Kerbosch's algorithm, with pivoting. Sets of vertices are integers' bits."""

from collections.abc import Iterator

import numpy as np

# Cliques can be exponentially many, so the search ends after this many steps; a step adds one vertex.
MAX_STEPS = 5_000


def maximal_cliques(linked: np.ndarray, max_steps: int = MAX_STEPS) -> list[tuple[int, ...]]:
    """Return a graph's maximal cliques, or those found within `max_steps`.

    `linked` is a symmetric boolean matrix with a false diagonal.
    """
    neighbours = _neighbour_sets(linked)
    cliques = []
    stack = [(0, (1 << len(linked)) - 1, 0)] if len(linked) else []
    for _ in range(max_steps):
        if not stack:
            break
        clique, candidates, excluded = stack.pop()
        if not candidates and not excluded:
            cliques.append(tuple(_vertices(clique)))
        for vertex in _vertices(candidates & ~_pivot_neighbours(neighbours, candidates, excluded)):
            stack.append(
                (clique | 1 << vertex, candidates & neighbours[vertex], excluded & neighbours[vertex])
            )
            candidates ^= 1 << vertex
            excluded |= 1 << vertex
    return cliques


def grow_clique(linked: np.ndarray, members: np.ndarray) -> tuple[int, ...]:
    """Extend the clique `members` greedily to a maximal one."""
    clique = members.tolist()
    candidates = linked[members].all(axis=0)
    while candidates.any():
        clique.append(int(candidates.argmax()))
        candidates &= linked[clique[-1]]
    return tuple(sorted(clique))


def _neighbour_sets(linked: np.ndarray) -> list[int]:
    return [int.from_bytes(row.tobytes(), "little") for row in np.packbits(linked, axis=1, bitorder="little")]


def _pivot_neighbours(neighbours: list[int], candidates: int, excluded: int) -> int:
    """Return the largest set of candidates linked to one vertex; no search need start from them."""
    best, most = 0, 0
    enough = candidates.bit_count() - 1
    for vertex in _vertices(candidates | excluded):
        covered = candidates & neighbours[vertex]
        if covered.bit_count() > most:
            best, most = covered, covered.bit_count()
        if most >= enough:  # keeps a large clique linear, not quadratic
            break
    return best


def _vertices(bits: int) -> Iterator[int]:
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest
