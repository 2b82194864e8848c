"""Any decoded image as 8-bit RGB or RGBA, reduced and turned, without a second copy at full size."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import ExifTags, Image

# Converted at a time; small enough to stay in the cache.
BAND_PIXELS = 1 << 18
# Scanners write 10, 12 or 14 bits into 16-bit files without scaling them up.
BIT_DEPTHS = (8, 10, 12, 14, 16, 32)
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


@dataclass(frozen=True)
class Raster:
    """An image as its decoder left it. `crop` gives left, top, right, bottom in 8 bits a sample."""

    width: int
    height: int
    crop: Callable[[Box], Image.Image]
    has_alpha: bool
    orientation: int
    # How much the decoder has reduced it already.
    reduction: int = 1


def raster_of_image(image: Image.Image, reduction: int = 1) -> Raster:
    image.load()
    # Asked after loading, because Pillow turns a TIFF itself and then drops the tag.
    orientation = orientation_of(image)
    if image.mode not in DEEP_GREY_MODES:
        return Raster(*image.size, image.crop, image.has_transparency_data, orientation, reduction)
    return raster_of_array(np.asarray(image), "L", orientation, reduction=reduction)


def orientation_of(image: Image.Image) -> int:
    try:
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:
        return 1  # Damaged metadata is no reason to refuse a sound picture.


def raster_of_array(
    samples: np.ndarray, mode: str, orientation: int, inverted: bool = False, reduction: int = 1
) -> Raster:
    """`samples` has any depth and the channels of Pillow's `mode`. If `inverted`, zero is white."""
    samples = np.atleast_3d(samples)
    has_alpha = mode in ALPHA_MODES
    colours = samples.shape[2] - has_alpha
    steps = np.array([_step(samples[..., :colours])] * colours + [_step(samples[..., -1])] * has_alpha)

    def crop(box: Box) -> Image.Image:
        band = samples[box[1] : box[3], box[0] : box[2]]
        if band.dtype != np.uint8:
            band = np.nan_to_num(band / steps.astype(np.float32), copy=False).clip(0, 255).astype(np.uint8)
        if inverted:
            band = np.dstack([255 - band[..., :colours], band[..., colours:]])
        image = Image.frombytes(mode, band.shape[1::-1], band.tobytes())
        return image.convert(mode.upper()) if mode.endswith("a") else image

    return Raster(samples.shape[1], samples.shape[0], crop, has_alpha, orientation, reduction)


def _step(samples: np.ndarray) -> float:
    """How much of the samples' range makes one of 256 levels."""
    if samples.dtype == np.uint8:
        return 1
    brightest = float(np.fmax.reduce(samples, axis=None))
    if samples.dtype.kind == "f" and brightest <= 1:
        return 1 / 255.5
    return 2.0 ** (next((bits for bits in BIT_DEPTHS if brightest < 2**bits), BIT_DEPTHS[-1]) - 8)


def plain_pixels(raster: Raster, reduction: int) -> np.ndarray:
    """Each pixel is the mean of a square that is `reduction` of the photograph's pixels wide."""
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


def _with_plain_alpha(pixels: np.ndarray) -> np.ndarray:
    alpha = pixels[..., 3]
    if alpha.min() >= OPAQUE:
        return cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB)
    # Encoders are free to change the colour under a clear pixel.
    pixels.view(np.uint32)[alpha == 0] = 0
    return pixels
