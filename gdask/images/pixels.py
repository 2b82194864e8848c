"""Converts a decoded image to 8-bit RGB or RGBA, reduced and upright, with no second full-size copy."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import IO, TypeVar

import cv2
import numpy as np
from PIL import Image, UnidentifiedImageError
from PIL.ImageFile import ImageFile

from gdask.images.metadata import exif_of, orientation_in
from gdask.images.sample_range import sample_range

# Converted at a time; small enough to stay in the cache.
BAND_PIXELS = 1 << 18
# Pillow's mode for each number of channels.
MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}
DEEP_GREY_MODES = frozenset({"I", "F", "I;16", "I;16L", "I;16B", "I;16N"})
ALPHA_MODES = frozenset({"LA", "La", "RGBA", "RGBa"})
# A pixel with less alpha than this is transparent.
OPAQUE = 128
# By EXIF orientation: whether the stored columns and rows run backwards, and whether they change places.
TURNS = {
    2: (True, False, False),
    3: (True, True, False),
    4: (False, True, False),
    5: (False, False, True),
    6: (False, True, True),
    7: (True, True, True),
    8: (True, False, True),
}

Box = tuple[int, int, int, int]
Plugin = TypeVar("Plugin", bound=ImageFile)


@dataclass(frozen=True)
class Raster:
    """An image as its decoder left it. `crop` returns a box (left, top, right, bottom) at 8 bits a sample."""

    width: int
    height: int
    crop: Callable[[Box], Image.Image]
    has_alpha: bool
    orientation: int
    # How much the decoder has reduced it already.
    reduction: int = 1
    # The width and height before that, where the decoder can reduce.
    full_size: tuple[int, int] | None = None
    dpi: float | None = None

    @property
    def size(self) -> tuple[int, int]:
        """The photograph's own width and height."""
        return self.full_size or (self.width, self.height)


def open_header(plugin: Callable[[IO[bytes]], Plugin], file: IO[bytes]) -> Plugin:
    """Reads a file's header with one of Pillow's plugin classes.

    `Image.open` would apply Pillow's size limit, which is below a 200-megapixel scan and belongs to the
    program that gdask runs in. Callers use `check_size` instead.
    """
    file.seek(0)
    try:
        return plugin(file)
    except SyntaxError as error:  # A plugin's way of declining a file.
        raise UnidentifiedImageError from error


def raster_of_image(image: Image.Image, reduction: int = 1) -> Raster:
    """Loads a Pillow image as a raster."""
    image.load()
    # Asked after loading, because Pillow turns a TIFF itself and then drops the tag.
    orientation = orientation_in(exif_of(image))
    if image.mode in DEEP_GREY_MODES:
        return raster_of_array(np.asarray(image), "L", orientation, reduction=reduction)

    def crop(box: Box) -> Image.Image:
        # Resizing a box to its own size crops it, without the size limit that `Image.crop` applies.
        return image.resize((box[2] - box[0], box[3] - box[1]), Image.Resampling.NEAREST, box)

    return Raster(*image.size, crop, image.has_transparency_data, orientation, reduction)


def raster_of_array(
    samples: np.ndarray, mode: str, orientation: int, inverted: bool = False, reduction: int = 1
) -> Raster:
    """Wraps samples of any depth, with the channels of Pillow's `mode`. If `inverted`, zero is white."""
    samples = np.atleast_3d(samples)
    has_alpha = mode in ALPHA_MODES
    colours = samples.shape[2] - has_alpha
    ranges = [sample_range(samples[..., :colours])] * colours
    ranges += [sample_range(samples[..., -1])] if has_alpha else []
    blacks, steps = np.array(ranges, np.float32).T

    def crop(box: Box) -> Image.Image:
        band = samples[box[1] : box[3], box[0] : box[2]]
        if band.dtype != np.uint8:
            band = (
                np.nan_to_num((band - blacks if blacks.any() else band) / steps, copy=False)
                .clip(0, 255)
                .astype(np.uint8)
            )
        if inverted:
            band = np.dstack([255 - band[..., :colours], band[..., colours:]])
        image = Image.frombytes(mode, band.shape[1::-1], band.tobytes())
        return image.convert(mode.upper()) if mode.endswith("a") else image

    return Raster(samples.shape[1], samples.shape[0], crop, has_alpha, orientation, reduction)


def plain_pixels(raster: Raster, reduction: int) -> np.ndarray:
    """The raster as upright uint8 RGB or RGBA, of shape (height, width, 3 or 4).

    Each pixel is the mean of a square that is `reduction` of the photograph's pixels wide.
    """
    reduction //= raster.reduction
    mirrored, flipped, transposed = TURNS.get(raster.orientation, (False, False, False))
    width, height = raster.width // reduction, raster.height // reduction
    # The odd rows and columns are dropped at the picture's right and bottom, however it is stored.
    left = raster.width % reduction if mirrored else 0
    top = raster.height % reduction if flipped else 0
    mode = "RGBA" if raster.has_alpha else "RGB"

    pixels: np.ndarray = np.empty((height, width, len(mode)), np.uint8)
    rows = max(1, BAND_PIXELS // (raster.width * reduction))
    for row in range(0, height, rows):
        end = min(row + rows, height)
        band = raster.crop((left, top + row * reduction, left + width * reduction, top + end * reduction))
        band = band if band.mode == mode else band.convert(mode)
        pixels[row:end] = np.asarray(band.reduce(reduction) if reduction > 1 else band)

    if mirrored or flipped:
        pixels = cv2.flip(pixels, -1 if mirrored and flipped else int(mirrored))
    if transposed:
        pixels = cv2.transpose(pixels)
    return _with_plain_alpha(pixels) if raster.has_alpha else pixels


def reduced(pixels: np.ndarray, factor: int) -> np.ndarray:
    """The means of squares `factor` wide. Odd rows and columns are dropped at the right and bottom."""
    height, width = pixels.shape[0] // factor, pixels.shape[1] // factor
    whole = pixels[: factor * height, : factor * width]
    return cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA)


def _with_plain_alpha(pixels: np.ndarray) -> np.ndarray:
    """Drops an alpha channel that is opaque throughout, or else blackens the clear pixels."""
    alpha = pixels[..., 3]
    if alpha.min() >= OPAQUE:
        return cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB)
    # Encoders are free to change the colour under a clear pixel.
    pixels.view(np.uint32)[alpha == 0] = 0
    return pixels
