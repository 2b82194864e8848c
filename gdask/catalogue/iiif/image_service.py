"""The IIIF Image API, versions 1 to 3: which size to ask a service for.

A service's image is known by the URL of its info.json. The fragment carries what the manifest said of it,
for a service whose info.json is missing or silent.
"""

import re
from bisect import bisect_left
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, urldefrag, urlencode

from gdask.images.limits import reduction_for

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

    def image_url(self) -> str:
        """The URL of the whole image as a JPEG, at the size that gdask needs."""
        quality = "native" if self.version == 1 else "default"
        return f"{self.base}/full/{self._size()}/0/{quality}.jpg"

    def _size(self) -> str:
        """The size parameter: as large as a file of this image would be decoded, if that is allowed."""
        limited = self.max_width or self.max_height or self.max_area
        whole = "max" if self.version >= 3 or (limited and not self.width) else "full"
        if not self.width or not self.height:
            return whole
        width = min(self.width // reduction_for(self.width, self.height), self._widest_allowed())
        if width == self.width:
            return whole
        height = max(1, round(width * self.height / self.width))
        if not self.scales:
            offered = sorted(size for size in self.sizes if self._allows(*size))
            if not offered:
                return "max" if limited else whole
            width, height = next((size for size in offered if size[0] >= width), offered[-1])
        # The canonical forms, which are all that a service of static files has.
        return f"{width},{height}" if self.version >= 3 else f"{width},"

    def _allows(self, width: int, height: int) -> bool:
        # By the specification, a maxWidth that stands alone limits the height too.
        limits = (self.max_width, self.max_height or self.max_width, self.max_area)
        return all(
            size <= (limit or size)
            for size, limit in zip((width, height, width * height), limits, strict=True)
        )

    def _widest_allowed(self) -> int:
        """The greatest width within the limits, whichever way the service rounds the height."""

        def refused(width: int) -> bool:
            return not self._allows(width, -(-width * self.height // self.width))

        return max(bisect_left(range(1, self.width + 1), True, key=refused), 1)


def is_service(url: str) -> bool:
    """Whether a URL names an image service's info.json."""
    return urldefrag(url).url.endswith(INFO)


def service_url(base: str, description: dict[str, Any]) -> str:
    """The URL of a service's info.json, with the manifest's description of it in the fragment."""
    properties = _properties(description)
    return f"{base.removesuffix(INFO).rstrip('/')}{INFO}#{urlencode(properties)}".removesuffix("#")


def described(url: str, info: object) -> ImageService:
    """The service at `url`, as its info.json describes it, with gaps filled from the URL's fragment."""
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
