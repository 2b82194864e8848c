"""Lends simulated leaves the edges of drawn photographs, so that the stage `edges` has work to do."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from distributed import Client

import gdask
from gdask.demo.collection import draw_collection
from gdask.pipeline.stages.describe import Described
from gdask.pipeline.stages.prepare import PreparedCollection
from gdask.store.location import Location
from gdask.store.manifest import Manifest

LONERS, SHEETS = 100, 20
# One in so many joins of two is a torn sheet, whose pieces fit.
PAIRS_A_SHEET = 5


def draw_lenders(store: str, client: Client) -> None:
    """Draw some loose leaves and some sheets that are torn in two, and run them into the store."""
    with tempfile.TemporaryDirectory() as folder:
        catalogue = draw_collection(Path(folder), [1] * LONERS, sheets=[2] * SHEETS)
        sheets = pd.read_csv(catalogue.with_name("sheets.csv"))
        pd.read_csv(catalogue).merge(sheets, how="left").to_csv(catalogue, index=False)
        gdask.run(catalogue, store, client=client)


def with_edges(location: Location, described: Described, hands: np.ndarray) -> PreparedCollection:
    """The images of these simulated leaves. Each has a digest of its own, so that it is described anew."""
    manifest, leaves = Manifest.require(location), described.leaves
    drawn = manifest.images.assign(sheet=manifest.catalogue_column("sheet"))
    sheets = drawn.groupby("shelfmark")["sheet"].first().sort_values(kind="stable")
    loose, pieces = (sheets.index[chosen].to_numpy() for chosen in (sheets == "", sheets != ""))
    lenders = loose[np.random.default_rng(0).integers(len(loose), size=len(hands))]
    is_piece = (np.bincount(hands)[hands] == 2) & (hands % PAIRS_A_SHEET == 0)
    sheet = hands[is_piece] // PAIRS_A_SHEET % SHEETS
    lenders[is_piece] = pieces[2 * sheet + pd.Series(hands[is_piece]).duplicated().to_numpy()]

    numbers = np.arange(len(leaves))
    own = {"shelfmark": leaves.shelfmark, "leaf": leaves.leaf, "leaf_number": numbers, "hands": ""}
    borrowed = drawn.rename(columns={"shelfmark": "lender"}).drop(columns=[*list(own)[1:], "sheet"])
    images = pd.DataFrame(own | {"lender": lenders[numbers]}).merge(borrowed).drop(columns="lender")
    images["digest"] += images["leaf_number"].astype(str)
    return PreparedCollection(images, manifest.run.paths.prepare, pd.Series(False, images.index), "", {})
