"""Stores the leaves' records. Their arrays are numbered, since a user's column may have any name."""

from typing import Any

from gdask.arrays import Arrays
from gdask.store.segments import Segment


def pack_records(fields: Arrays) -> tuple[Arrays, dict[str, Any]]:
    """The arrays of a `records` segment, and what its marker says."""
    return {
        _array(number, values.dtype == object): values for number, values in enumerate(fields.values())
    }, {"fields": list(fields)}


def read_records(segment: Segment) -> Arrays:
    """An array for each field, with a value for each leaf."""
    return {
        name: segment.read(_array(number, _array(number, True) in segment.names))
        for number, name in enumerate(segment.about["fields"])
    }


def _array(number: int, is_text: bool) -> str:
    return f"text_{number}" if is_text else f"number_{number}"
