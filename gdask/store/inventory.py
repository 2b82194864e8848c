"""The inventory of a store: its finished segments, and which of them holds the work with each key."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from gdask.errors import DamagedStoreError
from gdask.store.location import Location
from gdask.store.segments import MARKER, Segment
from gdask.store.steps import STEP_FOLDERS

# A store this small is read whole before each run, which finds even damage that left no trace in the listing.
VERIFIED_BYTES = 1 << 28
MARKERS_AT_ONCE = 256


class SegmentRow(NamedTuple):
    """Where one item's output lies."""

    segment: str
    row: int


class Inventory:
    """Every finished, undamaged segment, and the place of each key. Of two places, the later counts."""

    def __init__(self, location: Location, verify: bool = False) -> None:
        self.location = location
        self.is_verifying = verify  # The photographs are then read again too.
        self.segments: dict[str, Segment] = {}
        self.damage: list[str] = []
        self._places: dict[str, SegmentRow] = {}
        listing = location.listing()
        verify = verify or sum(entry.size for entry in listing.values()) < VERIFIED_BYTES
        paths = sorted(name.removesuffix(f"/{MARKER}") for name in listing if is_marker(name))
        for path, marker in markers(location, paths):
            if marker is None:  # Another run has just discarded it.
                continue
            try:
                segment = Segment.from_marker(location, path, marker)
                touched = segment.touched(listing)
                segment.verify(list(segment.files) if verify else touched)
                if touched:
                    # As in a copied store. A newer marker spares the next run from reading them again.
                    location.write(f"{path}/{MARKER}", marker)
                self.add(segment)
            except DamagedStoreError as error:
                self.discard(error)

    def add(self, segment: Segment) -> None:
        """Take in a new segment."""
        self.segments[segment.path] = segment
        self._places.update((key, SegmentRow(segment.path, row)) for row, key in enumerate(segment.keys))

    def discard(self, error: DamagedStoreError) -> None:
        """Remove a damaged segment's marker, which makes it work still to be done."""
        self.damage.append(error.segment)
        self.location.remove([f"{error.segment}/{MARKER}"])
        if segment := self.segments.pop(error.segment, None):
            self.forget([key for key in segment.keys if key in self and self[key].segment == segment.path])

    def forget(self, keys: Iterable[str]) -> None:
        """Have this run do that work again."""
        for key in keys:
            self._places.pop(key, None)

    def lost(self, paths: Iterable[str]) -> list[DamagedStoreError]:
        """An error for each of these segments that has been removed since the inventory was taken."""
        faults = []
        for path, marker in markers(self.location, sorted(paths)):
            if marker is None:
                faults.append(DamagedStoreError(f"{self.location.url}/{path} has been removed.", path))
        return faults

    def __contains__(self, key: str) -> bool:
        return key in self._places

    def __getitem__(self, key: str) -> SegmentRow:
        return self._places[key]

    def segment_of(self, key: str) -> Segment:
        """The segment that holds this key."""
        return self.segments[self[key].segment]

    def cpu_seconds(self, keys: Iterable[str]) -> float:
        """What it cost to make the segments that hold these keys."""
        return sum(self.segments[path].cpu_seconds for path in {self[key].segment for key in keys})


def markers(location: Location, paths: Sequence[str]) -> Iterator[tuple[str, bytes | None]]:
    """Each segment's path with its marker, or with None if it has none."""
    for start in range(0, len(paths), MARKERS_AT_ONCE):
        some = paths[start : start + MARKERS_AT_ONCE]
        yield from zip(some, location.read_many([f"{path}/{MARKER}" for path in some]), strict=True)


def is_marker(name: str) -> bool:
    """Whether a file of the store is a segment's marker."""
    step, *rest = name.split("/")
    return step in STEP_FOLDERS and rest[1:] == [MARKER]
