import pandas as pd
import pytest

import gdask
from gdask.demo.collection import draw_collection


@pytest.fixture(scope="package")
def collection(tmp_path_factory):
    """Nine joins of rectos. One shelfmark holds two leaves, and one only a blank side."""
    folder = tmp_path_factory.mktemp("joins")
    draw_collection(folder, [3] * 3 + [2] * 6 + [1] * 5, blank_versos=1)
    images, truth = pd.read_csv(folder / "catalogue.csv"), pd.read_csv(folder / "truth.csv")
    loners = truth.groupby("manuscript").filter(lambda sides: len(sides) == 2)["shelfmark"].unique()
    images = images[(images["side"] == "verso") == (images["shelfmark"] == loners[0])].assign(leaf="1")
    moved = images["shelfmark"] == loners[1]
    images.loc[moved, ["shelfmark", "library", "leaf"]] = *images.loc[0, ["shelfmark", "library"]], "2"
    images.to_csv(folder / "catalogue.csv", index=False)
    return folder


@pytest.fixture(scope="package")
def store(collection, client, tmp_path_factory):
    """Its lists are short, so that some pairs are in none."""
    store = tmp_path_factory.mktemp("store")
    settings = ["method.words=16", "method.wolf2009.words=40", "compare.top=12"]
    gdask.run(collection / "catalogue.csv", store, gdask.Config().overridden(settings), client=client)
    return store
