"""Files that hold an ordinary picture in an unusual way."""

import io
import struct

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms
from PIL.PngImagePlugin import PngInfo

from gdask.errors import UnreadableImageError
from gdask.images.decode import decode, stated_pixels
from gdask.images.tiff_pages import tiff_pages
from tests.catalogue.files import encoded
from tests.images.test_decode import COLOUR, GREY, SMOOTH, in_colour, tiff

TWELVE_BITS = SMOOTH.astype(np.uint16) << 4


def behind_a_thumbnail(picture=COLOUR, marked=True, orientation=1, bigtiff=False, subifds=2, **options):
    with tifffile.TiffWriter(file := io.BytesIO(), bigtiff=bigtiff) as writer:
        tags = [(274, "H", 1, orientation)]
        writer.write(COLOUR[::4, ::4], subifds=subifds, subfiletype=int(marked), extratags=tags)
        if subifds:
            writer.write(COLOUR[::2, ::2], subfiletype=1)
        writer.write(picture, resolution=(400, 400), **options)
    return file.getvalue()


def floats(white, dtype=np.float32, black=0):
    return (black + (COLOUR + 0.25) / 255.25 * (white - black)).astype(dtype)


def with_outliers():
    samples = floats(1)
    samples[0, :3, 0] = 1.02, 37, np.inf  # They are white in the picture.
    return samples


def png_with_xmp():
    (chunks := PngInfo()).add_itxt("XML:com.adobe.xmp", "history " * 300_000, zip=True)
    return encoded(COLOUR, pnginfo=chunks)


def rgb_tiff(samples):
    return tiff(samples, photometric="rgb")


EXACT = {
    "subifd": behind_a_thumbnail,
    "subifd, unmarked thumbnail": lambda: behind_a_thumbnail(marked=False),
    "subifd, turned": lambda: behind_a_thumbnail(COLOUR[::-1, ::-1], orientation=3),
    "unmarked thumbnail first": lambda: behind_a_thumbnail(marked=False, subifds=None),
    "floats to 1, with outliers": lambda: rgb_tiff(with_outliers()),
    "floats to 255": lambda: rgb_tiff(COLOUR.astype(np.float16)),
    "floats to 100": lambda: rgb_tiff(floats(100, np.float64)),
    "floats to 7": lambda: rgb_tiff(floats(7)),
    "floats to 65535": lambda: rgb_tiff(COLOUR * np.float32(257)),
    "floats from -1": lambda: rgb_tiff(floats(1, black=-1)),
    "signed, 15 bits": lambda: rgb_tiff(COLOUR.astype(np.int16) << 7),
    "signed, 16 bits": lambda: rgb_tiff((COLOUR * np.int32(257) - 2**15).astype(np.int16)),
    "png, 12 bits in 16": lambda: imagecodecs.png_encode(COLOUR.astype(np.uint16) << 4),
    "png, 10 bits in 16, with alpha": lambda: imagecodecs.png_encode(
        np.dstack([COLOUR.astype(np.uint16) << 2, np.full(GREY.shape, 65535, np.uint16)])
    ),
    "png, megabytes of xmp": png_with_xmp,
    "png, a large profile": lambda: encoded(COLOUR, icc_profile=bytes(2 << 20)),
}


@pytest.mark.parametrize("name", EXACT)
def test_it_gives_the_pixels_of_its_plain_twin(name):
    assert np.array_equal(decode(EXACT[name]()).pixels, COLOUR)


def test_grey_of_12_bits_in_a_png():
    assert np.array_equal(decode(encoded(GREY.astype(np.uint16) << 4)).pixels, in_colour(GREY))


def test_a_subifd_is_the_one_page_with_its_own_size_and_resolution():
    file = io.BytesIO(behind_a_thumbnail())
    assert (tiff_pages(file), stated_pixels(file), decode(file).dpi) == ([0], GREY.size, 400)


def test_megabytes_of_xmp_change_nothing_in_a_jpeg():
    plain, body = encoded(SMOOTH, "JPEG"), b"http://ns.adobe.com/xmp/extension/\0" + b"history " * 8000
    segment = b"\xff\xe1" + struct.pack(">H", len(body) + 2) + body
    assert decode(plain[:2] + segment * 100 + plain[2:]).digest == decode(plain).digest


def lab():
    """SMOOTH as Little CMS converts it, with a* and b* signed."""
    profiles = ImageCms.createProfile("sRGB"), ImageCms.createProfile("LAB")
    image = ImageCms.profileToProfile(Image.fromarray(SMOOTH), *profiles, outputMode="LAB")
    return tifffile.imread(io.BytesIO(encoded(image, "TIFF")))


def jpeg_12(samples=TWELVE_BITS):
    return imagecodecs.jpeg8_encode(samples, level=95, bitspersample=12)


CLOSE = {
    "jpeg, 12 bits": jpeg_12,
    "tiff, jpeg of 12 bits": lambda: tiff(
        TWELVE_BITS, compression="jpeg", bitspersample=12, photometric="rgb"
    ),
    "subifd, jpeg": lambda: behind_a_thumbnail(SMOOTH, compression="jpeg"),
    "subifd, jpeg, big": lambda: behind_a_thumbnail(SMOOTH, compression="jpeg", bigtiff=True),
    "lab": lambda: tiff(lab(), photometric="cielab"),
    "lab, 16 bits": lambda: tiff(lab() * np.uint16([257, 256, 256]), photometric="cielab"),
    "lab, planes": lambda: tiff(np.moveaxis(lab(), 2, 0), photometric="cielab", planarconfig=2),
    "icc lab": lambda: tiff(lab() ^ np.uint8([0, 128, 128]), photometric="icclab"),
    "icc lab, 16 bits": lambda: tiff(
        (lab() ^ np.uint8([0, 128, 128])) * np.uint16(256), photometric="icclab"
    ),
}


@pytest.mark.parametrize("name", CLOSE)
def test_a_lossy_form_comes_close_and_fails_if_truncated(name):
    data = CLOSE[name]()
    assert np.abs(decode(data).pixels - SMOOTH.astype(float)).mean() < (1 if "lab" in name else 2)
    with pytest.raises(UnreadableImageError):
        decode(data[: -len(data) // 20])


def test_a_grey_jpeg_of_12_bits_keeps_its_orientation_and_the_limit():
    (exif := Image.Exif())[274] = 3
    data, body = jpeg_12(TWELVE_BITS[::-1, ::-1, 0].copy()), exif.tobytes()
    data = data[:2] + b"\xff\xe1" + struct.pack(">H", len(body) + 2) + body + data[2:]
    assert np.abs(decode(data).pixels - SMOOTH[..., :1].astype(float)).mean() < 1
    with pytest.raises(UnreadableImageError, match="past the limit"):
        decode(data, max_pixels=GREY.size - 1)
