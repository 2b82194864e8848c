"""Reports how far the last run got: `gdask status`."""

from typing import Any

from gdask.store.location import Location
from gdask.store.manifest import Manifest, Reliability
from gdask.store.root import PROGRESS, JsonFile, require_store


def status(location: Location) -> dict[str, Any]:
    """The last run's progress and counts.

    `run` is the id of the results that readers see, an earlier run's until this one completes.
    """
    require_store(location)
    manifest = Manifest.current(location)
    progress = JsonFile(location, PROGRESS).read()
    if manifest and (not progress or progress["complete"]):
        finished = manifest.run.model_dump(include={"images", "stages", "date", "version"})
        reliability = manifest.run.reliability
        judged = reliability.model_dump() if reliability else dict.fromkeys(Reliability.model_fields)
        return {"complete": True, "run": manifest.run.id} | finished | judged
    progress = progress or {"images": {}, "stages": {}}
    return {"complete": False, "run": manifest and manifest.run.id} | progress
