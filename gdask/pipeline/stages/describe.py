"""The describe stage: turns each leaf's writing upright, and gives each of its hands a row."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from string import ascii_uppercase
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gdask.arrays import stack
from gdask.catalogue.images_table import ImageRecord, images_table
from gdask.fingerprints import fingerprint
from gdask.handwriting.description import Description, UprightLeaf, describe_leaf, turn_upright
from gdask.handwriting.methods import method_for
from gdask.handwriting.protocol import Method
from gdask.imaging.caution import MIRRORED, NONE, WAY_UP
from gdask.pipeline.execution.job import Job
from gdask.pipeline.execution.tasks import Output
from gdask.pipeline.leaves import LeafItem, PreparedLeaf, process_leaves
from gdask.pipeline.split_leaves import further_names
from gdask.store.inventory import SegmentRow
from gdask.store.leaves import THUMBNAILS, Leaves
from gdask.store.location import Location
from gdask.store.manifest import Fitted
from gdask.store.segments import arrays_of


class ListedLeaf(NamedTuple):
    """A leaf of the run, and where its row lies."""

    shelfmark: str
    name: str
    place: SegmentRow
    letters: int
    main: int  # the number of the leaf that it was split off, or else its own


@dataclass(frozen=True)
class Described:
    """The numbered leaves of a run, with their rows stored."""

    leaves: Leaves
    key: str  # a digest of the leaves' names and rows
    images: pd.DataFrame  # for each image with writing, by its row of the images table: see `_image_fields`


def describe_leaves(
    job: Job, leaves: Sequence[PreparedLeaf], fitted: Fitted, images: pd.DataFrame
) -> Described:
    """Describe the leaves that the store lacks, with the fitted models, and number their hands as leaves."""
    method, step = method_for(job.config.method), job.key("describe", fitted.method)
    items = [LeafItem(fingerprint(step, leaf.content, leaf.is_fixed), leaf) for leaf in leaves]
    job.progress.begin("describe", len(items))
    way_up, model = (job.inventory[key].segment for key in (fitted.way_up, fitted.method))
    work = partial(_describe_batch, job.location, method, way_up, model, job.config.method.split_hands)
    process_leaves(job, "describe", "describe", items, work)
    job.progress.finish("describe", job.inventory.cpu_seconds(item.key for item in items))

    taken, sides = defaultdict(set), images["side"].tolist()
    for shelfmark, name in zip(images["shelfmark"], images["leaf"], strict=True):
        taken[shelfmark].add(name)
    listed: list[ListedLeaf] = []
    found = []
    for item in items:
        (path, row), leaf, main = job.inventory[item.key], item.leaf, len(listed)
        about = job.inventory.segments[path].about["leaves"][row]
        its_sides = [sides[image] for image in leaf.images]
        names = [leaf.name, *further_names(leaf.name, its_sides, about["parts"], taken[leaf.shelfmark])]
        for hand, (name, letters) in enumerate(zip(names, about["letters"], strict=True)):
            listed.append(
                ListedLeaf(leaf.shelfmark, name, SegmentRow(path, about["row"] + hand), letters, main)
            )
        found += [(main, *fields) for fields in about["images"]]
    key = fingerprint([item.key for item in items], [leaf[:2] for leaf in listed])
    columns = ["leaf_number", "turned", "hands", "script", "caution", "doubt"]
    by_image = pd.DataFrame(found, list(chain.from_iterable(leaf.images for leaf in leaves)), columns)
    return Described(list_leaves(job, key, listed), key, by_image)


def with_descriptions(images: pd.DataFrame, described: Described) -> pd.DataFrame:
    """The images table with each image's leaves, and the way up and script of its writing."""
    found = described.images.reindex(images.index)
    inverted = found["turned"].str.startswith("1", na=False)
    angle = images["angle"].mask(inverted, images["angle"] - 180 * np.sign(images["angle"] - 1e-9))
    # A blank side belongs to its leaf all the same.
    numbers = found["leaf_number"].groupby([images["shelfmark"], images["leaf"]]).transform("first")
    doubtful = found["doubt"].gt(images["doubt"])
    columns = {
        "angle": angle.round(2),
        "leaf_number": numbers,
        "caution": images["caution"].mask(doubtful, found["caution"]),
        "doubt": images["doubt"].mask(doubtful, found["doubt"]),
    }
    return images_table(images.assign(**columns, **found[["turned", "hands", "script"]]), ImageRecord)


def list_leaves(job: Job, key: str, listed: Sequence[ListedLeaf]) -> Leaves:
    """Store the leaves' names and where their rows lie, so that a task needs only one path."""
    shelfmarks, names, places, letters, main = zip(*listed, strict=True)
    paths, segments = np.unique([place.segment for place in places], return_inverse=True)
    key = job.key("leaves", key, paths.tolist())
    if key not in job.inventory:
        shelfmark = np.array(shelfmarks, object)
        arrays = {
            "shelfmark": shelfmark,
            "leaf": np.array(names, object),
            "shelf": np.cumsum([0, *(shelfmark[1:] != shelfmark[:-1])], dtype=np.int32),
            "letters": np.array(letters),
            "main": np.array(main),
            "place": np.stack([segments, [place.row for place in places]], axis=1).astype(np.int32),
        }
        job.keep("leaves", Output([key], arrays, {"count": len(listed), "describe": paths.tolist()}))
    return Leaves(job.inventory.segment_of(key))


def _describe_batch(
    location: Location, method: Method, way_up: str, model: str, split: bool, items: list[LeafItem]
) -> Output:
    """The segment has a row for each hand. Its marker says which rows are each leaf's."""
    described: list[Description] = []
    about = []
    for item in items:
        sides = item.leaf.read(location)
        leaf = turn_upright(sides, arrays_of(location, way_up), item.leaf.angles, check_mirror=True)
        hands = describe_leaf(leaf, method, arrays_of(location, model), split and not item.leaf.is_fixed)
        about.append(
            {
                "row": len(described),
                "letters": [hand.letters for hand in hands],
                "parts": [hand.parts for hand in hands],
                "images": [_image_fields(leaf, hands, image) for image in range(len(leaf.sides))],
            }
        )
        described += hands
    rows = stack([each.row | {THUMBNAILS: each.thumbnails} for each in described])
    return Output([item.key for item in items], rows, {"leaves": about})


def _image_fields(leaf: UprightLeaf, hands: list[Description], image: int) -> tuple[Any, ...]:
    """An image's `turned`, `hands` and `script` of ImageRecord, and any caution on how it lies."""
    hand_of = {part: number for number, hand in enumerate(hands) for part in hand.parts}
    owners = " ".join(str(hand_of.get((image, writing.piece), 0)) for writing in leaf.sides[image])
    main = leaf.orientations[image][0]
    script = ascii_uppercase[main.script - 1] if main.script else ""
    is_reversed = main.mirrored and image != leaf.show_through
    caution = MIRRORED if is_reversed else WAY_UP if main.doubtful else NONE
    return leaf.turned[image], owners if len(hands) > 1 else "", script, *caution
