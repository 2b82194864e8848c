"""Measure scales and fine outlines against the truth of the sample data, and time them.

Usage: python benchmarks/millimetres.py DATA [--part NAME]... [--every N]

DATA holds pieces/, real/, genizah/, pages/ and the torn collections. The rulers of pieces/ and of the torn
collections are simulated. Exits with status 1 if a target is missed. Times are CPU time on one thread.
"""

import argparse
import sys
import time
import zlib
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from PIL import Image
from scipy.spatial import KDTree
from skimage.measure import find_contours
from threadpoolctl import threadpool_limits

from gdask.catalogue.dimensions import size_columns
from gdask.images.decode import decode
from gdask.imaging.outlines import encode_outline, refine_outline
from gdask.imaging.prepare import trace
from gdask.imaging.scale.decision import ScaleClaims, decide_scales, extent_of
from gdask.imaging.scale.measurement import measure_scale
from gdask.imaging.settings import PrepareSettings

LEAST_SCALE, MOST_WRONG = 0.95, 0.005
RIGHT, WRONG = 0.03, 0.1
IMAGES = 500_000
# Pixels a millimetre of the photographs in real/ that show a ruler, by their number. Model-labelled, from
# the distance between two numerals or the width of the colour bar's patches, which the ruler shows as 39 mm.
REAL_SCALES = {
    6: 1.17, 15: 2.86, 27: 8.05, 37: 2.68, 38: 5.33, 40: 4.94, 41: 2.22, 48: 4.11, 54: 3.72, 58: 3.16,
    59: 3.11, 73: 5.05, 82: 2.3, 88: 2.76, 90: 2.83, 95: 3.37, 96: 5.15, 98: 1.43, 113: 1.76,
    117: 1.94, 118: 1.35, 135: 4.26, 147: 2.09, 151: 1.43, 159: 2.73, 162: 2.27, 170: 2.5, 181: 5.39,
    183: 2.27, 191: 3.44, 196: 6.07, 197: 3.83, 200: 4.17, 201: 4.7, 207: 3.8, 208: 1.91, 211: 3.7,
    215: 2.24, 217: 2.42, 226: 2.24, 235: 2.24, 237: 2.24, 242: 3.85, 246: 1.79, 248: 3.32, 249: 1.79,
    251: 3.83, 252: 3.01, 253: 3.57, 262: 3.88, 263: 3.52, 264: 3.39, 279: 8.47, 285: 2.22, 290: 2.98,
} | dict.fromkeys((61, 89, 92, 99, 138, 165, 167, 193, 204, 288), 17.2)  # fmt: skip


def timed(function, *arguments):
    """What the function returns, and the milliseconds that it took."""
    start = time.process_time()
    return function(*arguments), 1000 * (time.process_time() - start)


def traced(path):
    pixels = decode(path.read_bytes()).pixels
    return pixels, trace(pixels, PrepareSettings())


def claims_of(path):
    pixels, steps = traced(path)
    scale, milliseconds = timed(measure_scale, pixels, steps.mask)
    outlines, writings = steps.prepared.outlines, steps.prepared.writings
    angle = writings[0].angle if writings else None
    extent = extent_of(refine_outline(pixels, outlines[0]), angle) if outlines else (np.nan, np.nan)
    with Image.open(path) as image:
        dpi = image.info.get("dpi", [np.nan])[0]
    measured, source = (scale.pixels_per_mm, scale.source) if scale else (np.nan, "")
    return {"measured": measured, "measured_from": source, "dpi": dpi, "extent": extent, "ms": milliseconds}


def figures(truth, scales):
    error = np.abs(scales / truth.pixels_per_mm - 1)
    shares = (error < RIGHT)[truth.ruler.notna()], error > WRONG, error.notna()
    return dict(
        zip(("scale", "scale_wrong", "known"), (round(float(each.mean()), 4) for each in shares), strict=True)
    )


def pieces(data, every):
    folder = data / "pieces"
    truth = pd.read_csv(folder / "truth.csv")[::every].reset_index()
    catalogue = pd.read_csv(folder / "catalogue.csv", keep_default_na=False)[::every]
    found = pd.DataFrame([claims_of(folder / image) for image in truth.image])
    columns = size_columns(catalogue.columns)
    unknown = np.full(len(truth), np.nan)
    claims = ScaleClaims(
        correction=unknown,
        iiif=unknown,
        catalogue_mm=np.array(
            [columns.read(row) or (np.nan, np.nan) for row in catalogue.to_dict("records")]
        ),
        source=pd.factorize(catalogue.library)[0],
        leaf=pd.factorize(catalogue.shelfmark)[0],
        **{name: np.array(found[name].tolist()) for name in ("measured", "measured_from", "dpi", "extent")},
    )
    scales, sources = decide_scales(claims)
    held_out = np.array([zlib.crc32(scribe.encode()) % 2 == 1 for scribe in truth.scribe])
    print(
        "  rulers, the half that settings were chosen on:",
        figures(truth[~held_out], found.measured[~held_out]),
    )
    print("  rulers, the other half:", figures(truth[held_out], found.measured[held_out]))
    print(f"  {found.ms[truth.ruler.notna()].mean():.0f} ms with a ruler")
    print("  decided:", decided := figures(truth, scales))
    error = np.abs(scales / truth.pixels_per_mm - 1)
    print(error.groupby(sources).agg(["size", "median", "max"]).round(4).to_string())

    rows = np.arange(IMAGES) % len(truth)
    many = {name: column[rows] for name, column in vars(claims).items()} | {"leaf": np.arange(IMAGES) // 2}
    print(f"  {timed(decide_scales, ScaleClaims(**many))[1]:.0f} ms to decide for {IMAGES:,} images")
    return decided["scale"] >= LEAST_SCALE and decided["scale_wrong"] <= MOST_WRONG


def real(data, every):
    outcomes = []
    for name in ("real", "genizah"):
        for image in pd.read_csv(data / name / "catalogue.csv").image[::every]:
            pixels, steps = traced(data / name / image)
            scale = measure_scale(pixels, steps.mask)
            true = REAL_SCALES.get(int(image.split("_")[1])) if name == "real" else None
            if scale and true:
                outcomes.append("right" if abs(scale.pixels_per_mm / true - 1) < RIGHT else "wrong")
            else:
                outcomes.append("invented" if scale else "ruler not read" if true else "no ruler, no scale")
            if outcomes[-1] in ("wrong", "invented"):
                print(f"  {image}: {scale}, not {true}")
    print(" ", pd.Series(outcomes).value_counts().to_dict())
    return not {"wrong", "invented"} & set(outcomes)


def dense(polygon, spacing):
    ring = np.vstack([polygon, polygon[:1]])
    along = np.r_[0, np.cumsum(np.hypot(*np.diff(ring, axis=0).T))]
    return np.column_stack([np.interp(np.arange(0, along[-1], spacing), along, each) for each in ring.T])


def outlines(data, every):
    rows = []
    for name in ("torn-latin", "torn-hebrew"):
        for row in pd.read_csv(data / name / "truth.csv")[:: 4 * every].itertuples():
            pixels, steps = traced(data / name / row.image)
            mask = cv2.imread(
                str(data / name / "masks" / f"{Path(row.image).stem}.png"), cv2.IMREAD_GRAYSCALE
            )
            # The blur takes off the steps of the mask's pixels.
            edges = find_contours(cv2.GaussianBlur(np.pad(mask, 2), (3, 3), 0.6), 127.5)
            edge = KDTree(dense(max(edges, key=len)[:, ::-1] - 2, 0.2))
            for coarse in steps.prepared.outlines[:1]:
                fine = refine_outline(pixels, coarse)
                before, after = (edge.query(dense(each, 1))[0].mean() for each in (coarse, fine))
                rows.append((name, row.backdrop, before, after, encode_outline(fine).nbytes))
    table = pd.DataFrame(rows, columns=["collection", "backdrop", "before", "after", "bytes"])
    print("  mean distance to the true edge, in pixels")
    for key in ("collection", "backdrop"):
        print(table.groupby(key).mean(numeric_only=True).round(2).to_string())
    return table.after.mean() < table.before.mean()


def pages(data, every):
    rows = []
    for image in pd.read_csv(data / "pages" / "catalogue.csv").image[::every]:
        photograph, decoding = timed(decode, (data / "pages" / image).read_bytes())
        steps = trace(photograph.pixels, PrepareSettings())
        scale, measuring = timed(measure_scale, photograph.pixels, steps.mask)
        fine, refining = timed(refine_outline, photograph.pixels, steps.prepared.outlines[0])
        rows.append((decoding, measuring, refining, encode_outline(fine).nbytes, scale is not None))
    table = pd.DataFrame(rows, columns=["decode ms", "scale ms", "outline ms", "outline bytes", "invented"])
    print("  medians:", table.drop(columns="invented").median().round(1).to_dict())
    print(f"  scales invented: {table.invented.sum()}")
    return not table.invented.any()


def main():
    parts = {part.__name__: part for part in (pieces, real, outlines, pages)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", action="append", choices=parts)
    parser.add_argument("--every", type=int, default=1, help="use every Nth image")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    met = []
    with threadpool_limits(1):
        for name in options.part or parts:
            print(name)
            met.append(parts[name](options.data, options.every))
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
