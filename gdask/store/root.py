"""The files at the top of a store: its format, its current run, and the last run's request and progress."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from gdask.errors import DamagedStoreError, InputError
from gdask.fingerprints import fingerprint
from gdask.store.location import PARTIAL, Location
from gdask.store.segments import MARKER, group_metadata
from gdask.store.steps import FORMAT, STEPS

CURRENT, REQUEST, PROGRESS = "current.json", "request.json", "progress.json"
# What desktops and disks put into a folder that its owner thinks empty.
CLUTTER = (".DS_Store", "Thumbs.db", "desktop.ini", "lost+found")


def is_store(location: Location) -> bool:
    """Whether there is a store here. A place that holds anything else is an InputError."""
    marker = location.read(MARKER)
    try:
        version = json.loads(marker or b"")["attributes"]["gdask_format"]
    except (ValueError, KeyError, TypeError):
        version = None
    if isinstance(version, int):
        if version > FORMAT:
            raise InputError(
                f"{location.url}: this store has format {version}, and this gdask reads up to {FORMAT}. "
                "Upgrade gdask."
            )
        return True
    others = [name for name in location.children() if name not in CLUTTER and not name.endswith(PARTIAL)]
    if REQUEST in others:
        with suppress(DamagedStoreError):
            if JsonFile(location, REQUEST).read():  # Only the marker is damaged, and a run writes it anew.
                return True
    if others and (marker is not None or location.read(MARKER) is None):
        raise InputError(
            f'{location.url}: not a gdask store, and it holds "{min(others)}". Name a new or an empty folder.'
        )
    return bool(others)  # Another run has just made it.


def require_store(location: Location) -> None:
    """Raise unless there is a store here."""
    if not is_store(location):
        raise InputError(f"{location.url}: there is no store here. `gdask run SOURCE STORE` makes one.")


def create_store(location: Location) -> None:
    """Make a store, or mend the groups of one that exists and mark it as of today's format."""
    groups = {MARKER: group_metadata({"gdask_format": FORMAT})}
    groups |= {f"{step}/{MARKER}": group_metadata({}) for step in STEPS}
    for (name, content), found in zip(groups.items(), location.read_many(list(groups)), strict=True):
        if found != content:
            location.write(name, content)


@dataclass(frozen=True)
class JsonFile:
    """A JSON file that is replaced in one step, with a checksum."""

    location: Location
    name: str

    def write(self, content: dict[str, Any]) -> None:
        self.location.write(self.name, json.dumps(content | {"checksum": fingerprint(content)}).encode())

    def read(self) -> dict[str, Any] | None:
        data = self.location.read(self.name)
        if data is None:
            return None
        try:
            content = json.loads(data)
            if content.pop("checksum") == fingerprint(content):
                return content
        except (ValueError, KeyError, TypeError, AttributeError):
            pass
        message = f"{self.location.url}/{self.name} fails its checksum. Repeat `gdask run` to repair it."
        raise DamagedStoreError(message)
