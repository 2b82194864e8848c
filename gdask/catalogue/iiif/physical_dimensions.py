"""IIIF's physical dimensions service (iiif.io/api/annex/services): how large the scene on a canvas is."""

import math

from gdask.catalogue.iiif.json_ld import Node, nodes, text

MILLIMETRES = {"mm": 1, "cm": 10, "in": 25.4}
# An image whose shape differs from its canvas's by more than this share covers only a part of it.
SAME_SHAPE = 0.02


def canvas_millimetres(canvas: Node, image: Node) -> tuple[float, float] | None:
    """The width and height in millimetres of the canvas that `image` fills, in version 2 or 3.

    The service gives the length of one unit of whatever it is attached to: the canvas, the image or its
    image service. Their sizes may all differ, and differ again from the picture that is fetched, whose
    pixels a millimetre are its own width over this one. A service that is only linked is not fetched.
    """
    canvas_size, image_size = _size(canvas), _size(image)
    # Manifests often leave out the size of an image or service that is as large as its canvas.
    holders = [(canvas, canvas_size), (image, image_size or canvas_size)]
    holders += [(service, _size(service) or image_size or canvas_size) for service in _services(image)]
    if canvas_size and any(size and not _is_same_shape(size, canvas_size) for _, size in holders):
        return None
    for holder, size in holders:
        for service in _services(holder):
            unit = MILLIMETRES.get(text(service.get("physicalUnits")).lower())
            if size and unit and (scale := _positive(service.get("physicalScale"))):
                return size[0] * scale * unit, size[1] * scale * unit
    return None


def _services(node: Node) -> list[Node]:
    return nodes(node.get("service"))


def _size(node: Node) -> tuple[float, float] | None:
    width, height = _positive(node.get("width")), _positive(node.get("height"))
    return (width, height) if width and height else None


def _is_same_shape(one: tuple[float, float], other: tuple[float, float]) -> bool:
    return math.isclose(one[0] / one[1], other[0] / other[1], rel_tol=SAME_SHAPE)


def _positive(value: object) -> float | None:
    """Manifests give numbers as text too. Anything else counts as unknown."""
    try:
        number = float(text(value))
    except ValueError:
        return None
    return number if 0 < number < math.inf else None
