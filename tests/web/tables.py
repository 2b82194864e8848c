"""Light tables as the API gives and takes them."""

import numpy as np

from gdask.imaging.rasters import shift
from gdask.light_table.geometry import along, as_map, moved


def laid(table):
    """The parameters of a table, with its pieces where they lie."""
    pieces = table["pieces"]
    poses = [" ".join(map(str, np.ravel(piece["pose"])[:6])) for piece in pieces]
    return {name: [piece[name] for piece in pieces] for name in ("shelfmark", "leaf")} | {"pose": poses}


def edge(piece):
    """Points along a piece's edge, on the table."""
    return moved(along(list(map(np.array, piece["front"]["outlines"])), 300), as_map(piece["pose"]))


def pushed_together(site, *shelfmarks):
    """The parameters of a table on which each piece is slid from the right to lean on the one before."""
    table = site.data("table", shelfmark=shelfmarks)
    for before, piece in zip(table["pieces"], table["pieces"][1:], strict=False):
        start, (ours, theirs) = as_map(piece["pose"]), (edge(piece), edge(before))
        level = (theirs.max(axis=0)[0] - ours.min(axis=0)[0], theirs.mean(axis=0)[1] - ours.mean(axis=0)[1])
        for step in np.arange(0, 0.5, 0.02) * np.ptp(ours[:, 0]):
            piece["pose"] = (shift(level[0] - step, level[1]) @ start)[:2].ravel()
            if site.data("table", **laid({"pieces": [before, piece]}))["sheets"]:
                break
    return laid(table)
