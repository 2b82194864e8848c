"""Scores all the cliques of a graph, and their members, in one call."""

import numpy as np

from gdask.kernels import kernel

# A link counts as at most this in a member's belief, or one known link would drown all the others.
MAX_BELIEF = 100.0


@kernel()
def score_cliques(
    weights: np.ndarray, beliefs: np.ndarray, members: np.ndarray, starts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each clique's sum of log-odds, and each member's mean belief over its links.

    Clique c is `members[starts[c]:starts[c + 1]]`.
    """
    values, means = np.zeros(len(starts) - 1), np.zeros(len(members))
    for clique in range(len(starts) - 1):
        start, end = starts[clique], starts[clique + 1]
        for a in range(start, end):
            for b in range(start, a):
                values[clique] += weights[members[a], members[b]]
                belief = max(-MAX_BELIEF, min(MAX_BELIEF, beliefs[members[a], members[b]])) / (
                    end - start - 1
                )
                means[a] += belief
                means[b] += belief
    return values, means
