"""Records what a run changes in the store's joins, while the run before can still be read."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
import pandas as pd

from gdask.annotations.leaf_identity import COLUMNS, LeafFinder
from gdask.annotations.relations import LeafName
from gdask.catalogue.images_table import by_leaf
from gdask.errors import DamagedStoreError
from gdask.matching.ranking import NONE
from gdask.pipeline.execution.job import Job
from gdask.results.changes import Joins, Member, pack_changes
from gdask.results.partitions import labelled_parts
from gdask.store.leaves import Leaves
from gdask.store.location import Location
from gdask.store.manifest import Manifest, Paths, Run
from gdask.store.segments import Segment, write_segment


def record_changes(job: Job, run: Run, images: pd.DataFrame) -> str:
    """The path of the run's `changes` segment. It is "" if there is no run before, or that is damaged."""
    with suppress(DamagedStoreError):
        if not (earlier := Manifest.current(job.location)):
            return ""
        if earlier.run.id == run.id:  # A rerun that changes nothing leaves the news standing.
            return earlier.run.paths.changes if earlier.run.paths.changes in job.inventory.segments else ""
        since = earlier.run.model_dump(include={"id", "date", "version"})
        key = job.key("changes", since, run.id)
        if key not in job.inventory:
            held, before = (
                set(each.unique()) - {""} for each in (images["shelfmark"], earlier.column("shelfmark"))
            )
            about = since | {"added": len(held - before), "removed": len(before - held)}
            arrays = pack_changes(*_both_runs_joins(earlier, run.paths, images))
            job.inventory.add(
                Segment.open(job.location, write_segment(job.location, "changes", [key], arrays, 0, about))
            )
        return job.inventory[key].segment
    return ""


def _both_runs_joins(earlier: Manifest, paths: Paths, images: pd.DataFrame) -> tuple[Joins, Joins]:
    location = earlier.segment.location
    names = _leaf_names(location, paths)
    numbers = {(shelfmark, leaf): number for number, (shelfmark, leaf) in enumerate(names.tolist())}
    present_name = _renaming(
        earlier.leaf_finder(), by_leaf(images[[*COLUMNS, "leaf_number", "hands"]], names[:, 1])
    )

    def followed(name: LeafName) -> Member:
        found = present_name(name)
        return Member(found, numbers[found]) if found in numbers and found else Member(name, NONE)

    before, now = named_joins(location, earlier.run.paths), named_joins(location, paths)
    return (
        {id: list(map(followed, members)) for id, members in before.items()},
        {id: [Member(name, numbers[name]) for name in members] for id, members in now.items()},
    )


def _leaf_names(location: Location, paths: Paths) -> np.ndarray:
    if not paths.leaves:
        return np.zeros((0, 2), object)
    leaves = Leaves(Segment.open(location, paths.leaves))
    return np.stack([leaves.shelfmark, leaves.leaf], axis=1)


def named_joins(location: Location, paths: Paths) -> dict[str, list[LeafName]]:
    """The members of each of a run's joins, by its id."""
    if not paths.joins:
        return {}
    names = _leaf_names(location, paths)
    parts = labelled_parts(Segment.open(location, paths.joins).read("labels"), names, "J")
    return {id: list(map(tuple, names[members])) for id, members in zip(*parts, strict=True)}


def _renaming(earlier: LeafFinder, sides: pd.DataFrame) -> Callable[[LeafName], LeafName | None]:
    """A function that gives an earlier leaf's present name, so that a renaming is no change."""
    same, present = ["shelfmark", "leaf", "digest", "status"], LeafFinder(sides)
    merged = earlier.images.merge(present.images[same].drop_duplicates(), "left", on=same, indicator=True)
    # Following a leaf by its photographs is slow, and most are where they were.
    moved = set(merged.loc[merged["_merge"] == "left_only", ["shelfmark", "leaf"]].itertuples(False, None))
    present = present.following(earlier) if moved else present

    def present_name(name: LeafName) -> LeafName | None:
        anchor = earlier.anchor(name) if name in moved else None
        return present.find(anchor) if anchor else name

    return present_name
