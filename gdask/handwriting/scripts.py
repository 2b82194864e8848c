"""Clusters hands into scripts, such as Hebrew square or Latin cursive, without labels.

The odd part of an upright encoding holds what is particular to a script, such as letters that hang from a
line or stand on it. Much of what the pen and the camera add is in the even part, which is left out.
"""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from gdask.handwriting.vlad import unit

MAX_SCRIPTS = 16
# On average. The mean of fewer writings is too noisy to be recognised as part of a larger script.
MIN_WRITINGS = 6
# Clusters whose means have a greater cosine are one script. Chosen on real photographs of three alphabets.
SAME_SCRIPT = 0.4


def fit_scripts(odd: np.ndarray) -> np.ndarray:
    """Return the unit centres of the scripts of upright writings, the commonest first.

    Ward's method cuts the writings into too many clusters, and the most alike are then merged.
    """
    rows = unit(odd.astype(np.float32))
    count = min(MAX_SCRIPTS, len(rows) // MIN_WRITINGS)
    labels = np.zeros(len(rows), int)
    if count > 1:
        distances = np.sqrt(np.maximum(2 - 2 * squareform(rows @ rows.T, checks=False), 0))
        labels = fcluster(linkage(distances, "ward"), count, "maxclust")
    sums = np.stack([rows[labels == label].sum(axis=0) for label in np.unique(labels)])
    while len(sums) > 1:
        cosines = np.triu(unit(sums) @ unit(sums).T, 1)
        if cosines.max() < SAME_SCRIPT:
            break
        kept, merged = divmod(int(cosines.argmax()), len(sums))
        sums[kept] += sums[merged]
        sums = np.delete(sums, merged, axis=0)
    sizes = np.bincount((rows @ unit(sums).T).argmax(axis=1), minlength=len(sums))
    return unit(sums)[np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]]


def script_of(odd: np.ndarray, centres: np.ndarray) -> int:
    """Return the number, from 1, of an upright writing's script; 0 if it has no strokes to tell by."""
    return int((centres @ odd).argmax()) + 1 if odd.any() else 0
