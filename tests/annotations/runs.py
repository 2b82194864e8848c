"""Stand-ins for a run's images table, and verdicts on its leaves."""

import pandas as pd

from gdask.annotations.current_verdicts import CurrentVerdicts
from gdask.annotations.leaf_identity import LeafFinder
from gdask.annotations.verdicts import Judgement


def finder_of(*images):
    """Each image is a shelfmark, a leaf, a file's name and, unless that name stands for them, its pixels."""
    rows = [(shelfmark, leaf, file[0], f"/{file[0]}", file[-1], "ok") for shelfmark, leaf, *file in images]
    return LeafFinder(pd.DataFrame(rows, columns=["shelfmark", "leaf", "image", "url", "digest", "status"]))


def judgement(a, b, verdict, name="A"):
    return Judgement(shelfmark_a=a, leaf_a="1", shelfmark_b=b, leaf_b="1", verdict=verdict, name=name)


def in_force(file, finder):
    current = CurrentVerdicts(file, finder)
    current.refresh()
    return current.all()
