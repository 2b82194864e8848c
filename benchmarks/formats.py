"""What reading a page at its writing's resolution saves in each format, and what it does to the ink.

python -m benchmarks.formats DATA
"""

import io
import sys
import time
from pathlib import Path

import cv2
import imagecodecs
import numpy as np
import pandas as pd
import tifffile
from PIL import Image
from threadpoolctl import threadpool_limits

from gdask.images.decode import Decoder, decode
from gdask.images.limits import FULL_SIZE, wanting
from gdask.preparation import prepare_photograph
from gdask.resolution import Reading, read_for_writing
from tests.imaging.photographs import DEFAULT, correlation, ink_on

# Inks are compared at this reduction, where lines lie 16 to 40 pixels apart.
COMPARED_AT = 4


def as_tiff(pixels: np.ndarray, steps=(1,), **options) -> bytes:
    with tifffile.TiffWriter(file := io.BytesIO()) as writer:
        for step in steps:
            level = np.asarray(Image.fromarray(pixels).reduce(step))
            writer.write(level, subfiletype=int(step > 1), **options)
    return file.getvalue()


FORMATS = {
    "baseline JPEG": lambda pixels: imagecodecs.jpeg8_encode(pixels, level=85),
    "uncompressed TIFF": as_tiff,
    "pyramidal TIFF": lambda pixels: as_tiff(pixels, (1, 2, 4, 8), tile=(512, 512), compression="jpeg"),
    "lossy JPEG 2000": lambda pixels: imagecodecs.jpeg2k_encode(pixels, level=42, reversible=False),
    "lossless JPEG 2000": lambda pixels: imagecodecs.jpeg2k_encode(pixels, reversible=True),
}


def timed(work, *arguments):
    started = time.process_time()
    return work(*arguments), 1000 * (time.process_time() - started)


def ink_of(reading: Reading) -> tuple[np.ndarray, float]:
    """The ink as it lies on the page, and the milliseconds that preparing it takes."""
    image, spent = timed(prepare_photograph, reading, DEFAULT, {})
    ink = ink_on(reading.photograph.pixels.shape[:2], *image.prepared.writings)
    scale = reading.photograph.reduction / COMPARED_AT
    return cv2.resize(ink, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), spent


def measure(page: Path):
    with wanting(FULL_SIZE):
        whole = decode(page.read_bytes())
    true_ink, in_full = ink_of(Reading(whole))
    for name, encode in {"as published": lambda _: page.read_bytes(), **FORMATS}.items():
        data = encode(whole.pixels)
        _, bare = timed(cv2.imdecode, np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
        reading, read = timed(read_for_writing, Decoder(io.BytesIO(data)))
        ink, prepare = ink_of(reading)
        rows, columns = map(slice, np.minimum(ink.shape, true_ink.shape))
        likeness = correlation(ink[rows, columns], true_ink[rows, columns])
        yield name, len(data) / 1e6, bare, read + prepare, bare + in_full, likeness


def main() -> None:
    cv2.setNumThreads(1)
    pages = sorted((Path(sys.argv[1]) / "pages").glob("*.jpg"))[::4]
    with threadpool_limits(1):
        next(measure(pages[0]))  # It loads the kernels.
        rows = [row for page in pages for row in measure(page)]
    columns = ["format", "MB", "bare decoding, ms", "read and prepare", "the same at full size", "ink"]
    print(pd.DataFrame(rows, columns=columns).groupby("format", sort=False).mean().round(3).to_string())


if __name__ == "__main__":
    main()
