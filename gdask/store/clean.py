"""Removes the segments that the current run does not use: `gdask clean`."""

from collections.abc import Iterable

from gdask.errors import InputError
from gdask.store.compaction import compact
from gdask.store.inventory import is_marker
from gdask.store.leases import cleaning
from gdask.store.location import PARTIAL, Location
from gdask.store.manifest import Manifest
from gdask.store.root import require_store
from gdask.store.status import status
from gdask.store.steps import STEP_FOLDERS


def clean(location: Location) -> tuple[int, int]:
    """Remove what is superseded or unfinished. Returns the number of segments, and the bytes freed."""
    require_store(location)
    with cleaning(location):
        listing, written = location.listing(), 0
        kept, manifest = _wanted(location, listing), Manifest.current(location)
        # An interrupted run may want the images that the current one lacks.
        if manifest and status(location)["complete"] and (written := compact(location, manifest)):
            kept = _wanted(location, listing := location.listing())
        in_steps = [
            name for name in listing if name.partition("/")[0] in STEP_FOLDERS and name.count("/") > 1
        ]
        unused = [name for name in in_steps if _segment(name) not in kept]
        # Markers go first, so that an interrupted clean leaves no segment that seems whole.
        location.remove([name for name in unused if is_marker(name)])
        location.remove([name for name in unused if not is_marker(name)])
        location.remove([name for name in listing.keys() - unused if name.endswith(PARTIAL)])
    return len(set(map(_segment, unused))), sum(listing[name].size for name in unused) - written


def _wanted(location: Location, files: Iterable[str]) -> set[str]:
    """The current run's segments, and those with which an interrupted run would go on."""
    manifest, finished = Manifest.current(location), {_segment(name) for name in files if is_marker(name)}
    if manifest is None:
        return finished
    used = manifest.run.paths.all() | {manifest.segment.path}
    if lost := used - finished:
        raise InputError(f"{location.url}/{min(lost)} is damaged. Repeat `gdask run` to repair it, first.")
    if status(location)["complete"]:
        return used
    published = manifest.segment.path.partition("/")[2]
    return used | {path for path in finished if path.partition("/")[2] > published}


def _segment(name: str) -> str:
    return "/".join(name.split("/")[:2])
