"""The reference dictionary, for a collection of too few hands to make its own. training/ made it.

A dictionary fitted on one hand leaves only noise as residuals, so its leaves would seem as far apart as
strangers. In the words of many other hands they lie close together, whatever their script.
"""

from functools import cache
from importlib.resources import files

import numpy as np

from gdask.arrays import Arrays


@cache
def reference_dictionary() -> Arrays:
    """The arrays that `fit_dictionary` gave for the credited photographs."""
    with files(__package__).joinpath("dictionary.npz").open("rb") as file:
        return dict(np.load(file))
