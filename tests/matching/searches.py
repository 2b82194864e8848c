"""Galleries and stored lists, made without a run."""

import numpy as np

from gdask.matching.search import Queries, search
from gdask.matching.updated_search import EarlierSearch
from gdask.store.segments import write_segment


def leaves_segment(location, described, rows):
    """These rows of a segment as leaves. Every fourth row shares the shelfmark of the one before."""
    shelfmarks = rows - (rows % 4 == 3)
    arrays = {
        "shelfmark": shelfmarks.astype(str),
        "shelf": np.unique(shelfmarks, return_inverse=True)[1],
        "place": np.stack([0 * rows, rows], axis=1),
    }
    return write_segment(location, "leaves", [], arrays, 0, {"count": len(rows), "describe": [described]})


def fresh(gallery, top, search=search):
    return search(gallery, Queries.of(gallery, range(len(gallery.leaves))), top)


def stored(gallery, lists, top, block=32, duplicates=()):
    paths = []
    for start in range(0, len(lists.leaves), block):
        own = vars(lists[start : start + block])
        arrays = {name: values[:, :top] for name, values in own.items()}
        arrays |= {f"spare_{name}": values[:, top:] for name, values in own.items()}
        arrays["duplicates"] = np.reshape(duplicates, (-1, 2))
        paths.append(write_segment(gallery.location, "search", [], arrays, 0))
    return EarlierSearch(gallery.leaves_path, paths, block)
