"""Scores all the cliques of some graphs, and their members, in one call."""

import numpy as np

from gdask.kernels import kernel, zeros

# A link counts as at most this in a member's belief, or one known link would drown all the others.
MAX_BELIEF = 100.0


@kernel()
def score_cliques(
    weights: np.ndarray,
    beliefs: np.ndarray,
    link_starts: np.ndarray,
    positions: np.ndarray,
    starts: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return each clique's sum of log-odds, and each member's mean belief over its links.

    Clique c has the members `starts[c]:starts[c + 1]`. The link from member a to an earlier b is number
    `link_starts[a] + positions[b]`.
    """
    values, means = zeros(len(starts) - 1, np.float64), zeros(len(positions), np.float64)
    for clique in range(len(starts) - 1):
        start, end = starts[clique], starts[clique + 1]
        for a in range(start, end):
            for b in range(start, a):
                link = link_starts[a] + positions[b]
                values[clique] += weights[link]
                belief = max(-MAX_BELIEF, min(MAX_BELIEF, beliefs[link])) / (end - start - 1)
                means[a] += belief
                means[b] += belief
    return values, means
