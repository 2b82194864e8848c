import io
import struct

import pytest
import tifffile
from PIL import Image

from gdask.images import limits
from gdask.images.decode import decode
from tests.catalogue.files import encoded, picture

PIXELS = picture()
GREY = PIXELS[..., 0]


def exif(across=None, down=None, unit=None):
    tags = Image.Exif()
    tags.update(
        {tag: value for tag, value in {271: "camera", 282: across, 283: down, 296: unit}.items() if value}
    )
    return tags.tobytes()


def jfif(unit, across, down, **options):
    data = encoded(PIXELS, "JPEG", **options)
    return data[:13] + struct.pack(">BHH", unit, across, down) + data[18:]


def tiff(samples=PIXELS, **options):
    tifffile.imwrite(file := io.BytesIO(), samples, **options)
    return file.getvalue()


def box(kind, content):
    return struct.pack(">I", 8 + len(content)) + kind + content


def jp2(**boxes):
    """Each box is (numerator, denominator, exponent) down, then the same across, in pixels a metre."""
    data = encoded(PIXELS, "JPEG2000")
    start = data.index(b"jp2h") - 4
    end = start + int.from_bytes(data[start : start + 4])
    stated = b"".join(
        box(kind.encode(), struct.pack(">HHHHbb", *down[:2], *across[:2], down[2], across[2]))
        for kind, (down, across) in boxes.items()
    )
    return data[:start] + box(b"jp2h", data[start + 8 : end] + box(b"res ", stated)) + data[end:]


DPI_400, DPI_72 = (40000, 254, 2), (7200, 254, 2)
STATED = {
    "jfif": lambda: jfif(1, 400, 400),
    "jfif before exif": lambda: jfif(1, 400, 400, exif=exif(72, 72, 2)),
    "jpeg, exif": lambda: jfif(0, 1, 1, exif=exif(400, 400, 2)),
    "jpeg, exif with the default unit": lambda: jfif(0, 1, 1, exif=exif(400, 400)),
    "jpeg, exif in centimetres": lambda: jfif(0, 1, 1, exif=exif(157.48, 157.48, 3)),
    "png": lambda: encoded(PIXELS, dpi=(400, 400)),
    "png, exif": lambda: encoded(PIXELS, exif=exif(400, 400, 2)),
    "bmp": lambda: encoded(PIXELS, "BMP", dpi=(400, 400)),
    "webp": lambda: encoded(PIXELS, "WEBP", exif=exif(400, 400, 2)),
    "tiff": lambda: tiff(resolution=(400, 400), resolutionunit="inch"),
    "tiff in centimetres": lambda: tiff(resolution=(157.48, 157.48), resolutionunit="centimeter"),
    "tiff, bitonal": lambda: encoded(GREY > 127, "TIFF", dpi=(400, 400), compression="group4"),
    "jp2, capture": lambda: jp2(resc=(DPI_400, DPI_400)),
    "jp2, display": lambda: jp2(resd=(DPI_400, DPI_400)),
    "jp2, capture before display": lambda: jp2(resd=(DPI_72, DPI_72), resc=(DPI_400, DPI_400)),
}
UNKNOWN = {
    **{
        kind: lambda kind=kind: encoded(PIXELS, kind)
        for kind in ("JPEG", "PNG", "TIFF", "JPEG2000", "WEBP", "GIF")
    },
    "jfif, unitless": lambda: jfif(0, 400, 400),
    "jfif, zero": lambda: jfif(1, 0, 0),
    "jfif, unequal": lambda: jfif(1, 400, 200),
    "exif, silent": lambda: jfif(0, 1, 1, exif=exif()),
    "exif, unitless": lambda: jfif(0, 1, 1, exif=exif(400, 400, 1)),
    "exif, unequal": lambda: jfif(0, 1, 1, exif=exif(400, 200, 2)),
    "exif, damaged": lambda: jfif(0, 1, 1, exif=b"Exif\0\0nonsense"),
    "png, unequal": lambda: encoded(PIXELS, dpi=(400, 200)),
    "tiff, unitless": lambda: tiff(resolution=(400, 400), resolutionunit="none"),
    "tiff, unequal": lambda: tiff(resolution=(204, 196), resolutionunit="inch"),
    "jp2, unequal": lambda: jp2(resc=(DPI_400, DPI_72)),
    "jp2, divided by zero": lambda: jp2(resc=((1, 0, 0), (1, 0, 0))),
}


@pytest.mark.parametrize("name", STATED)
def test_the_stated_resolution_is_of_the_original_pixels(name, monkeypatch):
    monkeypatch.setattr(limits, "MAX_KEPT_PIXELS", 1000)
    photograph = decode(STATED[name]())
    assert (photograph.reduction, photograph.dpi) == (2, pytest.approx(400, abs=0.02))


def test_jfif_may_count_in_centimetres():
    assert decode(jfif(2, 100, 100)).dpi == pytest.approx(254)


@pytest.mark.parametrize("name", UNKNOWN)
def test_a_resolution_that_is_absent_unitless_or_unequal_is_unknown(name):
    assert decode(UNKNOWN[name]()).dpi is None


def test_each_page_of_a_tiff_has_its_own_resolution():
    with tifffile.TiffWriter(file := io.BytesIO()) as writer:
        for dpi in (300, 600):
            writer.write(PIXELS, resolution=(dpi, dpi), resolutionunit="inch")
    assert [decode(file, page).dpi for page in (1, 2)] == [300, 600]
