"""Removes the segments that the current run does not use: `gdask clean`."""

from gdask.errors import InputError
from gdask.store.inventory import is_marker
from gdask.store.leases import cleaning
from gdask.store.location import PARTIAL, Location
from gdask.store.manifest import Manifest
from gdask.store.root import require_store
from gdask.store.status import status
from gdask.store.steps import STEP_FOLDERS


def clean(location: Location) -> tuple[int, int]:
    """Remove the segments that are superseded or unfinished. Returns their number, and their bytes."""
    require_store(location)
    with cleaning(location):
        listing = location.listing()
        kept = _wanted(location, {_segment(name) for name in listing if is_marker(name)})
        in_steps = [
            name for name in listing if name.partition("/")[0] in STEP_FOLDERS and name.count("/") > 1
        ]
        unused = [name for name in in_steps if _segment(name) not in kept]
        # Markers go first, so that an interrupted clean leaves no segment that seems whole.
        location.remove([name for name in unused if is_marker(name)])
        location.remove([name for name in unused if not is_marker(name)])
        location.remove([name for name in listing.keys() - unused if name.endswith(PARTIAL)])
    return len(set(map(_segment, unused))), sum(listing[name].size for name in unused)


def _wanted(location: Location, finished: set[str]) -> set[str]:
    """The current run's segments, and those with which an interrupted run would go on."""
    manifest = Manifest.current(location)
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
