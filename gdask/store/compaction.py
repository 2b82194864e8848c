"""Rewrites the `prepare` segments that hold removed or replaced images, without those."""

import numpy as np

from gdask.arrays import Arrays
from gdask.store.location import Location
from gdask.store.manifest import Manifest
from gdask.store.packed_ink import PIXELS_A_BYTE
from gdask.store.prepared import IMAGE_FIELDS
from gdask.store.root import CURRENT, JsonFile
from gdask.store.segments import Segment, write_segment


def compact(location: Location, manifest: Manifest) -> int:
    """Publish the same run on segments that hold only its images. Returns the bytes that it wrote."""
    paths, written = list(manifest.run.paths.prepare), []
    images = manifest.columns("segment", "row")
    rows = images["row"].to_numpy().copy()
    for number, own in images.groupby("segment").indices.items():
        if number < 0:
            continue
        segment = Segment.open(location, paths[number])
        used, places = np.unique(rows[own], return_inverse=True)
        # The next run replaces all segments of format 1 anyway.
        if len(used) < len(segment.keys) and "packed_ink" in segment.names:
            paths[number], rows[own] = _rewritten(segment, used), places
            written.append(paths[number])
    if written:
        old = manifest.segment
        about = old.about | {"paths": old.about["paths"] | {"prepare": paths}}
        written.append(
            write_segment(location, "manifest", old.keys, old.read_all() | {"row": rows}, 0, about)
        )
        JsonFile(location, CURRENT).write({"manifest": written[-1]})
    return sum(size for path in written for size, _ in Segment.open(location, path).files.values())


def _rewritten(segment: Segment, rows: np.ndarray) -> str:
    about = {name: [values[row] for row in rows] for name, values in segment.about.items()}
    keys, seconds = [segment.keys[row] for row in rows], segment.cpu_seconds * len(rows) / len(segment.keys)
    return write_segment(
        segment.location, "prepare", keys, _images_at(segment.read_all(), rows), seconds, about
    )


def _images_at(arrays: Arrays, rows: np.ndarray) -> Arrays:
    """The arrays of a `prepare` segment, with only the images in these rising rows."""
    images, pieces, writings = (arrays[name] for name in ("images", "pieces", "writings"))
    parts = {
        ("images", "previews"): (np.arange(len(images)), images[:, IMAGE_FIELDS.index("preview_bytes")]),
        ("pieces", "outline_steps"): (pieces[:, 0], pieces[:, 1]),
        ("writings", "packed_ink"): (
            writings[:, 0],
            np.ceil(writings[:, 1] * writings[:, 2] / PIXELS_A_BYTE),
        ),
    }
    kept = {}
    for (table, values), (owners, lengths) in parts.items():
        is_kept = np.isin(owners, rows)
        kept[table], kept[values] = (
            arrays[table][is_kept],
            arrays[values][is_kept.repeat(lengths.astype(int))],
        )
    for table in ("pieces", "writings"):
        kept[table][:, 0] = np.searchsorted(rows, kept[table][:, 0])
    return kept
