"""From what each source lists to one catalogue: leaves, unique names and a fixed order."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from gdask.catalogue.catalogue import INTERNAL_COLUMNS, NAMING_COLUMNS, Catalogue
from gdask.catalogue.names.shelfmarks import in_natural_order, lookup_key
from gdask.io.access import Access
from gdask.io.table_reader import column_key
from gdask.wording import counted, some

# The leaf of images that name a side and no leaf, and its name if the shelfmark has a leaf 1 as well.
ONLY_LEAF = "1"
UNNUMBERED_LEAF = "unnumbered"


def assemble(parts: Sequence[Catalogue], separate_sides: bool) -> Catalogue:
    """The parts may have empty leaves, lack columns, and share names."""
    images, access = _concatenate(parts)
    notes = [note for part in parts for note in part.notes]
    # macOS names files with decomposed accents, and people type composed ones.
    for column in ("shelfmark", "library"):
        images[column] = images[column].str.normalize("NFC")
    notes += _part_libraries(images)
    # Sources that overlap list one file twice.
    images = images.drop_duplicates(["_url", "shelfmark", "leaf", "side"])
    notes += _part_sources(images)
    notes += _near_namesakes(images)
    images = images.drop(columns="_part")
    images["image"] = _unique(images["image"])
    images["leaf"] = _leaves(images, separate_sides)

    order = np.lexsort([_ranks(images[column]) for column in ("side", "leaf", "shelfmark")])
    images = images.iloc[order].reset_index(drop=True)
    own = [column for column in images if column not in NAMING_COLUMNS + INTERNAL_COLUMNS]
    return Catalogue(images[[*NAMING_COLUMNS, *own, *INTERNAL_COLUMNS]], access, tuple(notes))


def _concatenate(parts: Sequence[Catalogue]) -> tuple[pd.DataFrame, tuple[Access, ...]]:
    """Each part in the order of its images' names, so that nothing depends on the order of a listing."""
    access = list(dict.fromkeys(each for part in parts for each in part.access))
    frames = []
    for place, part in enumerate(parts, 1):
        numbers = {str(n): str(access.index(each)) for n, each in enumerate(part.access)}
        frame = part.images.sort_values(["image", "shelfmark", "leaf"])
        frames.append(frame.assign(_access=frame["_access"].map(numbers), _part=str(place)))
    images = pd.concat(frames, ignore_index=True)
    missing = [column for column in NAMING_COLUMNS + INTERNAL_COLUMNS if column not in images]
    return images.assign(**dict.fromkeys(missing, "")).fillna("").astype("str"), tuple(access)


def _part_libraries(images: pd.DataFrame) -> list[str]:
    """Two libraries' "MS 12" are two shelfmarks, so each gets its library's name in front."""
    held = images.loc[(images["library"] != "") & (images["_status"] != "skipped"), ["shelfmark", "library"]]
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


def _part_sources(images: pd.DataFrame) -> list[str]:
    """If two sources without a library both have a shelfmark's recto, they are two fragments."""
    sides = images.loc[(images["library"] == "") & (images["_status"] != "skipped")]
    sides = sides[["shelfmark", "leaf", "side", "_part"]].drop_duplicates()
    later = sides.loc[sides.duplicated(["shelfmark", "leaf", "side"]), ["shelfmark", "_part"]]
    for part, group in later.groupby("_part"):
        rows = (images["_part"] == part) & images["shelfmark"].isin(group["shelfmark"])
        images.loc[rows, "shelfmark"] += f" (source {part})"
    shared = in_natural_order(set(later["shelfmark"]))
    note = f"Sources share {counted(len(shared), 'shelfmark')}, numbered in the later ones: {some(shared)}."
    return [f"{note} Give each source its library."] if shared else []


def _near_namesakes(images: pd.DataFrame) -> list[str]:
    """They may be a slip, or two items such as 3503.A.9 and 3503a.9. Only the library knows."""
    alike = defaultdict(list)
    for shelfmark in images["shelfmark"].unique().tolist():
        alike[lookup_key(shelfmark)].append(shelfmark)
    listed = sorted(" and ".join(sorted(names)) for names in alike.values() if len(names) > 1)
    return [f"Kept apart, though they differ only in spelling: {some(listed)}."] if listed else []


def _unique(names: pd.Series) -> pd.Series:
    """The first source to use a name keeps it, so that adding a source renames nothing."""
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
