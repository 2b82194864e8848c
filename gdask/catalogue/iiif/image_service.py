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
    """A size or limit of 0 is unknown."""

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
        quality = "native" if self.version == 1 else "default"
        return f"{self.base}/full/{self._size()}/0/{quality}.jpg"

    def _size(self) -> str:
        """As large as a file of this picture would be decoded, if the service allows it."""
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
        """Safe whichever way the service rounds the height."""

        def refused(width: int) -> bool:
            return not self._allows(width, -(-width * self.height // self.width))

        return max(bisect_left(range(1, self.width + 1), True, key=refused), 1)


def is_service(url: str) -> bool:
    return urldefrag(url).url.endswith(INFO)


def service_url(base: str, description: dict[str, Any]) -> str:
    """The address of a service that a manifest describes."""
    facts = _facts(description)
    return f"{base.removesuffix(INFO).rstrip('/')}{INFO}#{urlencode(facts)}".removesuffix("#")


def described(url: str, info: object) -> ImageService:
    """What info.json says, and where it says nothing, what the manifest did."""
    address, fragment = urldefrag(url)
    info = info if isinstance(info, dict) else {}
    facts = {key: _whole(value) for key, value in parse_qsl(fragment)} | _facts(info)
    sizes = info.get("sizes")
    pairs = [
        (_whole(size.get("width")), _whole(size.get("height")))
        for size in (sizes if isinstance(sizes, list) else [])
        if isinstance(size, dict)
    ]
    return ImageService(
        base=address.removesuffix(INFO),
        version=facts.get("version", 2),
        scales=facts.get("level", 1) > 0,
        width=facts.get("width", 0),
        height=facts.get("height", 0),
        max_width=facts.get("maxWidth", 0),
        max_height=facts.get("maxHeight", 0),
        max_area=facts.get("maxArea", 0),
        sizes=tuple(pair for pair in pairs if all(pair)),
    )


def _facts(description: dict[str, Any]) -> dict[str, int]:
    """Version 2 states its limits inside the profile, and version 3 beside it."""
    profile = description.get("profile")
    stated = dict(description)
    for part in profile if isinstance(profile, list) else [profile]:
        stated |= part if isinstance(part, dict) else {}
    facts = {key: _whole(stated.get(key)) for key in _NUMBERS[2:] if _whole(stated.get(key))}
    kind = " ".join(str(description.get(key)) for key in ("type", "@type", "@context", "profile"))
    if version := re.search(r"ImageService(\d)|/api/image/(\d)|/image-api/(1)", kind):
        facts["version"] = int(version[version.lastindex or 0])
    if level := re.search(r"level(\d)", str(profile)):
        features = f"{stated.get('supports')} {stated.get('extraFeatures')}"
        facts["level"] = max(int(level[1]), ANY_WIDTH in re.findall(r"\w+", features))
    return facts


def _whole(value: object) -> int:
    """Manifests give numbers as text too. Anything else counts as unknown."""
    found = re.fullmatch(r"(\d{1,12})(?:\.0*)?", str(value))
    return int(found[1]) if found else 0
