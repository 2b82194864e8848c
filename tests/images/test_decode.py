import io
import re
import struct
import zlib

import cv2
import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from gdask.errors import UnreadableImageError
from gdask.images import jpeg2000, limits
from gdask.images.decode import decode
from tests.catalogue.files import encoded, picture

COLOUR = picture(67, 93)
COLOUR[:8, :8] = 255
GREY = np.ascontiguousarray(COLOUR[..., 1])
BITONAL = GREY > 127
SMOOTH = cv2.resize(picture(3, 4), (93, 67), interpolation=cv2.INTER_CUBIC)


def tiff(samples, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, samples, **options)
    return file.getvalue()


def pyramid(marked):
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        for step in (1, 2, 4):
            writer.write(COLOUR[::step, ::step], tile=(16, 16), subfiletype=int(marked and step > 1))
    return file.getvalue()


def deep(samples):
    return samples.astype(np.uint16) * 257


def lossless_jp2(samples, **options):
    return imagecodecs.jpeg2k_encode(samples, reversible=True, **options)


def cmyk():
    return np.dstack([255 - COLOUR, np.zeros_like(GREY)])


def in_colour(grey):
    return np.dstack([grey] * 3)


COLOUR_FORMS = {
    "png": lambda: encoded(COLOUR),
    "png, 16 bits": lambda: imagecodecs.png_encode(deep(COLOUR)),
    "png, opaque alpha": lambda: encoded(np.dstack([COLOUR, np.full_like(GREY, 255)])),
    "bmp": lambda: encoded(COLOUR, "BMP"),
    "webp": lambda: encoded(COLOUR, "WEBP", lossless=True),
    "jp2": lambda: encoded(COLOUR, "JPEG2000"),
    "jp2, tiled": lambda: encoded(COLOUR, "JPEG2000", tile_size=(32, 32)),
    "jp2, 16 bits": lambda: lossless_jp2(deep(COLOUR)),
    "j2k": lambda: lossless_jp2(COLOUR, codecformat="j2k"),
    "tiff": lambda: tiff(COLOUR),
    "tiff, lzw": lambda: encoded(COLOUR, "TIFF", compression="tiff_lzw"),
    "tiff, tiled": lambda: tiff(COLOUR, tile=(16, 32), compression="zlib"),
    "tiff, big": lambda: tiff(COLOUR, bigtiff=True),
    "tiff, 16 bits": lambda: tiff(deep(COLOUR)),
    "tiff, 16 bits, big-endian": lambda: tiff(deep(COLOUR), byteorder=">"),
    "tiff, 16 bits, planes": lambda: tiff(np.moveaxis(deep(COLOUR), 2, 0), photometric="rgb", planarconfig=2),
    "tiff, cmyk": lambda: tiff(cmyk(), photometric="separated"),
    "tiff, pyramid": lambda: pyramid(marked=True),
    "tiff, unmarked pyramid": lambda: pyramid(marked=False),
}
GREY_FORMS = {
    "png": lambda: encoded(GREY),
    "png, 16 bits": lambda: encoded(deep(GREY)),
    "png, palette": lambda: encoded(Image.fromarray(GREY).convert("P")),
    "gif": lambda: encoded(GREY, "GIF"),
    "jp2": lambda: encoded(GREY, "JPEG2000"),
    "jp2, 16 bits": lambda: lossless_jp2(deep(GREY)),
    "tiff, palette": lambda: encoded(Image.fromarray(GREY).convert("P"), "TIFF"),
    "tiff, 16 bits": lambda: tiff(deep(GREY)),
    "tiff, 12 bits in 16": lambda: tiff(GREY.astype(np.uint16) << 4),
    "tiff, float": lambda: tiff((GREY / 255).astype(np.float32)),
    "tiff, zero is white": lambda: tiff(deep(255 - GREY), photometric="miniswhite"),
}
BITONAL_FORMS = {
    "png": lambda: encoded(BITONAL),
    "tiff, group 4": lambda: encoded(BITONAL, "TIFF", compression="group4"),
    "tiff, zero is white": lambda: tiff(~BITONAL, photometric="miniswhite"),
}
LOSSLESS = [
    pytest.param(make, wanted, id=f"{kind} {name}")
    for kind, forms, wanted in (
        ("colour", COLOUR_FORMS, COLOUR),
        ("grey", GREY_FORMS, in_colour(GREY)),
        ("bitonal", BITONAL_FORMS, in_colour(BITONAL * np.uint8(255))),
    )
    for name, make in forms.items()
]
LOSSY = {
    "jpeg": lambda: encoded(SMOOTH, "JPEG", quality=95),
    "jpeg, progressive": lambda: encoded(SMOOTH, "JPEG", quality=95, progressive=True),
    "jpeg, cmyk": lambda: encoded(Image.fromarray(SMOOTH).convert("CMYK"), "JPEG", quality=95),
    "jpeg with a preview": lambda: encoded(
        SMOOTH, "MPO", quality=95, save_all=True, append_images=[Image.new("RGB", (8, 8))]
    ),
    "webp": lambda: encoded(SMOOTH, "WEBP", quality=95),
    "jp2": lambda: encoded(SMOOTH, "JPEG2000", irreversible=True),
    "tiff, jpeg tiles": lambda: tiff(SMOOTH, compression="jpeg", tile=(32, 32)),
}


@pytest.fixture
def halving(monkeypatch):
    """Treats the small pictures here as large ones are treated."""
    monkeypatch.setattr(limits, "MAX_KEPT_PIXELS", 2000)


def halved(pixels):
    height, width = pixels.shape[0] // 2, pixels.shape[1] // 2
    return pixels[: 2 * height, : 2 * width].reshape(height, 2, width, 2, -1).mean(axis=(1, 3))


@pytest.mark.parametrize(("make", "wanted"), LOSSLESS)
def test_every_lossless_form_gives_the_same_pixels(make, wanted):
    photograph = decode(make())
    assert np.array_equal(photograph.pixels, wanted)
    assert (photograph.digest, photograph.reduction) == (decode(encoded(wanted)).digest, 1)


@pytest.mark.parametrize(
    ("make", "wanted"), [each for each in LOSSLESS if not re.search("jp2|j2k|pyramid", each.id)]
)
def test_every_lossless_form_without_levels_is_reduced_alike(halving, make, wanted):
    photograph = decode(make())
    assert np.abs(photograph.pixels - halved(wanted)).max() <= 0.5
    assert (photograph.digest, photograph.reduction) == (decode(encoded(wanted)).digest, 2)


@pytest.mark.parametrize("samples", [SMOOTH, deep(SMOOTH)], ids=["8 bits", "16 bits"])
def test_a_lossless_jpeg_2000_is_read_at_its_own_level(halving, samples):
    photograph = decode(lossless_jp2(samples))
    assert (photograph.pixels.shape, photograph.reduction) == ((34, 47, 3), 2)
    assert np.abs(photograph.pixels - SMOOTH[::2, ::2].astype(float)).mean() < 3


@pytest.mark.parametrize("orientation", [1, 6])
@pytest.mark.parametrize("compression", [None, "jpeg"])
@pytest.mark.parametrize("layout", ["marked", "unmarked", "subifds"])
def test_a_pyramid_is_read_at_its_own_level_of_its_own_page(halving, layout, compression, orientation):
    file, options = io.BytesIO(), {"tile": (16, 16), "compression": compression, "metadata": None}
    with tifffile.TiffWriter(file) as writer:
        for page in (1, 2):
            full = {"extratags": [(274, "H", 1, orientation)], "resolution": (300, 300)}
            writer.write(COLOUR, subifds=2 if layout == "subifds" else None, **full, **options)
            for step in (2, 4):
                level = np.full_like(COLOUR[::step, ::step], 100 * page + 10 * step)
                writer.write(level, subfiletype=int(layout != "unmarked"), **options)
    for page in (1, 2):
        photograph = decode(file.getvalue(), page)
        assert photograph.pixels.shape == ((34, 47, 3) if orientation == 1 else (47, 34, 3))
        assert np.abs(photograph.pixels - (100.0 * page + 20)).mean() < 3
        assert (photograph.reduction, photograph.dpi) == (2, 300)


def test_another_picture_has_another_digest():
    assert decode(encoded(picture(seed=1))).digest != decode(encoded(picture(seed=2))).digest


@pytest.mark.parametrize("name", LOSSY)
def test_lossy_forms_come_close(name):
    assert np.abs(decode(LOSSY[name]()).pixels - SMOOTH.astype(float)).mean() < 3


@pytest.mark.parametrize("name", LOSSY)
def test_lossy_forms_come_close_when_reduced(halving, name):
    photograph = decode(LOSSY[name]())
    assert np.abs(photograph.pixels[:33, :46] - halved(SMOOTH)).mean() < 4
    assert photograph.reduction == 2


def test_white_stays_white_in_a_deep_jpeg_2000_too_large_to_decode_whole(halving, monkeypatch):
    monkeypatch.setattr(jpeg2000, "MAX_WHOLE_PIXELS", 2000)
    scan = np.full((64, 96, 3), 65535, np.uint16)
    scan[16:48, 24:72] = 20000
    pixels = decode(imagecodecs.jpeg2k_encode(scan, reversible=True, resolutions=3)).pixels
    assert pixels[:4].min() == 255
    assert (pixels[12:20, 16:32] == 78).all()


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
def test_the_orientation_is_applied(kind, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    data = encoded(COLOUR, kind, exif=exif.tobytes())
    stored = Image.open(io.BytesIO(encoded(COLOUR, kind))).convert("RGB")
    stored.getexif()[274] = orientation
    wanted = np.asarray(ImageOps.exif_transpose(stored))
    assert wanted.shape[0] == (93 if orientation > 4 else 67)
    assert np.array_equal(decode(data).pixels, wanted)


@pytest.mark.parametrize("orientation", range(2, 9))
def test_a_turned_file_is_reduced_like_its_upright_copy(halving, orientation):
    image = Image.fromarray(COLOUR)
    image.getexif()[274] = orientation
    upright = np.asarray(ImageOps.exif_transpose(image))
    assert decode(encoded(COLOUR, exif=image.getexif())).digest == decode(encoded(upright)).digest


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "WEBP", "JPEG2000", "GIF"])
def test_transparency_is_kept_as_the_outline(kind):
    inside = np.pad(np.ones((47, 73), bool), 10)
    cut_out = np.dstack([in_colour(GREY & 0xF0), inside * np.uint8(255)])
    assert np.array_equal(decode(encoded(cut_out, kind, lossless=True)).pixels, cut_out * inside[..., None])


def test_a_tiff_of_several_pages_needs_a_page_that_it_has():
    data = encoded(COLOUR, "TIFF", save_all=True, append_images=[Image.fromarray(BITONAL)])
    assert np.array_equal(decode(data, page=2).pixels[..., 0] > 0, BITONAL)
    with pytest.raises(UnreadableImageError, match="a TIFF of 2 pages"):
        decode(data)
    with pytest.raises(UnreadableImageError, match="no page 3"):
        decode(data, page=3)


@pytest.mark.parametrize("make", [*COLOUR_FORMS.values(), *LOSSY.values()], ids=[*COLOUR_FORMS, *LOSSY])
@pytest.mark.parametrize("share", [0.02, 0.3, 0.55])
def test_a_truncated_file_fails_for_good(make, share):
    data = make()
    with pytest.raises(UnreadableImageError) as failure:
        decode(data[: int(share * len(data))])
    assert not failure.value.transient


@pytest.mark.parametrize(
    ("data", "reason"),
    [(b"", "the file is empty"), (b"\n<html>", "an HTML"), (b"%PDF-1.7", "not a readable JPEG")],
)
def test_a_file_that_is_no_image_says_what_it_is(data, reason):
    with pytest.raises(UnreadableImageError, match=reason):
        decode(data)


def png_claiming(width, height):
    data = encoded(COLOUR)
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


def jpeg_claiming(width, height):
    return encoded(COLOUR, "JPEG").replace(struct.pack(">HH", 67, 93), struct.pack(">HH", height, width), 1)


def tiff_claiming(width, height):
    file = io.BytesIO(tiff(COLOUR))
    with tifffile.TiffFile(file) as opened:
        opened.pages[0].tags["ImageWidth"].overwrite(width)
        opened.pages[0].tags["ImageLength"].overwrite(height)
    return file.getvalue()


def jp2_claiming(width, height):
    return encoded(COLOUR, "JPEG2000").replace(
        struct.pack(">II", 67, 93), struct.pack(">II", height, width), 1
    )


@pytest.mark.parametrize("claiming", [png_claiming, jpeg_claiming, tiff_claiming, jp2_claiming])
def test_an_image_past_the_limit_is_refused_from_its_header(claiming):
    with pytest.raises(UnreadableImageError, match="20,000 × 15,001 pixels is past the limit of 300 mega"):
        decode(claiming(20_000, 15_001))


@pytest.mark.parametrize("make", [*COLOUR_FORMS.values(), *LOSSY.values()], ids=[*COLOUR_FORMS, *LOSSY])
def test_a_caller_may_lower_the_limit(make):
    assert decode(make(), max_pixels=67 * 93).pixels.shape == COLOUR.shape
    with pytest.raises(UnreadableImageError, match="93 × 67 pixels is past the limit"):
        decode(make(), max_pixels=67 * 93 - 1)


@pytest.mark.parametrize("kind", ["WEBP", "GIF", "PNG"])
def test_an_animation_gives_its_first_frame(kind):
    data = encoded(GREY, kind, lossless=True, save_all=True, append_images=[Image.fromarray(~GREY)])
    assert np.array_equal(decode(data).pixels, in_colour(GREY))


@pytest.mark.filterwarnings("error")
def test_a_scan_of_200_megapixels_is_reduced():
    page = Image.new("L", (12_500, 16_000), 200)
    page.paste(40, (0, 0, 12_500, 4_000))
    photograph = decode(encoded(page, "JPEG"))
    assert (photograph.pixels.shape, photograph.reduction) == ((4_000, 3_125, 3), 4)
    assert photograph.pixels[[990, 1_010], 0, 0].tolist() == [40, 200]


def test_public_samples_of_all_orientations_show_one_picture(shared):
    pictures = [decode(path.read_bytes()).pixels for path in sorted(shared.glob("formats/exif_*"))]
    assert len(pictures) == 8
    # Each has its own number written on it.
    assert max(cv2.absdiff(pictures[0], other).mean() for other in pictures) < 4


@pytest.mark.parametrize(
    "name",
    [
        "hopper_g4.tif",
        "pil123p.png",
        "pil_sample_cmyk.jpg",
        "test-card-lossless.jp2",
        "tiff_16bit_RGB.tiff",
        "tiff_tiled_ycbcr_jpeg_2x2_sampling.tif",
    ],
)
def test_public_samples_decode_as_in_opencv(shared, name):
    path = shared / "formats" / name
    ours, theirs = decode(path.read_bytes()).pixels, cv2.imread(str(path), cv2.IMREAD_COLOR)[..., ::-1].copy()
    visible = ours[..., 3] > 0 if ours.shape[2] == 4 else slice(None)
    assert cv2.absdiff(ours[..., :3], theirs)[visible].mean() < 2


def test_public_samples_of_deep_grey_agree_and_are_not_clipped(shared):
    photographs = [decode(path.read_bytes()) for path in sorted(shared.glob("formats/16bit.*"))]
    assert len(photographs) == 3
    assert len({photograph.digest for photograph in photographs}) == 1
    samples = tifffile.imread(shared / "formats" / "16bit.cropped.tif")
    assert np.corrcoef(photographs[0].pixels[..., 0].ravel(), samples.ravel())[0, 1] > 0.99


def test_the_public_sample_of_several_pages_gives_each(shared):
    path = shared / "formats" / "multipage.tiff"
    _, pages = cv2.imreadmulti(str(path), flags=cv2.IMREAD_COLOR)
    assert len(pages) == 3
    for number, theirs in enumerate(pages, 1):
        assert np.array_equal(decode(path.read_bytes(), number).pixels, theirs[..., ::-1])


def test_the_public_sample_with_transparency_keeps_it(shared):
    path = shared / "formats" / "pil123rgba.png"
    alpha = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)[..., 3]
    assert np.array_equal(decode(path.read_bytes()).pixels[..., 3], alpha)
