"""A large photograph is read as coarsely as its writing allows, from every kind of source."""

import io
import re
from functools import cache

import cv2
import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

from gdask import resolution
from gdask.catalogue.photographs import with_source
from gdask.demo.camera import photograph
from gdask.images.decode import Decoder, decode
from gdask.io.access import Access
from gdask.preparation import prepare_photograph
from gdask.resolution import Reading, first_look, read_for_writing
from tests.catalogue.files import encoded
from tests.catalogue.web import Reply
from tests.imaging.photographs import DEFAULT, correlation, ink_on, side

LARGE, SMALL = 70, 22  # pixels a line, as drawn
WIDTH, HEIGHT = 1400, 1200


@pytest.fixture(autouse=True)
def small_sizes(monkeypatch):
    """The pages here count as large."""
    for name, pixels in {"FIRST_LOOK": 125_000, "COARSE": 500_000, "FINE": 2_000_000}.items():
        monkeypatch.setattr(resolution, name, pixels)


@cache
def page(pitch, written=True):
    leaf = side(lines=round(700 / pitch), written=written)
    return cv2.resize(photograph(leaf, 3, pitch / leaf.pitch, "blue").image, (WIDTH, HEIGHT))


def pyramidal(pixels):
    with tifffile.TiffWriter(file := io.BytesIO()) as writer:
        for step in (1, 2, 4, 8):
            level = np.asarray(Image.fromarray(pixels).reduce(step))
            writer.write(level, tile=(256, 256), compression="jpeg", subfiletype=int(step > 1))
    return file.getvalue()


FORMS = {
    "jpeg": lambda pixels: encoded(pixels, "JPEG", quality=92),
    "jpeg 2000": lambda pixels: imagecodecs.jpeg2k_encode(pixels, level=42, reversible=False),
    "tiff": lambda pixels: encoded(pixels, "TIFF"),
    "pyramidal tiff": pyramidal,
}


def read(data, **options):
    return read_for_writing(Decoder(io.BytesIO(data)), **options)


def ink_of(reading):
    prepared = prepare_photograph(reading, DEFAULT, {}).prepared
    ink = ink_on(reading.photograph.pixels.shape[:2], *prepared.writings)
    return cv2.resize(ink, (WIDTH // 4, HEIGHT // 4), interpolation=cv2.INTER_AREA)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("pitch", "reduction"), [(LARGE, 2), (SMALL, 1)])
def test_the_writing_decides_the_resolution_and_its_ink_is_that_of_the_whole(form, pitch, reduction):
    reading = read(FORMS[form](page(pitch)))
    assert reading.photograph.reduction == reduction
    assert reading.photograph.pixels.shape == (HEIGHT // reduction, WIDTH // reduction, 3)
    assert correlation(ink_of(reading), ink_of(Reading(decode(encoded(page(pitch), "BMP"))))) > 0.93


def test_writing_too_small_for_the_first_look_is_not_taken_for_none():
    tiny = cv2.resize(page(SMALL), None, fx=1 / 3, fy=1 / 3, interpolation=cv2.INTER_AREA)
    reading = read(encoded(np.tile(tiny, (3, 3, 1)), "BMP"))
    assert reading.photograph.reduction == 1
    assert prepare_photograph(reading, DEFAULT, {}).status == "ok"


def test_a_blank_side_is_read_coarsely_unless_a_user_says_that_it_is_written():
    data = FORMS["jpeg"](page(LARGE, written=False))
    plain, corrected = read(data), read(data, is_corrected=True)
    assert (plain.photograph.reduction, corrected.photograph.reduction) == (2, 1)
    assert prepare_photograph(plain, DEFAULT, {}).status == "blank"
    # Verdicts are bound to the digest, and --verify takes only a first look.
    assert (
        plain.photograph.digest == corrected.photograph.digest == first_look(Decoder(io.BytesIO(data))).digest
    )


def test_a_negative_is_still_known_for_one():
    positive, negative = (ink_of(read(encoded(each, "BMP"))) for each in (page(LARGE), ~page(LARGE)))
    assert correlation(positive, negative) > 0.95


@pytest.mark.parametrize(("pitch", "sizes"), [(LARGE, ["350,300", "700,600"]), (SMALL, ["350,300", "max"])])
def test_an_image_service_is_asked_for_no_more_than_the_writing_needs(site, pitch, sizes):
    info = {"type": "ImageService3", "profile": "level2", "width": WIDTH, "height": HEIGHT}
    for size, step in {"350,300": 4, "700,600": 2, "max": 1}.items():
        site.put(
            f"/i/full/{size}/0/default.jpg", Reply(encoded(Image.fromarray(page(pitch)).reduce(step), "JPEG"))
        )
    reading = with_source(read_for_writing, site.put("/i/info.json", info), Access())
    assert re.findall(r"full/([^/]+)/", str(site.requests)) == sizes
    assert prepare_photograph(reading, DEFAULT, {}).status == "ok"


def test_a_file_on_the_web_is_fetched_once(site):
    reading = with_source(read_for_writing, site.put("/a.jpg", FORMS["jpeg"](page(SMALL))), Access())
    assert (reading.photograph.reduction, len(site.requests)) == (1, 1)


def test_a_static_service_whose_least_size_is_the_coarse_one_still_gives_small_writing_whole(site):
    info = {"type": "ImageService3", "profile": "level0", "width": WIDTH, "height": HEIGHT}
    for size, step in {"700,600": 2, "max": 1}.items():
        picture = Image.fromarray(page(SMALL)).reduce(step)
        site.put(f"/i/full/{size}/0/default.jpg", Reply(encoded(picture, "JPEG")))
    url = site.put("/i/info.json", info | {"sizes": [{"width": 700, "height": 600}]})
    assert with_source(read_for_writing, url, Access()).photograph.reduction == 1


@pytest.mark.parametrize("stated", [(400, 400), (100, 200)])
def test_the_dpi_is_the_originals_whether_or_not_a_service_scales_it(site, stated):
    info = {"type": "ImageService3", "profile": "level2", "width": WIDTH, "height": HEIGHT}
    for size, step, dpi in zip(("350,300", "700,600"), (4, 2), stated, strict=True):
        picture = Image.fromarray(page(LARGE)).reduce(step)
        site.put(f"/i/full/{size}/0/default.jpg", Reply(encoded(picture, "JPEG", dpi=(dpi, dpi))))
    assert with_source(read_for_writing, site.put("/i/info.json", info), Access()).photograph.dpi == 400


@pytest.mark.parametrize("bits", [12, 16])
def test_deep_colour_keeps_its_tones_at_a_lower_level(bits):
    deep = imagecodecs.jpeg2k_encode(page(LARGE).astype(np.uint16) << bits - 8, reversible=True)
    assert read(deep).photograph.pixels.mean() == pytest.approx(page(LARGE).mean(), abs=2)
