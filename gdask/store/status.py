"""How far the last run got, and clearing away what it no longer needs."""

from typing import Any

from gdask.errors import InputError
from gdask.store.inventory import Inventory
from gdask.store.location import PARTIAL, Location
from gdask.store.manifest import Manifest
from gdask.store.root import PROGRESS, Notice, require_store
from gdask.store.schema import STEPS


def status(location: Location) -> dict[str, Any]:
    """`run` is the id of the results that readers see, which are an earlier run's until this one completes."""
    require_store(location)
    manifest = Manifest.current(location)
    progress = Notice(location, PROGRESS).read()
    if manifest and (not progress or progress["complete"]):
        finished = manifest.run.model_dump(include={"images", "stages", "date", "version"})
        return {"complete": True, "run": manifest.run.id} | finished
    progress = progress or {"images": {}, "stages": {}}
    return {"complete": False, "run": manifest and manifest.run.id} | progress


def clean(location: Location) -> tuple[int, int]:
    """Remove every segment that the current run does not use. Returns their number, and their bytes."""
    if not status(location)["complete"]:
        raise InputError(
            f"{location.url}: the last run is under way or was interrupted, and its work would be lost. "
            "Let it finish, or repeat `gdask run`, first."
        )
    manifest = Manifest.require(location)
    kept = manifest.run.paths.all() | {manifest.segment.path}
    if lost := kept - set(Inventory(location).segments):
        raise InputError(f"{location.url}/{min(lost)} is damaged. Repeat `gdask run` to repair it, first.")
    listing = location.listing()
    in_steps = [name for name in listing if name.partition("/")[0] in STEPS and name.count("/") > 1]
    unused = [name for name in in_steps if _segment(name) not in kept]
    # Markers go first, so that an interrupted clean leaves no segment that seems whole.
    unused.sort(key=lambda name: name.count("/"))
    location.remove(unused + [name for name in listing if name.endswith(PARTIAL) and "/" not in name])
    return len(set(map(_segment, unused))), sum(listing[name].size for name in unused)


def _segment(name: str) -> str:
    return "/".join(name.split("/")[:2])
