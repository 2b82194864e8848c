"""A run's manifest: what was asked, what became of each image, and which segments hold the results."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import BaseModel

from gdask.annotations.leaf_identity import ANCHOR_JSON, COLUMNS, LeafFinder
from gdask.annotations.relations import Anchor
from gdask.catalogue.images_table import ImageRecord, by_leaf, images_table
from gdask.deferred import pd
from gdask.errors import InputError
from gdask.store.location import Location
from gdask.store.migration import format_1_arrays, with_relations
from gdask.store.root import CURRENT, JsonFile, require_store
from gdask.store.segments import Segment, write_segment


class StageProgress(BaseModel):
    """How much of a stage is done, and what it has cost."""

    done: int = 0
    total: int = 0
    cpu_seconds: float = 0


class Fitted(BaseModel):
    """The keys of a run's two models, and what they were fitted for."""

    way_up: str
    method: str
    settings: str  # a fingerprint of the versions and settings of every step up to the model
    leaves: int  # how many the collection had
    photographs: str = ""  # a fingerprint of the images that it had, before any correction
    sample: str = ""  # a short digest of each leaf that they were fitted on


class SelfCheck(BaseModel):
    """How the hand alone did on some leaves that are written on both sides."""

    leaves: int
    first: int  # whose recto ranks its verso above every stranger
    likely: int  # whose sides are given one scribe with a probability of a half or more


class Reliability(BaseModel):
    """How far a run's proposals can be trusted, as far as it can tell."""

    proposed_pairs: int  # of shelfmarks that are not known to join, at a probability of a half or more
    expected_false: float  # among them
    self_check: SelfCheck
    few_hands: bool  # too few for a hand to be told by how it differs from the others


class Paths(BaseModel):
    """A run's segments, by step. The lists and the groups each hold `block` queries, in order."""

    prepare: list[str] = []
    way_up: str = ""
    model: str = ""
    describe: list[str] = []
    leaves: str = ""
    measure: str = ""
    index: str = ""  # only for a very large collection
    search: list[str] = []
    # Format 1 has none of these three.
    records: str = ""
    learn: str = ""
    weigh: list[str] = []
    compare: list[str] = []
    before_fits: list[str] = []  # `compare` without the fits and the known pairs, if either has changed it
    # These four are empty if no edges were fitted.
    edges: list[str] = []
    trials: str = ""
    seams: list[str] = []
    fits: str = ""
    group: list[str] = []
    joins: str = ""
    self_check: str = ""
    changes: str = ""  # empty if there was no run before
    block: int = 1

    def all(self) -> set[str]:
        """Every segment that the run uses."""
        values = self.model_dump(exclude={"block"}).values()
        return {path for value in values for path in ([value] if isinstance(value, str) else value) if path}


class Run(BaseModel):
    """What a manifest says of its run, beside the images table."""

    id: str
    date: str
    version: str
    source: str
    config: dict[str, Any]
    relations: dict[str, Any]  # a RelationList: the known joins as they were stated
    access: list[dict[str, Any]]
    images: dict[str, int]  # how many have each status
    stages: dict[str, StageProgress]
    fitted: Fitted | None
    paths: Paths
    # The slope and intercept from a score to its log-odds. Format 1 had another for `search`.
    search_calibration: tuple[float, float] = (1, 0)
    calibration: tuple[float, float] = (1, 0)
    reliability: Reliability | None = None  # none in format 1, and without writing
    prepare_version: int = 0  # of that step; 0 where the run does not say
    files: dict[str, str] = {}  # by option: the places that every run reads afresh
    metadata_files: list[str] = []  # read afresh too
    corrections: dict[str, dict[str, Any]] = {}  # by image: the values that were set

    def remembered(self) -> dict[str, Any]:
        """What a rerun keeps."""
        return self.model_dump(include={"config", "relations", "files", "metadata_files", "fitted"})


@dataclass(frozen=True)
class Manifest:
    """A finished run's manifest. The images table is read a column at a time, since a query needs few."""

    segment: Segment

    @classmethod
    def current(cls, location: Location) -> Manifest | None:
        """The manifest that readers see, if any run has finished."""
        current = JsonFile(location, CURRENT).read()
        return cls(Segment.open(location, current["manifest"])) if current else None

    @classmethod
    def require(cls, location: Location) -> Manifest:
        """The current manifest, or an InputError that says why there is none."""
        require_store(location)
        if manifest := cls.current(location):
            return manifest
        raise InputError(f"{location.url}: no run has finished yet. Wait for it, or repeat `gdask run`.")

    @cached_property
    def run(self) -> Run:
        return Run.model_validate(with_relations(self.segment.about))

    @property
    def is_format_1(self) -> bool:
        return "metadata" not in self.segment.about

    @property
    def metadata_names(self) -> list[str]:
        """The user's own columns."""
        return list(self._arrays[1])

    def column(self, name: str) -> pd.Series:
        """A field of ImageRecord, for every image."""
        return self.columns(name)[name]

    def columns(self, *names: str) -> pd.DataFrame:
        """Some fields of ImageRecord, for every image."""
        arrays = self._arrays[0]
        # Fields that format 1 lacks take their defaults, and need a column beside them for their length.
        stored = [name for name in names if name in arrays] or ["row"]
        return images_table({name: self._read(arrays[name]) for name in stored}, ImageRecord, names)

    @cached_property
    def images(self) -> pd.DataFrame:
        """The whole images table, without the user's own columns."""
        return self.columns(*(field.name for field in fields(ImageRecord)))

    def former_names(self) -> list[Anchor]:
        """The first leaf of each name that the store's runs have since changed or dropped."""
        stored = self.segment.read("former_names") if "former_names" in self.segment.names else ()
        return list(map(ANCHOR_JSON.validate_json, stored))

    def former_joins(self) -> dict[str, str]:
        """The joins of the store's earlier runs that this one lacks: each id, and its anchors as JSON."""
        if "former_joins" not in self.segment.names:
            return {}
        return dict(zip(*map(self.segment.read, ("former_joins", "former_members")), strict=True))

    def leaf_finder(self) -> LeafFinder:
        """Finds this run's leaves by their photographs."""
        return LeafFinder(self.by_leaf(self.columns(*COLUMNS, "leaf_number", "hands")), self.former_names())

    def by_leaf(self, images: pd.DataFrame) -> pd.DataFrame:
        """Some columns of the images table, with a row for each leaf on each image."""
        if not (images["hands"] != "").any():
            return images.assign(hand=0)
        return by_leaf(images, Segment.open(self.segment.location, self.run.paths.leaves).read("leaf"))

    def catalogue_column(self, name: str) -> pd.Series:
        """The library, or one of the user's own columns."""
        return self.column(name) if name == "library" else self._read(self._arrays[1][name])

    def values(self, name: str, is_catalogued: bool = False) -> np.ndarray:
        """As it is stored: a field that every format has, or if it `is_catalogued`, a `catalogue_column`."""
        return self.segment.read(self._arrays[is_catalogued and name != "library"][name])

    def _read(self, array: str) -> pd.Series:
        values = self.segment.read(array)
        return pd.Series(values, dtype="str" if values.dtype == object else None)

    @cached_property
    def _arrays(self) -> tuple[dict[str, str], dict[str, str]]:
        """The array of each field, and of each of the user's columns."""
        about = self.segment.about
        if self.is_format_1:
            return format_1_arrays(about["columns"])
        metadata = {name: f"metadata_{number}" for number, name in enumerate(about["metadata"])}
        return {field.name: field.name for field in fields(ImageRecord)}, metadata


def write_manifest(
    location: Location,
    key: str,
    run: Run,
    images: pd.DataFrame,
    metadata: pd.DataFrame,
    former: Iterable[Anchor] = (),
    joins: Mapping[str, str] | None = None,
) -> str:
    """Write a manifest, which nobody sees until `current.json` names the path that this returns."""
    arrays = {name: images[name].to_numpy() for name in images}
    # Numbered, since a user's column may have any name.
    arrays |= {f"metadata_{number}": metadata[name].to_numpy() for number, name in enumerate(metadata)}
    if anchors := [ANCHOR_JSON.dump_json(anchor).decode() for anchor in former]:
        arrays["former_names"] = np.array(anchors, object)
    if joins:
        arrays["former_joins"], arrays["former_members"] = np.array(list(joins.items()), object).T
    about = run.model_dump(mode="json") | {"metadata": list(metadata)}
    return write_segment(location, "manifest", [key], arrays, 0, about)
