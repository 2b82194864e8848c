"""Connected components of a list of pairs."""

import numpy as np

from gdask.grouping.labels import label_trees, singletons, union
from gdask.kernels import kernel


@kernel()
def components(leaves: int, first: np.ndarray, second: np.ndarray, linked: np.ndarray) -> np.ndarray:
    """Label the leaves by the connected components of the pairs that are `linked`."""
    labels = singletons(leaves)
    for pair in range(len(first)):
        if linked[pair]:
            union(labels, first[pair], second[pair])
    label_trees(labels)
    return labels
