"""Any decoded image as 8-bit RGB or RGBA, reduced and turned, without a second copy at full size."""

import cv2
import numpy as np
from PIL import Image

# Converted at a time; small enough to stay in the cache.
BAND_PIXELS = 1 << 18
# Scanners write 10, 12 or 14 bits into 16-bit files without scaling them up.
BIT_DEPTHS = (8, 10, 12, 14, 16, 32)
DEEP_MODES = frozenset({"I", "F", "I;16", "I;16L", "I;16B", "I;16N"})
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


def plain_pixels(image: Image.Image, reduction: int, orientation: int) -> np.ndarray:
    """Each pixel is the mean of a square of `reduction` on a side."""
    mirrored, flipped, transposed = TURNS.get(orientation, (False, False, False))
    width, height = image.width // reduction, image.height // reduction
    # The odd rows and columns are dropped at the picture's right and bottom, however it is stored.
    left = image.width % reduction if mirrored else 0
    top = image.height % reduction if flipped else 0
    mode = "RGBA" if image.has_transparency_data and image.mode not in DEEP_MODES else "RGB"
    step = _grey_step(image) if image.mode in DEEP_MODES else None

    pixels: np.ndarray = np.empty((height, width, len(mode)), np.uint8)
    rows = max(1, BAND_PIXELS // (image.width * reduction))
    for row in range(0, height, rows):
        end = min(row + rows, height)
        band = image.crop((left, top + row * reduction, left + width * reduction, top + end * reduction))
        if step is not None:
            band = Image.fromarray(np.nan_to_num(np.asarray(band) / step).clip(0, 255).astype(np.uint8))
        band = band if band.mode == mode else band.convert(mode)
        pixels[row:end] = np.asarray(band.reduce(reduction) if reduction > 1 else band)

    if mirrored or flipped:
        pixels = cv2.flip(pixels, -1 if mirrored and flipped else int(mirrored))
    if transposed:
        pixels = cv2.transpose(pixels)
    return _with_plain_alpha(pixels) if mode == "RGBA" else pixels


def _grey_step(image: Image.Image) -> float:
    """How much of a deep image's range makes one of 256 grey levels."""
    brightest = max(
        float(np.nan_to_num(np.asarray(image.crop((0, top, image.width, top + 64)))).max())
        for top in range(0, image.height, 64)
    )
    if image.mode == "F" and brightest <= 1:
        return 1 / 255.5
    return 2.0 ** (next((bits for bits in BIT_DEPTHS if brightest < 2**bits), BIT_DEPTHS[-1]) - 8)


def _with_plain_alpha(pixels: np.ndarray) -> np.ndarray:
    alpha = pixels[..., 3]
    if alpha.min() >= OPAQUE:
        return cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB)
    # Encoders are free to change the colour under a clear pixel.
    pixels.view(np.uint32)[alpha == 0] = 0
    return pixels
