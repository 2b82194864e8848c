"""What is fetched from image services that cut, cap and tile."""

import json
import re

import numpy as np
import pytest
from PIL import Image

from gdask.catalogue.photographs import read_photograph
from gdask.errors import UnreadableImageError
from gdask.images import limits
from gdask.io.access import Access
from tests.catalogue.files import column, encoded, picture, read, save
from tests.catalogue.web import Reply

MASTER = picture(301, 400)
PART = MASTER[30:150, 40:240]
TILES = [{"width": 128, "scaleFactors": [1, 2, 4]}]
THUMBNAILS = [{"width": 50, "height": 38}, {"width": 100, "height": 76}]


def serve(site, version=3, level=2, cap=400, refusal=None, **facts):
    """A lossless service of MASTER. Past its `cap` it answers with `refusal`, or else scales down."""
    profile = f"level{level}" if version == 3 else [f"http://iiif.io/api/image/2/level{level}.json"]
    context = f"http://iiif.io/api/image/{version}/context.json"
    site.put("/i/info.json", {"@context": context, "profile": profile, "width": 400, "height": 301, **facts})
    files = {
        f"full/{each['width']},{each['height'] if version == 3 else ''}" for each in facts.get("sizes", [])
    }
    for scale in (1, 2, 4) if "tiles" in facts else ():
        for x, y in np.mgrid[: 400 : 128 * scale, : 301 : 128 * scale].reshape(2, -1).T:
            w, h = min(128 * scale, 400 - x), min(128 * scale, 301 - y)
            size = f"{-(-w // scale)},{-(-h // scale) if version == 3 else ''}"
            files.add(f"{'full' if w == 400 else f'{x},{y},{w},{h}'}/{size}")
    others = site.answer

    def answer(path):
        if not (asked := re.fullmatch(r"/i/(([^/]+)/([^/]+))/0/default\.jpg", path)):
            return others(path)
        if not level and asked[1] not in files:
            return Reply(status=404)
        x, y, w, h = (0, 0, 400, 301) if asked[2] == "full" else map(int, asked[2].split(","))
        width = w if asked[3] in ("full", "max") else int(asked[3].partition(",")[0])
        if width > cap and refusal:
            return Reply(status=refusal)
        size = min(width, cap), -(-h * min(width, cap) // w)
        return Reply(
            encoded(Image.fromarray(MASTER[y : y + h, x : x + w]).resize(size, Image.Resampling.BOX))
        )

    site.answer = answer
    return f"{site.url}/i/info.json"


def painting(site, version, body):
    """The catalogue of a manifest whose one canvas, of the region's size, shows `body`."""
    size = {"label": "1r", "width": 200, "height": 120}
    if version == 2:
        document = {
            "@type": "sc:Manifest",
            "sequences": [{"canvases": [size | {"images": [{"resource": body}]}]}],
        }
    else:
        document = {"type": "Manifest", "items": [size | {"items": [{"items": [{"body": body}]}]}]}
    return read(site.put("/m", json.dumps(document).replace("SITE", site.url).encode()))


def shown(catalogue):
    return read_photograph(column(catalogue, "url")[0], Access()).pixels


SERVICE_2 = {"@id": "SITE/i", "profile": "http://iiif.io/api/image/2/level2.json"}
SERVICE_3 = {"id": "SITE/i", "type": "ImageService3", "profile": "level2"}
IMAGE_2 = {"@id": "SITE/i/full/full/0/default.jpg", "@type": "dctypes:Image", "service": SERVICE_2}
IMAGE_3 = {"id": "SITE/i/full/max/0/default.jpg", "type": "Image", "service": [SERVICE_3]}
FILE = {"id": "SITE/a.png", "type": "Image"}
BOX = "40,30,200,120"


def part(source, **selector):
    return {"type": "SpecificResource", "source": source, "selector": {"type": "ImageApiSelector"} | selector}


def part_2(**selector):
    return {"@type": "oa:SpecificResource", "full": IMAGE_2, "selector": selector}


FORMS = {
    "2, selector": (2, part_2(**{"@type": "iiif:ImageApiSelector", "region": BOX}), PART),
    "2, fragment": (2, {"@id": f"SITE/a.png#xywh={BOX}", "@type": "dctypes:Image"}, PART),
    "2, request": (
        2,
        IMAGE_2 | {"@id": f"SITE/i/{BOX}/full/0/default.jpg", "width": 200, "height": 120},
        PART,
    ),
    "2, thumbnail": (2, IMAGE_2 | {"@id": "SITE/i/square/90,/0/default.jpg"}, MASTER),
    "2, path": (2, part_2(chars='<svg xmlns="x"><path d="M40,30 L240,40 L200,150 Z"/></svg>'), PART),
    "2, choice": (2, {"@type": "oa:Choice", "default": part_2(region=BOX), "item": [IMAGE_2]}, PART),
    "pixels": (3, part(IMAGE_3, region=BOX), PART),
    "per cent": (3, part(IMAGE_3, region="pct:10,10,50,39.9"), PART),
    "square": (3, part(IMAGE_3, region="square"), MASTER[:, 49:350]),
    "past the edge": (3, part(IMAGE_3, region="300,200,900,900"), MASTER[200:, 300:]),
    "turned": (3, part(IMAGE_3, region=BOX, rotation="90"), np.rot90(PART, -1)),
    "mirrored": (3, part(IMAGE_3, rotation="!180"), MASTER[::-1]),
    "of a service": (3, part(SERVICE_3, region=BOX), PART),
    "of a bare service": (3, part("SITE/i", region=BOX), PART),
    "of a file": (3, part(FILE, region="pct:10,10,50,39.9"), PART),
    "media fragment": (3, part(IMAGE_3, type="FragmentSelector", value=f"xywh=pixel:{BOX}"), PART),
    "per cent fragment": (3, part(FILE, type="FragmentSelector", value="xywh=percent:10,10,50,39.9"), PART),
    "rectangle": (
        3,
        part(FILE, type="SvgSelector", value='<svg><rect x="40" y="30" width="200" height="120"/></svg>'),
        PART,
    ),
    "alternatives": (3, part(IMAGE_3) | {"selector": [{"type": "PointSelector"}, {"region": BOX}]}, PART),
}


@pytest.mark.parametrize(("version", "body", "wanted"), FORMS.values(), ids=FORMS)
def test_a_canvas_gives_the_region_that_it_shows(site, version, body, wanted):
    serve(site, version)
    site.put("/a.png", encoded(MASTER))
    assert np.array_equal(shown(painting(site, version, body)), wanted)


def test_a_selector_that_cannot_be_read_is_reported_and_a_region_outside_fails(site):
    serve(site)
    assert "selector cannot be read" in painting(site, 3, part(IMAGE_3, region="left half")).notes[0]
    with pytest.raises(UnreadableImageError, match="outside the image of 400 × 301"):
        shown(painting(site, 3, part(IMAGE_3, region="500,0,9,9")))


def test_a_catalogue_may_name_a_region_of_a_file(tmp_path):
    (tmp_path / "a.png").write_bytes(encoded(MASTER))
    assert np.array_equal(
        shown(read(save(tmp_path / "c.csv", f'image,shelfmark\n"a.png#xywh={BOX}",A'))), PART
    )


@pytest.mark.parametrize("status", [401, 403])
def test_an_open_image_needs_no_open_description(site, status):
    serve(site)
    site.put("/i/info.json", Reply(status=status))
    assert np.array_equal(shown(painting(site, 3, part(IMAGE_3, region=BOX))), PART)


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize(
    "facts", [{"level": 0, "sizes": THUMBNAILS}, {"cap": 130}, {"cap": 130, "refusal": 403}], ids=str
)
def test_tiles_give_what_one_request_cannot(site, version, facts):
    url = serve(site, version, tiles=TILES, **facts)
    assert np.array_equal(read_photograph(url, Access()).pixels, MASTER)
    assert np.array_equal(read_photograph(f"{url}#xywh={BOX}", Access()).pixels, PART)


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize(("kept", "reduction", "requests"), [(40_000, 2, 4), (10_000, 4, 1), (2_000, 8, 1)])
def test_tiles_are_no_finer_than_needed(site, monkeypatch, version, kept, reduction, requests):
    url = serve(site, version, level=0, tiles=TILES)
    monkeypatch.setattr(limits, "MAX_KEPT_PIXELS", kept * 2 if reduction == 8 else kept)
    photograph = read_photograph(url, Access())
    assert (photograph.reduction, len(site.requests)) == (reduction, 1 + requests)
    wanted = np.asarray(Image.fromarray(MASTER).reduce(reduction), float)
    assert np.abs(photograph.pixels[:15] - wanted[:15]).mean() < 9


@pytest.mark.parametrize("refusal", [400, 403, 404, 501, None])
def test_without_tiles_a_cap_that_is_not_stated_is_found(site, refusal):
    photograph = read_photograph(serve(site, cap=250, refusal=refusal), Access())
    assert 225 <= photograph.pixels.shape[1] <= 250
    assert photograph.reduction == 400 / photograph.pixels.shape[1]
    assert len(site.requests) <= 8


def test_static_files_without_tiles_give_their_largest(site):
    assert read_photograph(serve(site, level=0, sizes=THUMBNAILS), Access()).pixels.shape[1] == 100


def test_a_closed_image_is_given_up_after_a_few_requests(site):
    with pytest.raises(UnreadableImageError, match="HTTP 403") as failure:
        read_photograph(serve(site, cap=0, refusal=403, tiles=TILES), Access())
    assert failure.value.transient
    assert len(site.requests) == 4


def test_a_region_in_a_query_is_left_to_the_server(site):
    assert np.array_equal(
        read_photograph(site.put(f"/cut?id=1&xywh={BOX}", encoded(PART)), Access()).pixels, PART
    )
