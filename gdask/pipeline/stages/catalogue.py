"""The catalogue stage: lists the source and settles the settings and known joins. It writes nothing."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gdask.annotations.join_tables import Statements, read_statements
from gdask.annotations.known_joins import KnownJoins, resolve
from gdask.catalogue.catalogue import Catalogue
from gdask.catalogue.sources.reader import read_source
from gdask.config import Config
from gdask.errors import DamagedStoreError, InputError
from gdask.handwriting.methods import method_for
from gdask.io.locations import absolute
from gdask.pipeline.losses import refuse_missing_images
from gdask.store.location import Location
from gdask.store.manifest import Fitted, Manifest
from gdask.store.root import REQUEST, JsonFile, is_store


@dataclass(frozen=True)
class Request:
    """What the user gave. Settings and known joins that are not given are the store's."""

    source: str
    config: Config | str | Path | None = None
    overrides: tuple[str, ...] = ()
    joins: str | Path | None = None
    limit: int | None = None
    refit: bool = False
    drop_missing: bool = False
    verify: bool = False
    retry_failed: bool = False


@dataclass(frozen=True)
class Plan:
    """What a run is to do."""

    source: str
    config: Config
    catalogue: Catalogue
    statements: Statements
    known: KnownJoins
    earlier: Manifest | None
    fitted: Fitted | None = None  # the last finished run's models

    def remembered(self) -> dict[str, Any]:
        """What a rerun keeps."""
        return {
            "config": self.config.model_dump(mode="json"),
            "statements": self.statements.model_dump(mode="json"),
            "fitted": self.fitted and self.fitted.model_dump(),
        }


def plan_run(request: Request, location: Location) -> Plan:
    """Turn a request into a plan, or refuse one that would lose work or cannot succeed."""
    earlier, remembered = _earlier(location)
    config = request.config or Config.model_validate(remembered.get("config", {}))
    config = (config if isinstance(config, Config) else Config.load(config)).overridden(request.overrides)
    if request.joins is None:
        statements = Statements.model_validate(remembered.get("statements", {}))
    else:
        statements = read_statements(str(request.joins)) if str(request.joins) else Statements()
    needs_joins = method_for(config.method).needs_joins
    if needs_joins and not statements.statements:
        raise InputError("This method learns from known joins, and has none. Give them with --joins FILE.")

    catalogue = read_source(request.source, config.collection)
    held = earlier.column("image") if earlier else ()
    if earlier and not request.drop_missing:
        refuse_missing_images(earlier, catalogue.images)
    if request.limit is not None:
        images = catalogue.images
        first = (images["status"] == "").cumsum().shift(fill_value=0) < request.limit
        catalogue = catalogue.take(first | images["image"].isin(held))

    known = KnownJoins()
    if statements.file:
        known = resolve(statements, catalogue.images["shelfmark"].unique().tolist(), config.collection)
    if needs_joins and not known.joins:
        raise InputError(
            f"{statements.file}: this method learns from known joins, and none is in the collection."
        )
    fitted = earlier.run.fitted if earlier else None
    if not earlier and remembered.get("fitted"):
        fitted = Fitted.model_validate(remembered["fitted"])
    return Plan(absolute(request.source), config, catalogue, statements, known, earlier, fitted)


def _earlier(location: Location) -> tuple[Manifest | None, dict[str, Any]]:
    """The last finished run, and what the last of all was asked. Either stands in for the other."""
    earlier, remembered = None, None
    if is_store(location):
        with suppress(DamagedStoreError):
            manifest = Manifest.current(location)
            if manifest:
                remembered = manifest.run.model_dump(include={"config", "statements", "fitted"})
                manifest.column("image")
            earlier = manifest
        with suppress(DamagedStoreError):
            remembered = JsonFile(location, REQUEST).read() or remembered
    return earlier, remembered or {}
