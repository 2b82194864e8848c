"""A finished run on mounts and a reused leaf."""

import pandas as pd
import pytest
from PIL import Image

import gdask
from tests.session_cache import built_once
from tests.truth import catalogue_of, saved, true_joins


def recto(collection, shelfmark):
    return collection / "images" / f"{shelfmark.replace(' ', '_')}_r.jpg"


def mount(collection, shelfmarks, file):
    picture, left = Image.new("RGB", (900 * len(shelfmarks), 800), (25, 105, 170)), 0
    for shelfmark in shelfmarks:
        with Image.open(recto(collection, shelfmark)) as leaf:
            picture.paste(
                leaf, (left, 0), Image.open(collection / "masks" / f"{recto(collection, shelfmark).stem}.png")
            )
            left += leaf.width
    picture.crop((0, 0, left, 800)).save(file)
    return file


@pytest.fixture(scope="session")
def mixed(demo_collection, client, tmp_path_factory):
    """The shared collection, with some leaves taken for a mount, a reused leaf and a mount of one book."""
    first, second, third, fourth, _ = true_joins(demo_collection)

    def build(folder):
        made = [
            (mount(demo_collection, [second[0], third[0]], folder / "two.png"), "MOUNT 1", "recto"),
            (mount(demo_collection, first[:2], folder / "one.png"), "MOUNT 2", "recto"),
            (recto(demo_collection, fourth[0]), "REUSED 1", "recto"),
            (recto(demo_collection, third[1]), "REUSED 1", "verso"),
        ]
        kept = catalogue_of(demo_collection)
        kept = kept[~kept["shelfmark"].isin([*first[:2], second[0], *third[:2], fourth[0]])]
        made = pd.DataFrame(made, columns=["image", "shelfmark", "side"]).assign(library="Mounts")
        gdask.run(saved(pd.concat([kept, made]), folder / "catalogue.csv"), folder / "store", client=client)

    return built_once(tmp_path_factory, "mixed", build)
