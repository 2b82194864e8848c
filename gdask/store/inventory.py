"""Which work a store already holds."""

from collections.abc import Iterable
from typing import NamedTuple

from gdask.errors import DamagedStoreError
from gdask.store.location import Location
from gdask.store.schema import STEPS
from gdask.store.segments import MARKER, Segment

# A store this small is read whole before each run, which finds even damage that left no trace in the listing.
VERIFIED_BYTES = 1 << 29
MARKERS_AT_ONCE = 256


class Place(NamedTuple):
    segment: str
    row: int


class Inventory:
    """Every finished, undamaged segment, and the place of each key."""

    def __init__(self, location: Location, verify: bool = False) -> None:
        self.location = location
        self.segments: dict[str, Segment] = {}
        self.damage: list[str] = []
        self._places: dict[str, Place] = {}
        listing = location.listing()
        verify = verify or sum(entry.size for entry in listing.values()) < VERIFIED_BYTES
        markers = sorted(
            (name for name in listing if _is_marker(name)), key=lambda n: (listing[n].changed, n)
        )
        for start in range(0, len(markers), MARKERS_AT_ONCE):
            names = markers[start : start + MARKERS_AT_ONCE]
            for name, marker in zip(names, location.read_many(names), strict=True):
                try:
                    segment = Segment.from_marker(location, name.removesuffix(f"/{MARKER}"), marker)
                    segment.verify(listing, verify)
                    self.add(segment)
                except DamagedStoreError as error:
                    self.discard(error)

    def add(self, segment: Segment) -> None:
        self.segments[segment.path] = segment
        self._places.update((key, Place(segment.path, row)) for row, key in enumerate(segment.keys))

    def discard(self, error: DamagedStoreError) -> None:
        """Without its marker, a damaged segment is work still to be done."""
        self.damage.append(error.segment)
        self.location.remove([f"{error.segment}/{MARKER}"])
        if segment := self.segments.pop(error.segment, None):
            for key in segment.keys:
                self._places.pop(key, None)

    def __contains__(self, key: str) -> bool:
        return key in self._places

    def __getitem__(self, key: str) -> Place:
        return self._places[key]

    def segment_of(self, key: str) -> Segment:
        return self.segments[self[key].segment]

    def cpu_seconds(self, keys: Iterable[str]) -> float:
        """What it cost to make the segments that hold these keys."""
        return sum(self.segments[path].cpu_seconds for path in {self[key].segment for key in keys})


def _is_marker(name: str) -> bool:
    step, *rest = name.split("/")
    return step in STEPS and rest[1:] == [MARKER]
