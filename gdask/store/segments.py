"""Segments: immutable Zarr groups, each written by one task and checked whenever it is read.

The group's own zarr.json is written last and is the marker. It lists the keys of the segment's items and
the checksum of every other file, so a chunk that is missing never reads as the fill value.
"""

import json
import secrets
import time
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from math import prod
from typing import Any

import numpy as np
from numcodecs import VLenUTF8, Zstd

from gdask.arrays import Arrays
from gdask.errors import DamagedStoreError
from gdask.fingerprints import fingerprint
from gdask.store.location import Entry, Location
from gdask.store.steps import declaration

MARKER = "zarr.json"
TEXT_BYTES = 8  # what a string is taken to weigh, when sizing chunks
LEVEL, NOISE_LEVEL = 1, -20  # of Zstandard
VERIFIED_AT_ONCE = 32  # files


def write_segment(
    location: Location,
    step: str,
    keys: Sequence[str],
    arrays: Arrays,
    cpu_seconds: float,
    about: Mapping[str, Any] | None = None,
) -> str:
    """Write the arrays as declared for the step, then the marker, and return the new segment's path."""
    # No two attempts share a name, so a task that runs twice cannot disturb a reader. Names sort by age.
    path = f"{step}/{time.time_ns() // 1_000_000:011x}{secrets.token_hex(5)}"
    files: dict[str, bytes] = {}
    for name, values in arrays.items():
        files |= _encode(step, name, values)
    location.write_many({f"{path}/{name}": content for name, content in files.items()})
    attributes = {
        "keys": list(keys),
        "cpu_seconds": round(cpu_seconds, 3),
        "files": {name: [len(content), zlib.crc32(content)] for name, content in files.items()},
        "about": about or {},
    }
    location.write(f"{path}/{MARKER}", group_metadata(attributes | {"checksum": fingerprint(attributes)}))
    return path


def group_metadata(attributes: Mapping[str, Any]) -> bytes:
    """The zarr.json of a group with these attributes."""
    return json.dumps({"zarr_format": 3, "node_type": "group", "attributes": attributes}).encode()


def _encode(step: str, name: str, values: np.ndarray) -> dict[str, bytes]:
    """An array's files. Chunks are coded here, since Zarr's event loop takes milliseconds for each array."""
    declared = declaration(step, name)
    is_text = declared.dtype is str
    values = np.asarray(values, np.dtypes.StringDType() if is_text else declared.dtype)
    row_bytes = max(prod(values.shape[1:]), 1) * (TEXT_BYTES if is_text else values.itemsize)
    rows = min(max(declared.chunk_bytes // row_bytes, 1), max(len(values), 1))
    level = NOISE_LEVEL if declared.is_noise else LEVEL
    layout = json.loads(_blank_layout(values.dtype, values.ndim, declared.dimensions, level))
    layout["shape"] = values.shape
    layout["chunk_grid"]["configuration"]["chunk_shape"] = rows, *(max(each, 1) for each in values.shape[1:])
    files = {f"{name}/{MARKER}": json.dumps(layout, indent=2).encode()}
    for index, start in enumerate(range(0, len(values) if values.size else 0, rows)):
        chunk = np.ascontiguousarray(values[start : start + rows])
        if len(chunk) < rows:
            chunk = np.concatenate([chunk, np.zeros((rows - len(chunk), *values.shape[1:]), values.dtype)])
        raw = VLenUTF8().encode(chunk.astype(object)) if is_text else chunk
        files[_chunk_name(name, index, values.ndim)] = Zstd(level, checksum=True).encode(raw)
    return files


@cache
def _blank_layout(dtype: np.dtype, ndim: int, dimensions: tuple[str, ...] | None, level: int) -> bytes:
    """The zarr.json of such an array, but for its shapes."""
    # Slow to import, and readers do without.
    import zarr.codecs
    import zarr.storage

    files: dict[str, Any] = {}
    zarr.create_array(
        zarr.storage.MemoryStore(files),
        shape=(1,) * ndim,
        dtype=dtype,
        compressors=zarr.codecs.ZstdCodec(level=level, checksum=True),
        chunk_key_encoding={"name": "default", "separator": "."},
        dimension_names=dimensions,
    )
    return files[MARKER].to_bytes()


def _chunk_name(name: str, index: int, ndim: int) -> str:
    return f"{name}/c.{index}{'.0' * (ndim - 1)}"


@dataclass(frozen=True)
class Segment:
    """A finished segment, open for reading."""

    location: Location
    path: str
    keys: list[str]
    cpu_seconds: float
    about: dict[str, Any]
    files: dict[str, list[int]] = field(repr=False)  # size and CRC-32
    _layouts: dict[str, Any] = field(default_factory=dict, repr=False, compare=False)

    @classmethod
    def open(cls, location: Location, path: str) -> "Segment":
        """The segment at `path`, or a DamagedStoreError."""
        return cls.from_marker(location, path, location.read(f"{path}/{MARKER}"))

    @classmethod
    def from_marker(cls, location: Location, path: str, marker: bytes | None) -> "Segment":
        """The same, from a marker that has already been read."""
        if marker is None:
            raise _damage(location, path, MARKER, "is missing")
        try:
            attributes = json.loads(marker)["attributes"]
            intact = marker == group_metadata(attributes)
            intact &= attributes.pop("checksum") == fingerprint(attributes)
        except (ValueError, KeyError, TypeError):
            intact = False
        if not intact:
            raise _damage(location, path, MARKER, "fails its checksum")
        return cls(location, path, **attributes)

    @property
    def names(self) -> list[str]:
        """The names of its arrays."""
        return [name.removesuffix(f"/{MARKER}") for name in self.files if name.endswith(MARKER)]

    def read(self, name: str, start: int = 0, stop: int | None = None) -> np.ndarray:
        """Rows start to stop of an array, fetching only the chunks that hold them."""
        layout = self._layout(name)
        shape, rows = layout["shape"], layout["chunk_grid"]["configuration"]["chunk_shape"][0]
        stop = shape[0] if stop is None else min(stop, shape[0])
        is_text = layout["data_type"] == "string"
        dtype = np.dtype(object if is_text else layout["data_type"])
        if start >= stop or 0 in shape:
            return np.zeros((max(stop - start, 0), *shape[1:]), dtype)
        # Decoded here, since Zarr's event loop adds milliseconds to each of a query's small reads.
        first = start // rows
        names = [_chunk_name(name, index, len(shape)) for index in range(first, (stop - 1) // rows + 1)]
        raw = map(Zstd().decode, self._fetch(names))
        chunks = [VLenUTF8().decode(chunk) if is_text else np.frombuffer(chunk, dtype) for chunk in raw]
        return np.concatenate(chunks).reshape(-1, *shape[1:])[start - first * rows : stop - first * rows]

    def _layout(self, name: str) -> dict[str, Any]:
        if name not in self._layouts:
            self._layouts[name] = json.loads(self._fetch([f"{name}/{MARKER}"])[0])
        return self._layouts[name]

    def read_all(self) -> Arrays:
        """Every array, whole."""
        return {name: self.read(name) for name in self.names}

    def touched(self, listing: Mapping[str, Entry]) -> list[str]:
        """The files that the store's listing shows to be missing, resized, or written since the marker."""
        marked = listing[f"{self.path}/{MARKER}"].changed
        entries = {name: listing.get(f"{self.path}/{name}") for name in self.files}
        return [
            name
            for name, entry in entries.items()
            if entry is None or entry.size != self.files[name][0] or entry.changed > marked
        ]

    def verify(self, names: Sequence[str]) -> None:
        """Raise DamagedStoreError unless these files match their checksums."""
        for start in range(0, len(names), VERIFIED_AT_ONCE):
            self._fetch(names[start : start + VERIFIED_AT_ONCE])

    def _fetch(self, names: Sequence[str]) -> list[bytes]:
        contents = []
        fetched = self.location.read_many([f"{self.path}/{name}" for name in names])
        for name, content in zip(names, fetched, strict=True):
            if content is None:
                raise _damage(self.location, self.path, name, "is missing")
            if [len(content), zlib.crc32(content)] != self.files[name]:
                raise _damage(self.location, self.path, name, "fails its checksum")
            contents.append(content)
        return contents


@lru_cache(maxsize=4)
def arrays_of(location: Location, path: str) -> Arrays:
    """All the arrays of a small segment, such as a model or a measure, read once a process."""
    return Segment.open(location, path).read_all()


def _damage(location: Location, path: str, name: str, fault: str) -> DamagedStoreError:
    return DamagedStoreError(
        f"{location.url}/{path}/{name} {fault}. Repeat `gdask run`, with --verify, to repair it.", path
    )
