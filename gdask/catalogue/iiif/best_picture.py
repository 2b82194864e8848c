"""Gets the best picture that a IIIF image service will give: in one request, from tiles, or by trial."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from gdask.catalogue.iiif.image_service import ImageService
from gdask.images.decode import Photograph
from gdask.images.limits import reduction_for
from gdask.images.regions import box_of, cropped
from gdask.io.http import RefusedError

# How servers refuse a size. The versions of the API name 400, 403, 404 and 501 for it.
SIZE_REFUSALS = frozenset({400, 403, 404, 413, 416, 422, 501})
# A picture this near the wanted width is not worth further requests.
NEAR_ENOUGH = 0.9
# A service that refuses this width refuses the image, not its size.
LEAST_WIDTH = 100
MAX_TILES = 4096

Read = Callable[[str], Photograph]


def best_picture(service: ImageService, read: Read) -> Photograph:
    """The service's image or its region, as large as it is needed and can be had. `read` fetches an address.

    A limit that the service states is kept to. Raises UnreadableImageError.
    """
    best, refusal = None, None
    for attempt in _attempts(service, read):
        try:
            picture = attempt()
        except RefusedError as error:
            if error.status not in SIZE_REFUSALS:
                raise
            refusal = refusal or error
            continue
        if not best or picture.reduction < best.reduction:
            best = picture
        if NEAR_ENOUGH * best.reduction <= service.wanted_reduction():
            return best
    if best:
        return best
    assert refusal
    return _by_trial(service, read, refusal)


def _attempts(service: ImageService, read: Read) -> list[Callable[[], Photograph]]:
    """The ways to the wanted size, the cheapest first."""
    first = partial(_in_one, service, read, service.size())
    tiles = [partial(_from_tiles, service, read)] if service.tiles and service.width else []
    if service.offers_enough():
        return [first, *tiles]
    is_whole_allowed = service.allows(service.width, service.height)
    return [*tiles, *[partial(_in_one, service, read, service.whole)] * is_whole_allowed, first]


def _by_trial(service: ImageService, read: Read, refusal: RefusedError) -> Photograph:
    """For a service with a limit that it does not state: its "max", a size that it lists, or bisection."""

    def answer(size: str) -> Photograph | None:
        try:
            return _in_one(service, read, size)
        except RefusedError as error:
            if error.status not in SIZE_REFUSALS:
                raise
        return None

    listed = (
        [] if service.scales else [service.spelled(*size) for size in sorted(service.sizes, reverse=True)]
    )
    for size in dict.fromkeys(["max", service.whole, *listed]):
        if size != service.size() and (picture := answer(size)):
            return picture
    low, high = LEAST_WIDTH, service.wanted_width() or 2**13
    if not service.scales or not (best := answer(f"{low},")):
        raise refusal
    while low < NEAR_ENOUGH * high:
        width = round((low * high) ** 0.5)
        if picture := answer(f"{width},"):
            low, best = width, picture
        else:
            high = width
    return best


def _in_one(service: ImageService, read: Read, size: str) -> Photograph:
    photograph = read(service.image_url(size))
    side = max(photograph.pixels.shape[:2])
    if full_side := max(service.extent):
        if abs(full_side - side * photograph.reduction) >= photograph.reduction:
            photograph = replace(photograph, dpi=None, copy_dpi=photograph.dpi)
        photograph = replace(photograph, reduction=full_side / side)
    return photograph if service.scales else with_region(photograph, service.region)


def with_region(photograph: Photograph, region: str) -> Photograph:
    """The part of a photograph that a region in its original's pixels covers."""
    if region in ("", "full"):
        return photograph
    height, width = (round(length * photograph.reduction) for length in photograph.pixels.shape[:2])
    return photograph.with_pixels(
        cropped(photograph.pixels, box_of(region, width, height), photograph.reduction)
    )


def _from_tiles(service: ImageService, read: Read) -> Photograph:
    """Stitches the tiles of the scale nearest the wanted one, and no coarser if that can be helped."""
    left, top, right, bottom = box_of(service.region, service.width, service.height)
    wanted = reduction_for(right - left, bottom - top)
    scale, across, down = min(
        service.tiles, key=lambda tile: (tile[0] > wanted, abs(tile[0] - wanted), -tile[1])
    )
    across, down, reduction = across * scale, down * scale, max(scale, wanted)
    columns, rows = range(left - left % across, right, across), range(top - top % down, bottom, down)
    if len(columns) * len(rows) > MAX_TILES:
        raise RefusedError(f"it would take more than {MAX_TILES:,} tiles", status=413)

    def reduced(length: int) -> int:
        return -(-length // reduction)

    x0, y0 = left // reduction, top // reduction
    pixels = np.zeros((reduced(bottom) - y0, reduced(right) - x0, 3), np.uint8)
    for y in rows:
        for x in columns:
            width, height = min(across, service.width - x), min(down, service.height - y)
            fetched = read(service.tile_url(x, y, width, height, scale))
            tile, step = fetched.pixels[..., :3], scale * fetched.reduction
            size = reduced(x + width) - reduced(x), reduced(y + height) - reduced(y)
            if max(abs(tile.shape[1] - width / step), abs(tile.shape[0] - height / step)) > 2:
                raise RefusedError("a tile is not of the size that was asked for", True, status=400)
            if all(size):
                tile = cv2.resize(tile, size, interpolation=cv2.INTER_AREA)
                tile = tile[max(y0 - reduced(y), 0) :, max(x0 - reduced(x), 0) :]
                target = pixels[max(reduced(y) - y0, 0) :, max(reduced(x) - x0, 0) :]
                target[: tile.shape[0], : tile.shape[1]] = tile[: target.shape[0], : target.shape[1]]
    return Photograph.of(pixels, reduction)
