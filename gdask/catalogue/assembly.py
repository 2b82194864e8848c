"""Merges the sources' catalogues into one, with unique names, implied leaves and a fixed order."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from gdask.catalogue.catalogue import Catalogue
from gdask.catalogue.names.shelfmarks import in_natural_order, lookup_key
from gdask.io.access import Access
from gdask.io.table_reader import column_key
from gdask.wording import counted, some

# The leaf of images that name a side and no leaf, and its name if the shelfmark has a leaf 1 as well.
ONLY_LEAF = "1"
UNNUMBERED_LEAF = "unnumbered"


def assemble(parts: Sequence[Catalogue], separate_sides: bool) -> Catalogue:
    """One catalogue of all `parts`, which may have empty leaves, differ in columns, and share names."""
    images, metadata, access = _concatenate(parts)
    notes = [note for part in parts for note in part.notes]
    # macOS names files with decomposed accents, and people type composed ones.
    for column in ("shelfmark", "library"):
        images[column] = images[column].str.normalize("NFC")
    notes += _prefix_libraries(images)
    # Sources that overlap list one file twice.
    images = images.drop_duplicates(["url", "shelfmark", "leaf", "side"])
    notes += _number_sources(images)
    notes += _similar_shelfmarks(images)
    images["image"] = _unique(images["image"])
    images["leaf"] = _leaves(images, separate_sides)
    images = images.iloc[natural_order(images)]
    return Catalogue.of(images, metadata, access, notes + _shared_sides(images))


def natural_order(images: pd.DataFrame) -> np.ndarray:
    """The positions that sort images by shelfmark, leaf and side, so that those of a leaf are adjacent."""
    return np.lexsort([_ranks(images[column]) for column in ("side", "leaf", "shelfmark")])


def _concatenate(parts: Sequence[Catalogue]) -> tuple[pd.DataFrame, pd.DataFrame, list[Access]]:
    """The images, with each one's `source` number, their metadata, and the ways of reaching them.

    Each part is in the order of its images' names, so that nothing depends on the order of a listing.
    """
    access = list(dict.fromkeys(each for part in parts for each in part.access))
    images, metadata = [], []
    for source, part in enumerate(parts, 1):
        numbers = np.array([access.index(each) for each in part.access], np.int32)
        table = part.images.sort_values(["image", "shelfmark", "leaf"])
        images.append(table.assign(access=numbers[table["access"]], source=source))
        metadata.append(part.metadata.loc[table.index])
    return pd.concat(images, ignore_index=True), pd.concat(metadata, ignore_index=True), access


def _prefix_libraries(images: pd.DataFrame) -> list[str]:
    """Put the library's name before a shelfmark that several have: two libraries' "MS 12" are two."""
    held = images.loc[(images["library"] != "") & (images["status"] != "skipped"), ["shelfmark", "library"]]
    spellings: dict[str, str] = {}
    spelled = {
        name: spellings.setdefault(column_key(name), name) for name in sorted(held["library"].unique())
    }
    held = held.assign(library=held["library"].map(spelled)).drop_duplicates()
    shared = held.loc[held.duplicated("shelfmark"), "shelfmark"].unique()
    if not len(shared):
        return []
    rows = images["shelfmark"].isin(shared) & images["library"].isin(spelled)
    images.loc[rows, "shelfmark"] = images["library"][rows].map(spelled) + " " + images["shelfmark"][rows]
    return [
        f"Libraries share {counted(len(shared), 'shelfmark')}, so each has its library's name in front: "
        f"{some(in_natural_order(list(shared)))}."
    ]


def _number_sources(images: pd.DataFrame) -> list[str]:
    """Number the shelfmarks of which two sources without a library both have a side: they are two."""
    sides = images.loc[(images["library"] == "") & (images["status"] != "skipped")]
    sides = sides[["shelfmark", "leaf", "side", "source"]].drop_duplicates()
    later = sides.loc[sides.duplicated(["shelfmark", "leaf", "side"]), ["shelfmark", "source"]]
    for source, group in later.groupby("source"):
        rows = (images["source"] == source) & images["shelfmark"].isin(group["shelfmark"])
        images.loc[rows, "shelfmark"] += f" (source {source})"
    shared = in_natural_order(set(later["shelfmark"]))
    note = f"Sources share {counted(len(shared), 'shelfmark')}, numbered in the later ones: {some(shared)}."
    return [f"{note} Give each source its library."] if shared else []


def _similar_shelfmarks(images: pd.DataFrame) -> list[str]:
    """A note on shelfmarks that differ only in spelling: a slip, or two items such as 3.A.9 and 3a.9."""
    alike = defaultdict(list)
    for shelfmark in images["shelfmark"].unique().tolist():
        alike[lookup_key(shelfmark)].append(shelfmark)
    listed = sorted(" and ".join(sorted(names)) for names in alike.values() if len(names) > 1)
    return [f"Kept apart, though they differ only in spelling: {some(listed)}."] if listed else []


def _shared_sides(images: pd.DataFrame) -> list[str]:
    """A note on sides with several images: further photographs of one leaf, or leaves that share a name."""
    side = ["shelfmark", "leaf", "side"]
    sided = images.loc[(images["side"] != "") & (images["status"] == ""), [*side, "image"]]
    names = defaultdict(list)
    for *place, image in sided[sided.duplicated(side, keep=False)].itertuples(index=False):
        names[tuple(place)].append(image)
    note = (
        f"Several images show one side, and count together, on {counted(len(names), 'side')}: "
        f"{some([' and '.join(each[:3]) for each in names.values()])}. "
        "If they show different leaves, correct the table that --dry-run prints and run that."
    )
    return [note] if names else []


def _unique(names: pd.Series) -> pd.Series:
    """Number repeated names. The first source to use one keeps it, so adding a source renames nothing."""
    while (repeated := names.duplicated()).any():
        number = names.groupby(names, sort=False).cumcount() + 1
        names = names.where(~repeated, names + " (" + number.astype("str") + ")")
    return names


def _leaves(images: pd.DataFrame, separate_sides: bool) -> pd.Series:
    leaf, sided = images["leaf"], images["side"] != ""
    has_first = images["shelfmark"].isin(images["shelfmark"][leaf == ONLY_LEAF].unique())
    # A table's reader closes up spaces in a leaf, and an editable catalogue must read back the same.
    own = images["image"].str.replace("[\\s\xa0\u202f]+", " ", regex=True)
    implied = own.mask(sided, ONLY_LEAF).mask(sided & has_first, UNNUMBERED_LEAF)
    leaf = leaf.where(leaf != "", implied)
    if separate_sides:
        # An editable catalogue has the side in the leaf's name already.
        leaf = leaf.mask(sided & ~leaf.str.endswith((" recto", " verso")), leaf + " " + images["side"])
    return leaf


def _ranks(texts: pd.Series) -> np.ndarray:
    codes, distinct = pd.factorize(texts)
    values = distinct.tolist()
    rank = {text: n for n, text in enumerate(in_natural_order(values))}
    return np.array([rank[text] for text in values], dtype=np.int64)[codes]
