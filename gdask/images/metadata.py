"""The orientation and resolution that a file states. Damaged metadata counts as absent."""

import math
from collections.abc import Mapping
from typing import Any

from PIL import Image
from PIL.ExifTags import Base as Tag

# Keyed by the ResolutionUnit of TIFF and EXIF: inch (the default) and centimetre. 1 means no unit.
INCH = 2
UNITS_PER_INCH = {INCH: 1.0, 3: 2.54}
# Two resolutions this close differ only by a writer's rounding.
TOLERANCE = 1e-3

Tags = Mapping[int, Any]


def exif_of(image: Image.Image) -> Tags:
    """The EXIF tags that gdask uses, by number."""
    try:
        exif = image.getexif()
        wanted = (Tag.Orientation, Tag.XResolution, Tag.YResolution, Tag.ResolutionUnit)
        return {tag: exif[tag] for tag in wanted if tag in exif}
    except Exception:
        return {}


def orientation_in(tags: Tags) -> int:
    """The EXIF orientation, where 1 is upright."""
    try:
        return int(tags.get(Tag.Orientation, 1))
    except (TypeError, ValueError, ArithmeticError):
        return 1


def dpi_in(tags: Tags) -> float | None:
    """Pixels an inch by TIFF or EXIF tags, whose fractions may be numbers or pairs."""
    try:
        units = UNITS_PER_INCH[tags.get(Tag.ResolutionUnit, INCH)]
        stated = (tags[Tag.XResolution], tags[Tag.YResolution])
        across, down = (each[0] / each[1] if isinstance(each, tuple) else float(each) for each in stated)
    except (LookupError, TypeError, ValueError, ArithmeticError):
        return None
    return square_dpi(across * units, down * units)


def square_dpi(across: float, down: float) -> float | None:
    """The resolution if it is positive and the same both ways, or else None."""
    return float(across) if 0 < across < math.inf and math.isclose(across, down, rel_tol=TOLERANCE) else None
