"""Measure preparation against the truth of torn collections, and time it beside bare decoding.

Usage: python benchmarks/preparation.py DATA [--collection NAME]... [--every N] [--set KEY=VALUE]...

DATA holds the torn collections (truth.csv, images/, masks/), and genizah/ and pages/ (catalogue.csv).
The colour SVM learns from the true masks, so it runs on the torn collections only.
Exits with status 1 if a target is missed. Times are CPU time on one thread.
"""

import argparse
import sys
import time
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from gdask.images.decode import decode
from gdask.imaging.prepare import prepare, trace
from gdask.imaging.prepared import STANDARD_PITCH
from gdask.imaging.preview import preview
from gdask.imaging.segment.colours import learn_colours
from gdask.imaging.settings import PrepareSettings

LEAST_IOU, LEAST_LEVEL, LEAST_BLANK = 0.95, 0.98, 0.95
MOST_TURN, MOST_PITCH_ERROR = 5, 0.15
# Of the six decodings' worth that prepare and describe may take together.
MOST_DECODINGS = 4
REPEATS = 3
EXAMPLES = 5  # of each backdrop, for the colour SVM; they are left out of the figures
VARIANTS = {
    "half size": lambda pixels: cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
    "double size": lambda pixels: cv2.resize(pixels, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC),
    "grey": lambda pixels: np.dstack([cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)] * 3 + [pixels[..., 3:]]),
}


def read(path):
    return decode(path.read_bytes()).pixels


def turn_between(one, other):
    return abs((one - other + 90) % 180 - 90)


def true_mask(folder, image):
    return cv2.imread(str(folder / "masks" / f"{Path(image).stem}.png"), cv2.IMREAD_GRAYSCALE) > 127


def measure(folder, row, settings, aids):
    steps = trace(read(folder / row.image), settings, aids)
    truth = true_mask(folder, row.image)
    found = cv2.resize(steps.mask * np.uint8(255), truth.shape[::-1]) > 127
    result = {"backdrop": row.backdrop, "IoU": (found & truth).sum() / (found | truth).sum()}
    writings = steps.prepared.writings
    if not row.written:
        return result | {"blank": float(not writings)}
    if not writings:
        return result | {"level": 0.0, "pitch": 0.0}
    return result | {
        "level": float(turn_between(writings[0].angle, row.angle) < MOST_TURN),
        "pitch": float(abs(writings[0].line_pitch / row.line_pitch - 1) < MOST_PITCH_ERROR),
    }


def accuracy(folder, every, settings):
    truth = pd.read_csv(folder / "truth.csv")[::every]
    rows = []
    for _, images in truth.groupby("backdrop"):
        aids = {}
        if settings.segmentation == "colour-svm":
            examples = [(read(folder / image), true_mask(folder, image)) for image in images.image[:EXAMPLES]]
            aids, images = {"manuscript_colours": learn_colours(examples)}, images[EXAMPLES:]
        rows += [measure(folder, row, settings, aids) for row in images.itertuples()]
    results = pd.DataFrame(rows)
    table = results.groupby("backdrop").mean()
    table.loc["all"] = results.mean(numeric_only=True)
    print(f"\n{folder.name}: {len(results)} images, {results['blank'].count()} of them blank")
    print(table.round(3).to_string())
    overall = table.loc["all"]
    return (
        table["IoU"].min() >= LEAST_IOU
        and overall["level"] >= LEAST_LEVEL
        and overall["blank"] >= LEAST_BLANK
    )


def ink_on(writing, shape, zoom):
    """A writing's ink, laid back on its photograph enlarged by `zoom`."""
    to_canvas = writing.to_photograph * zoom
    to_canvas[:, 2] += (zoom - 1) / 2
    return cv2.warpAffine(writing.ink, to_canvas, shape[::-1]).ravel()


def agreement(pixels, original, variant, settings):
    """Whether a variant's main writing has the original's lines, and the correlation of their inks."""
    changed = variant(pixels)
    writings = prepare(changed, settings).writings
    if not writings:
        return {"same lines": 0.0, "correlation": 0.0}
    scale, zoom = len(changed) / len(pixels), STANDARD_PITCH / original.line_pitch
    shape = round(pixels.shape[0] * zoom), round(pixels.shape[1] * zoom)
    same = (
        turn_between(writings[0].angle, original.angle) < MOST_TURN
        and abs(writings[0].line_pitch / scale / original.line_pitch - 1) < MOST_PITCH_ERROR
    )
    inks = ink_on(original, shape, zoom), ink_on(writings[0], shape, zoom / scale)
    return {"same lines": float(same), "correlation": np.corrcoef(inks)[0, 1]}


def real_photographs(folder, settings):
    images, rows = pd.read_csv(folder / "catalogue.csv")["image"], []
    written = 0
    for image in images:
        pixels = read(folder / image)
        for original in prepare(pixels, settings).writings[:1]:
            written += 1
            rows += [
                {"variant": name} | agreement(pixels, original, variant, settings)
                for name, variant in VARIANTS.items()
            ]
    print(f"\n{folder.name}: writing found in {written} of {len(images)} photographs")
    columns = {"same lines": "mean", "correlation": ["median", "min"]}
    print(pd.DataFrame(rows).groupby("variant").agg(columns).round(3).to_string())
    return written == len(images)


def timed(function, *arguments):
    """The result, and the least of a few CPU times in milliseconds."""
    times = []
    for _ in range(REPEATS):
        start = time.process_time()
        result = function(*arguments)
        times.append(time.process_time() - start)
    return result, 1000 * min(times)


def speed(folder, settings):
    rows = []
    for image in pd.read_csv(folder / "catalogue.csv")["image"]:
        row = {"cv2.imread": timed(cv2.imread, str(folder / image))[1]}
        pixels, row["decode"] = timed(read, folder / image)
        prepared, row["prepare"] = timed(prepare, pixels, settings)
        row["preview"] = timed(preview, pixels, prepared)[1]
        rows.append(row)
    times = pd.DataFrame(rows).mean()
    times["decode + prepare + preview"] = total = times.drop("cv2.imread").sum()
    print(f"\n{folder.name}: {len(rows)} pages")
    print(pd.DataFrame({"ms a page": times, "× imread": times / times["cv2.imread"]}).round(2).to_string())
    return total <= MOST_DECODINGS * times["cv2.imread"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--collection", action="append", help="only this folder of DATA")
    parser.add_argument("--every", type=int, default=1, help="take every Nth image of a torn collection")
    parser.add_argument("--set", action="append", default=[], help="a setting, as alignment=peak-and-valley")
    arguments = parser.parse_args()
    settings = PrepareSettings(examples=[("", "")], **dict(pair.split("=", 1) for pair in arguments.set))
    cv2.setNumThreads(1)
    threadpool_limits(1)
    missed = []
    for name in arguments.collection or ("torn-latin", "torn-hebrew", "genizah", "pages"):
        folder = arguments.data / name
        if (folder / "truth.csv").exists() and (folder / "masks").is_dir():
            met = accuracy(folder, arguments.every, settings)
        else:
            met = speed(folder, settings) if name == "pages" else real_photographs(folder, settings)
        missed += [] if met else [name]
    if missed:
        sys.exit(f"\nTargets missed on {', '.join(missed)}.")


if __name__ == "__main__":
    main()
