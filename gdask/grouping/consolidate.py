"""Consolidates pairwise log-odds into consistent groups.

After Levy et al., "Consolidating the results of automatic search in large scale digital collections".
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from gdask.grouping.cliques import grow_clique, maximal_cliques
from gdask.grouping.labels import members_by_part
from gdask.grouping.propagation import solve
from gdask.grouping.weights import KNOWN_LINK, validate_weights

__all__ = ["KNOWN_LINK", "Consolidation", "consolidate", "consolidate_weights"]


@dataclass(frozen=True, eq=False)
class Consolidation:
    """The beliefs, cliques and best partition found for a graph of n vertices."""

    beliefs: np.ndarray  # n × n, symmetric; above 0 favours the link; not a probability
    cliques: list[tuple[int, ...]]  # maximal among the believed links, of two or more, largest first
    labels: np.ndarray  # each vertex's part, numbered from 0 in order of first appearance
    value: float  # the sum of log-odds over the pairs that share a part
    bound: float  # no partition has a greater value


def consolidate(log_odds: ArrayLike) -> Consolidation:
    """Choose links to maximise the sum of their log-odds, so that no triangle has exactly two.

    `log_odds` is a symmetric n × n matrix whose diagonal is ignored. An infinite entry fixes its link.
    Raises ValueError for a matrix that is not square, not symmetric or holds NaN.
    """
    return consolidate_weights(validate_weights(log_odds))


def consolidate_weights(weights: np.ndarray) -> Consolidation:
    """Consolidate a matrix that `validate_weights` has checked."""
    beliefs = weights.copy()
    labels, value, bound, margins = solve(weights, beliefs)
    cliques = _believed_cliques(beliefs, labels, margins)
    # The two sums are rounded differently, which can leave a tight bound a hair below the value.
    return Consolidation(beliefs, cliques, labels, value, max(bound, value))


def _believed_cliques(beliefs: np.ndarray, labels: np.ndarray, margins: np.ndarray) -> list[tuple[int, ...]]:
    """Return the maximal cliques of the believed links.

    A part with no believed link out of it is one as it stands, so only the others are searched.
    """
    members, starts = members_by_part(labels, int(labels.max(initial=-1)) + 1)
    disputed = np.zeros(len(starts) - 1, bool)
    disputed[labels[np.isfinite(margins)]] = True
    settled = (np.diff(starts) > 1) & ~disputed
    listed = members.tolist()
    spans = zip(starts[:-1][settled].tolist(), starts[1:][settled].tolist(), strict=True)
    cliques = [tuple(listed[start:end]) for start, end in spans]

    if disputed.any():
        vertices = np.flatnonzero(disputed[labels])
        parts = labels[vertices]
        believed = beliefs[np.ix_(vertices, vertices)] > margins[vertices]
        linked = (parts[:, None] == parts) | believed
        np.fill_diagonal(linked, False)
        # Each part is grown into a clique of its own, so that none is lost when the search is cut short.
        grown = {grow_clique(linked, np.flatnonzero(parts == part)) for part in np.flatnonzero(disputed)}
        cliques += [tuple(vertices[list(clique)].tolist()) for clique in grown.union(maximal_cliques(linked))]
    return sorted(cliques, key=lambda clique: (-len(clique), clique))
