import pytest

from gdask.catalogue.iiif.physical_dimensions import canvas_millimetres

CANVAS = {"width": 4000, "height": 6000}
HALF = {"width": 2000, "height": 3000}


def service(scale=0.0025, units="in"):
    return {
        "profile": "http://iiif.io/api/annex/services/physdim",
        "physicalScale": scale,
        "physicalUnits": units,
    }


@pytest.mark.parametrize(
    ("canvas", "image"),
    [
        (CANVAS | {"service": service()}, HALF),
        (CANVAS | {"service": [{"type": "Other"}, service("0.00635", "cm")]}, {}),
        (CANVAS, HALF | {"service": [{"type": "ImageService3"}, service(0.127, "mm")]}),
        (CANVAS, {"service": service()}),
        (CANVAS, {"width": 200, "height": 300, "service": HALF | {"service": service(0.005)}}),
        (CANVAS, HALF | {"service": [{"type": "ImageService3", "service": [service(0.005)]}]}),
    ],
    ids=["canvas", "canvas, listed", "image", "image of no size", "image service", "service of no size"],
)
def test_the_scale_counts_in_the_units_of_what_it_is_attached_to(canvas, image):
    assert canvas_millimetres(canvas, image) == pytest.approx((254, 381))


@pytest.mark.parametrize(
    "stated",
    [
        None,
        "physdim.json",
        service(0),
        service(-1),
        service("NaN"),
        service(None),
        service(True),
        service(1, "pt"),
    ],
)
def test_a_missing_or_faulty_service_gives_nothing(stated):
    assert canvas_millimetres(CANVAS | {"service": stated}, {}) is None


def test_a_canvas_of_no_size_gives_nothing():
    assert canvas_millimetres({"service": service()}, HALF) is None


def test_an_image_on_a_part_of_its_canvas_gives_nothing():
    assert canvas_millimetres(CANVAS | {"service": service()}, {"width": 2000, "height": 1000}) is None
