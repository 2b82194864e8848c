"""Reads which part of an image is painted on a canvas, in each form that Presentation 2 and 3 allow."""

import re
from math import ceil
from typing import Any, NamedTuple
from urllib.parse import unquote

from gdask.images.regions import is_region

_MEDIA_FRAGMENT = re.compile(r"(?:^|[#&])xywh=(?:pixel:)?([^&]*)")
# An address of the Image API: region, size, rotation, quality and format.
_REQUEST = re.compile(r"/(?P<region>[^/]+)/[^/]+/(?P<rotation>!?[\d.]+)/\w+\.\w+$")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")


class View(NamedTuple):
    """A region and a rotation, as the Image API spells them."""

    region: str = "full"
    rotation: str = "0"

    def fragment(self) -> str:
        """What is added to an image's URL, behind # or &; "" for the whole image."""
        rotation = "" if self.rotation == "0" else f"&rotation={self.rotation}"
        return "" if self == View() else f"xywh={self.region}{rotation}"


def selected(selectors: list[dict[str, Any]]) -> View | None:
    """The view of the first selector that can be read, since several are alternatives. None if none can."""
    for selector in selectors:
        value = str(selector.get("value") or selector.get("chars") or selector.get("id") or "")
        if "ImageApiSelector" in str(selector.get("type") or selector.get("@type")) or "region" in selector:
            view = _view(str(selector.get("region", "full")), str(selector.get("rotation", 0)))
        else:
            view = _around_shape(value) if "<" in value else in_fragment(value)
        if view:
            return view
    return None


def in_fragment(text: str) -> View | None:
    """The view of a W3C media fragment, alone or at the end of an address."""
    found = _MEDIA_FRAGMENT.search(text)
    return _view(found[1].replace("percent:", "pct:")) if found else None


def in_request(address: str, service: str) -> View | None:
    """The view of an address that asks the service for one. A square is only a thumbnail's shape."""
    found = _REQUEST.fullmatch(address.removeprefix(service.rstrip("/")))
    return _view(found["region"].replace("square", "full"), found["rotation"]) if found else None


def _view(region: str, rotation: str = "0") -> View | None:
    region, rotation = (unquote(each).replace(" ", "") for each in (region, rotation))
    return (
        View(region, rotation) if is_region(region) and re.fullmatch(r"!?\d+(?:\.\d+)?", rotation) else None
    )


def _around_shape(svg: str) -> View | None:
    """The box around an SVG rectangle, polygon, or path of absolute points."""
    stated = dict(
        re.findall(r"""([\w-]+)=["']([^"']*)["']""", svg.rpartition("<svg")[2].partition(">")[2] or svg)
    )
    outline = stated.get("points") or stated.get("d", "")
    if "transform" in stated or re.search(r"[^MLCQSTZz\d\s,.-]", outline):
        return None
    numbers = [float(each) for each in _NUMBER.findall(outline)]
    if "<rect" in svg:
        x, y, width, height = (
            float((_NUMBER.findall(stated.get(name, "")) or [0])[0]) for name in ("x", "y", "width", "height")
        )
        numbers = [x, y, x + width, y + height]
    if len(numbers) < 4:
        return None
    left, top = (max(int(min(numbers[axis::2])), 0) for axis in (0, 1))
    return _view(f"{left},{top},{ceil(max(numbers[::2])) - left},{ceil(max(numbers[1::2])) - top}")
