"""The sample data's whole pages, cut into parts that share no letter."""

import cv2
import numpy as np

from tests.truth import read

ROWS, COLUMNS = 4, 3


def manuscripts_of(folder):
    """The paths of each manuscript's pages."""
    catalogue = read(folder / "catalogue.csv")
    names = catalogue["shelfmark"].str.partition(" ")[0]
    return {name: [folder / image for image in images] for name, images in catalogue["image"].groupby(names)}


def cut_pages(pages, folder):
    """Write the parts of each page's middle, at half size, and return the folder."""
    folder.mkdir(parents=True, exist_ok=True)
    parts = []
    for page in pages:
        pixels = cv2.imread(str(page), cv2.IMREAD_REDUCED_COLOR_2)
        height, width = pixels.shape[:2]
        middle = pixels[int(0.12 * height) : int(0.84 * height), int(0.14 * width) : int(0.86 * width)]
        parts += [part for row in np.array_split(middle, ROWS) for part in np.array_split(row, COLUMNS, 1)]
    for number, part in enumerate(parts, 1):
        cv2.imwrite(str(folder / f"P {number}.jpg"), part)
    return folder
