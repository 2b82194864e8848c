"""Reports how far the last run got: `gdask status`."""

from typing import Any

from gdask.errors import DamagedStoreError
from gdask.store.inventory import markers
from gdask.store.location import Location
from gdask.store.manifest import Manifest, Reliability
from gdask.store.root import PROGRESS, JsonFile, require_store
from gdask.store.segments import MARKER, Segment
from gdask.wording import counted, some


def status(location: Location) -> dict[str, Any]:
    """The last run's progress and counts.

    `run` is the id of the results that readers see, an earlier run's until this one completes. Raises
    DamagedStoreError if a complete run lacks some of its files, as in a store that is half copied.
    """
    require_store(location)
    manifest = Manifest.current(location)
    progress = JsonFile(location, PROGRESS).read()
    if manifest and (not progress or progress["complete"]):
        _require_files(manifest)
        finished = manifest.run.model_dump(include={"images", "stages", "date", "version"})
        reliability = manifest.run.reliability
        judged = reliability.model_dump() if reliability else dict.fromkeys(Reliability.model_fields)
        return {"complete": True, "run": manifest.run.id} | finished | judged
    progress = progress or {"images": {}, "stages": {}}
    return {"complete": False, "run": manifest and manifest.run.id} | progress


def _require_files(manifest: Manifest) -> None:
    """By the listing and the segments' markers. No chunk is read."""
    location = manifest.segment.location
    listing, missing = location.listing(), []
    for path, marker in markers(location, sorted(manifest.run.paths.all() | {manifest.segment.path})):
        try:
            files = Segment.from_marker(location, path, marker).files
        except DamagedStoreError:
            missing.append(f"{path}/{MARKER}")
            continue
        sizes = {f"{path}/{name}": size for name, (size, _) in files.items()}
        missing += [name for name, size in sizes.items() if name not in listing or listing[name].size != size]
    if missing:
        steps = ", ".join(dict.fromkeys(name.partition("/")[0] for name in missing))
        raise DamagedStoreError(
            f"{location.url} is incomplete, with {counted(len(missing), 'file')} missing or cut short, in "
            f"{steps}: {some(missing)}. Finish copying it, or repeat `gdask run` to make them again."
        )
