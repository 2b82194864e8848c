"""The IIIF Image API, versions 1 to 3: which size to ask a service for.

A service's image is known by the URL of its info.json. The fragment carries what the manifest said of it,
for a service whose info.json is missing or silent, and last the region that its canvas shows.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from math import inf
from typing import Any
from urllib.parse import parse_qsl, urldefrag, urlencode

from gdask.images.limits import reduction_for
from gdask.images.regions import box_of
from gdask.io.locations import split_region

INFO = "/info.json"
# Levels 1 and 2 can scale to any width, level 0 only if it says so.
ANY_WIDTH = "sizeByW"
_NUMBERS = ("version", "level", "width", "height", "maxWidth", "maxHeight", "maxArea")


@dataclass(frozen=True)
class ImageService:
    """A IIIF image service for one image, with its size and limits. A value of 0 is unknown."""

    base: str
    version: int = 2
    scales: bool = True
    width: int = 0
    height: int = 0
    max_width: int = 0
    max_height: int = 0
    max_area: int = 0
    sizes: tuple[tuple[int, int], ...] = ()
    tiles: tuple[tuple[int, int, int], ...] = ()  # each scale factor, with its tiles' width and height
    region: str = "full"  # the part that is wanted

    @property
    def extent(self) -> tuple[int, int]:
        """The width and height of what is asked for: the region, if the service can cut it out."""
        if not self.width or not self.height:
            return 0, 0
        left, top, right, bottom = box_of(self.region if self.scales else "full", self.width, self.height)
        return right - left, bottom - top

    @property
    def whole(self) -> str:
        """The size parameter for no scaling."""
        limited = self.max_width or self.max_height or self.max_area
        return "max" if self.version >= 3 or (limited and not self.width) else "full"

    def image_url(self, size: str = "") -> str:
        """The URL of the image or its region as a JPEG, by default at the size that gdask needs."""
        region = self.region if self.scales else "full"
        if region != "full" and self.width and self.height:  # Level 1 knows only pixels.
            left, top, *_ = box_of(region, self.width, self.height)
            region = ",".join(map(str, (left, top, *self.extent)))
        return self._url(region, size or self.size())

    def tile_url(self, x: int, y: int, width: int, height: int, scale: int) -> str:
        """The URL of the tile that covers these pixels of the full image."""
        is_all = (width, height) == (self.width, self.height)
        size = self.whole if is_all and scale == 1 else self.spelled(-(-width // scale), -(-height // scale))
        return self._url("full" if is_all else f"{x},{y},{width},{height}", size)

    def _url(self, region: str, size: str) -> str:
        return f"{self.base}/{region}/{size}/0/{'native' if self.version == 1 else 'default'}.jpg"

    def spelled(self, width: int, height: int) -> str:
        """A size in the canonical form, which is all that a service of static files has."""
        return f"{width},{height}" if self.version >= 3 else f"{width},"

    def wanted_width(self) -> int:
        """As wide as a file of this image would be decoded, if that is allowed. 0 if unknown."""
        width, height = self.extent
        if not width:
            return 0
        needed = width // reduction_for(width, height)
        # Tiles are within the limits, however large the picture that they make.
        return needed if self.tiles and not self.scales else min(needed, self._widest_allowed())

    def wanted_reduction(self) -> float:
        """How many of the image's pixels lie along one at that width; infinite if unknown."""
        return self.extent[0] / self.wanted_width() if self.wanted_width() else inf

    def offers_enough(self) -> bool:
        """Whether one request can give the wanted width."""
        if self.scales or not self.wanted_width():
            return True
        whole = [(self.width, self.height)] * (self.wanted_width() == self.width)
        limited = self.wanted_width() == self._widest_allowed() < self.width
        return limited or any(
            w >= self.wanted_width() and self.allows(w, h) for w, h in (*self.sizes, *whole)
        )

    def size(self) -> str:
        """The size parameter that comes nearest to the wanted width."""
        (full_width, full_height), width = self.extent, self.wanted_width()
        if width == full_width and self.allows(full_width, full_height):
            return self.whole
        if self.scales:
            return self.spelled(width, max(1, round(width * full_height / full_width)))
        if not (offered := sorted(size for size in self.sizes if self.allows(*size))):
            return self.whole if self.allows(full_width, full_height) else "max"
        return self.spelled(*next((size for size in offered if size[0] >= width), offered[-1]))

    def allows(self, width: int, height: int) -> bool:
        """Whether a size is within the limits. A maxWidth that stands alone limits the height too."""
        limits = (self.max_width, self.max_height or self.max_width, self.max_area)
        return all(
            size <= (limit or size)
            for size, limit in zip((width, height, width * height), limits, strict=True)
        )

    def _widest_allowed(self) -> int:
        """The greatest width within the limits, whichever way the service rounds the height."""
        full_width, full_height = self.extent

        def refused(width: int) -> bool:
            return not self.allows(width, -(-width * full_height // full_width))

        return max(bisect_left(range(1, full_width + 1), True, key=refused), 1)


def is_service(url: str) -> bool:
    """Whether a URL names an image service's info.json."""
    return urldefrag(url).url.endswith(INFO)


def service_url(base: str, description: dict[str, Any]) -> str:
    """The URL of a service's info.json, with the manifest's description of it in the fragment."""
    properties = _properties(description)
    return f"{base.removesuffix(INFO).rstrip('/')}{INFO}#{urlencode(properties)}".removesuffix("#")


def described(url: str, info: object) -> ImageService:
    """The service at `url`, as its info.json describes it, with gaps filled from the URL's fragment."""
    url, region, _ = split_region(url)
    address, fragment = urldefrag(url)
    info = info if isinstance(info, dict) else {}
    properties = {key: _integer(value) for key, value in parse_qsl(fragment)} | _properties(info)
    sizes = info.get("sizes")
    pairs = [
        (_integer(size.get("width")), _integer(size.get("height")))
        for size in (sizes if isinstance(sizes, list) else [])
        if isinstance(size, dict)
    ]
    return ImageService(
        base=address.removesuffix(INFO),
        version=properties.get("version", 2),
        scales=properties.get("level", 1) > 0,
        width=properties.get("width", 0),
        height=properties.get("height", 0),
        max_width=properties.get("maxWidth", 0),
        max_height=properties.get("maxHeight", 0),
        max_area=properties.get("maxArea", 0),
        sizes=tuple(pair for pair in pairs if all(pair)),
        tiles=tuple(_tiles(info)),
        region=region or "full",
    )


def _tiles(info: dict[str, Any]) -> Iterator[tuple[int, int, int]]:
    """Each scale factor with its tiles' size. Version 1 states them at the top."""
    first = {
        "width": info.get("tile_width"),
        "height": info.get("tile_height"),
        "scaleFactors": info.get("scale_factors"),
    }
    for tile in info["tiles"] if isinstance(info.get("tiles"), list) else [first]:
        if (
            isinstance(tile, dict)
            and isinstance(tile.get("scaleFactors"), list)
            and _integer(tile.get("width"))
        ):
            size = _integer(tile["width"]), _integer(tile.get("height") or tile["width"])
            yield from (
                (scale, *size) for scale in map(_integer, tile["scaleFactors"]) if scale and all(size)
            )


def _properties(description: dict[str, Any]) -> dict[str, int]:
    """A service's version, level, size and limits. Version 2 has the limits inside its profile."""
    profile = description.get("profile")
    stated = dict(description)
    for part in profile if isinstance(profile, list) else [profile]:
        stated |= part if isinstance(part, dict) else {}
    properties = {key: _integer(stated.get(key)) for key in _NUMBERS[2:] if _integer(stated.get(key))}
    kind = " ".join(str(description.get(key)) for key in ("type", "@type", "@context", "profile"))
    if version := re.search(r"ImageService(\d)|/api/image/(\d)|/image-api/(1)", kind):
        properties["version"] = int(version[version.lastindex or 0])
    if level := re.search(r"level(\d)", str(profile)):
        features = f"{stated.get('supports')} {stated.get('extraFeatures')}"
        properties["level"] = max(int(level[1]), ANY_WIDTH in re.findall(r"\w+", features))
    return properties


def _integer(value: object) -> int:
    """A whole number, which manifests may give as text, or 0 for anything else."""
    found = re.fullmatch(r"(\d{1,12})(?:\.0*)?", str(value))
    return int(found[1]) if found else 0
