"""The catalogue stage: lists the source and settles the settings and known joins. It writes nothing."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from gdask.annotations.apply_verdicts import with_verdicts
from gdask.annotations.known_joins import KnownJoins, resolve
from gdask.annotations.leaf_identity import LeafFinder
from gdask.annotations.metadata import require_columns, with_metadata
from gdask.annotations.relations import Anchor, RelationList
from gdask.annotations.renaming import anchored, follow, with_vanished_names
from gdask.catalogue.catalogue import Catalogue
from gdask.catalogue.sources.reader import read_source
from gdask.config import Config
from gdask.errors import DamagedStoreError, InputError
from gdask.fingerprints import table_digest
from gdask.handwriting.methods import method_for
from gdask.io.locations import absolute
from gdask.io.retry import outlasting_outages
from gdask.pipeline.annotation_files import (
    Files,
    corrections_for,
    join_lists,
    metadata_places,
    places_of,
    verdict_file,
)
from gdask.pipeline.corrections import Corrections, correct_catalogue
from gdask.pipeline.lost_images import refuse_missing_images
from gdask.store.location import Location
from gdask.store.manifest import Fitted, Manifest
from gdask.store.migration import with_relations
from gdask.store.root import REQUEST, JsonFile, is_store
from gdask.store.steps import STEPS

READ_AGAIN = (
    "This store {}, so every photograph must be read again. Its results stand until the run ends, and "
    "verdicts stay bound."
)
OF_FORMAT_1 = "is of format 1, which lacks scales and fine outlines"
PREPARED_OTHERWISE = "is from a gdask that prepared photographs otherwise"


@dataclass(frozen=True)
class Request:
    """What the user gave. Settings, known joins and files that are not given are the store's."""

    source: str
    config: Config | str | Path | None = None
    overrides: tuple[str, ...] = ()
    joins: Files | None = None
    limit: int | None = None
    refit: bool = False
    drop_missing: bool = False
    verify: bool = False
    retry_failed: bool = False
    corrections: str | Path | None = None
    verdicts: str | Path | None = None
    metadata: Files | None = None


@dataclass(frozen=True)
class Plan:
    """What a run is to do."""

    source: str
    config: Config
    catalogue: Catalogue
    relations: RelationList
    known: KnownJoins  # empty while names have yet to be followed: see `with_present_names`
    earlier: Manifest | None
    fitted: Fitted | None = None  # the last finished run's models
    former_names: tuple[Anchor, ...] = ()
    files: dict[str, str] = field(default_factory=dict)  # by option: the places that every run reads afresh
    corrections: Corrections = field(default_factory=dict)
    listing: str = ""  # a fingerprint of the catalogue before any correction
    metadata_files: tuple[str, ...] = ()  # read afresh too

    @property
    def notes(self) -> tuple[str, ...]:
        """What the user should know before the work starts."""
        notes = *self.catalogue.notes, *self.known.notes
        if self.earlier and self.earlier.run.prepare_version != STEPS["prepare"].version:
            return *notes, READ_AGAIN.format(OF_FORMAT_1 if self.earlier.is_format_1 else PREPARED_OTHERWISE)
        return notes

    def remembered(self) -> dict[str, Any]:
        """What a rerun keeps."""
        return {
            "config": self.config.model_dump(mode="json"),
            "relations": self.relations.model_dump(mode="json"),
            "files": self.files,
            "metadata_files": list(self.metadata_files),
            "fitted": self.fitted and self.fitted.model_dump(),
        }


def plan_run(request: Request, location: Location) -> Plan:
    """Turn a request into a plan, or refuse one that would lose work or cannot succeed."""
    earlier, remembered = _earlier(location)
    config = request.config or Config.model_validate(remembered.get("config", {}))
    config = (config if isinstance(config, Config) else Config.load(config)).overridden(request.overrides)
    kept = RelationList.model_validate(remembered.get("relations", {}))
    fresh, unread = join_lists(request.joins, kept, config.collection.encoding)
    finder = _leaf_finder(earlier) if (fresh or kept).relations else None
    relations = anchored(fresh, kept, finder, config.collection)
    given = {"corrections": request.corrections, "verdicts": request.verdicts}
    files = places_of(given, remembered.get("files", {}))
    if method_for(config.method).needs_joins and not relations.relations and "verdicts" not in files:
        raise InputError("This method learns from known joins, and has none. Give them with --joins FILE.")

    urls = _urls(earlier) if request.limit else {}
    read = partial(read_source, request.source, config.collection, request.limit, urls)
    catalogue = outlasting_outages(read, location.patience)
    tables = tuple(metadata_places(request.metadata, remembered.get("metadata_files", ())))
    catalogue = with_metadata(catalogue, tables, config.collection)
    require_columns(catalogue.metadata.columns, config.collection.evidence_columns)
    held = earlier.column("image") if earlier else ()
    if earlier and not request.drop_missing:
        refuse_missing_images(earlier, catalogue.images)
    corrections, notes = corrections_for(catalogue.images["image"].tolist(), files, location.url)
    catalogue = replace(catalogue, notes=(*catalogue.notes, *unread, *notes))
    if request.limit is not None:
        images = catalogue.images
        first = (images["status"] == "").cumsum().shift(fill_value=0) < request.limit
        catalogue = catalogue.take(first | images["image"].isin(held))

    listing = table_digest(catalogue.images[["image", "shelfmark", "leaf", "side", "stamp", "status"]])
    catalogue = correct_catalogue(catalogue, corrections)

    relations = with_vanished_names(relations, kept, catalogue.images, config.collection)
    if relations.anchors:
        resolve(relations, (), config.collection)  # A contradiction is refused before any work.
    known = KnownJoins() if relations.anchors else _known_joins(relations, catalogue.images, config)
    if not relations.anchors and "verdicts" not in files:
        _require_joins(known, relations, config)
    fitted = earlier.run.fitted if earlier else None
    if not earlier and remembered.get("fitted"):
        fitted = Fitted.model_validate(remembered["fitted"])
    source = absolute(request.source)
    return Plan(
        source, config, catalogue, relations, known, earlier, fitted, (), files, corrections, listing, tables
    )


def with_present_names(plan: Plan, images: pd.DataFrame) -> Plan:
    """The plan with relations and verdicts followed to their leaves. `images` has each leaf's own rows."""
    finder = LeafFinder(images)
    if earlier := _leaf_finder(plan.earlier):
        finder = finder.following(earlier)
    plan = replace(plan, former_names=tuple(finder.former.values()))
    remembered, present, notes = plan.relations, plan.relations, list[str]()
    if plan.relations.file:
        remembered, present, notes = follow(plan.relations, finder, plan.config.collection)
    if file := verdict_file(plan.files):
        known = with_verdicts(present, file, finder, plan.config.collection)
    else:
        known = _known_joins(present, images, plan.config)
    _require_joins(known, present, plan.config)
    return replace(plan, relations=remembered, known=replace(known, notes=(*known.notes, *notes)))


def _urls(earlier: Manifest | None) -> dict[int, list[str]]:
    """The addresses of the images that the last run could list, by the number of their source."""
    if not earlier:
        return {}
    images = earlier.columns("url", "source", "status", "segment")
    listed = images[(images["status"] != "failed") | (images["segment"] >= 0)]
    return {number: urls.tolist() for number, urls in listed.groupby("source")["url"]}


def _known_joins(relations: RelationList, images: pd.DataFrame, config: Config) -> KnownJoins:
    if not relations.file:
        return KnownJoins()
    return resolve(relations, images["shelfmark"].unique().tolist(), config.collection)


def _require_joins(known: KnownJoins, relations: RelationList, config: Config) -> None:
    if method_for(config.method).needs_joins and not known.by_shelfmark():
        where = f"{relations.file}: this" if relations.file else "This"
        raise InputError(f"{where} method learns from known joins, and none is in the collection.")


def _leaf_finder(earlier: Manifest | None) -> LeafFinder | None:
    with suppress(DamagedStoreError):
        return earlier.leaf_finder() if earlier else None
    return None


def _earlier(location: Location) -> tuple[Manifest | None, dict[str, Any]]:
    """The last finished run, and what the last of all was asked. Either stands in for the other."""
    earlier, remembered = None, None
    if is_store(location):
        with suppress(DamagedStoreError):
            manifest = Manifest.current(location)
            if manifest:
                remembered = manifest.run.remembered()
                manifest.column("image")
            earlier = manifest
        with suppress(DamagedStoreError):
            remembered = JsonFile(location, REQUEST).read() or remembered
    return earlier, with_relations(remembered or {})
