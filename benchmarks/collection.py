"""Time and memory of listing, decoding, looking up and exporting.

    python benchmarks/collection.py DATA [--scratch FOLDER] [--only listing,decoding,scans,shelfmarks,export]

DATA holds pages/*.jpg. The scans and the files to list take 5 GB and some minutes to make; a --scratch
folder keeps them for the next time. Whatever is measured for memory runs in a process of its own.
"""

import argparse
import multiprocessing
import re
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cv2
import imagecodecs
import numpy as np
import pandas as pd
import tifffile
from PIL import Image

from gdask.catalogue.names.shelfmarks import ShelfmarkIndex
from gdask.catalogue.photographs import read_photograph
from gdask.catalogue.settings import CollectionSettings
from gdask.catalogue.sources.reader import read_source
from gdask.io.access import Access
from gdask.io.table_writer import write_table

SCAN_SHAPE = (16_000, 12_500)
BATCH_ROWS = 100_000


def _measured(function, *arguments):
    cv2.setNumThreads(1)
    start = time.process_time()
    result = function(*arguments)
    seconds = time.process_time() - start
    # Not getrusage, whose peak a new process inherits from its parent.
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6
    return result, seconds, peak


def alone(function, *arguments):
    """The result, the CPU seconds and the peak resident megabytes of a call in a new process."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measured, function, *arguments).result()


def file_name(number):
    volume, folio = divmod(number // 2, 250)
    return f"ENA_{volume}/ENA_{volume}_{folio + 1:03}_{'rv'[number % 2]}.tif"


def make_files(folder, count):
    folder.mkdir(exist_ok=True)
    lines = ["image,shelfmark,side,material"]
    for number in range(count):
        path = folder / file_name(number)
        path.parent.mkdir(exist_ok=True)
        path.touch()
        lines.append(
            f"{file_name(number)},ENA {number // 500}.{number // 2 % 250 + 1},{'rv'[number % 2]},paper"
        )
    (folder / "catalogue.csv").write_text("\n".join(lines))


def count_images(source):
    return len(read_source(str(source), CollectionSettings()).images)


def count_files(folder):
    """The least that a listing can cost."""
    return sum(path.stat().st_size >= 0 for path in folder.rglob("*.tif"))


def listing(data, scratch):
    for count in (50_000, 500_000):
        folder = scratch / f"files-{count}"
        if not (folder / "catalogue.csv").exists():
            make_files(folder, count)
        for kind, counter, source in (
            ("stat only", count_files, folder),
            ("folder", count_images, folder),
            ("catalogue", count_images, folder / "catalogue.csv"),
        ):
            listed, seconds, peak = alone(counter, source)
            print(f"{kind:9} {listed:7,} images {seconds:5.1f} s {peak:5.0f} MB")


def decoding(data, scratch):
    cv2.setNumThreads(1)
    pages = sorted(map(str, (data / "pages").glob("*.jpg")))
    readers = {"cv2.imread": cv2.imread, "read_photograph": lambda page: read_photograph(page, Access())}
    seconds = dict.fromkeys(readers, 0.0)
    for page in pages * 3:
        for name, read in readers.items():
            start = time.process_time()
            read(page)
            seconds[name] += time.process_time() - start
    for name, total in seconds.items():
        print(
            f"{name:16} {total / len(pages) / 3 * 1e3:4.0f} ms a page {total / seconds['cv2.imread']:5.2f}×"
        )


def _deep(scan):
    return scan.astype(np.uint16) * np.uint16(257)


def _encoder(encode, **options):
    return lambda path, scan: path.write_bytes(encode(scan, **options))


def _saver(mode="RGB", **options):
    return lambda path, scan: Image.fromarray(scan).convert(mode).save(path, **options)


SCANS = {
    "baseline.jpg": _saver(quality=90),
    "progressive.jpg": _saver(quality=90, progressive=True, subsampling=0),
    "rgba.png": _saver("RGBA", compress_level=1),
    "16-bit-grey.png": lambda path, scan: cv2.imwrite(str(path), _deep(scan[..., 1])),
    "uncompressed.tif": tifffile.imwrite,
    "one-lzw-strip.tif": lambda path, scan: tifffile.imwrite(
        path, scan, compression="lzw", rowsperstrip=len(scan)
    ),
    "16-bit-tiled.tif": lambda path, scan: tifffile.imwrite(
        path, _deep(scan), compression="zstd", tile=(512, 512)
    ),
    "jpeg-tiled.tif": lambda path, scan: tifffile.imwrite(path, scan, compression="jpeg", tile=(512, 512)),
    "bitonal.tif": _saver("1", compression="group4"),
    "lossless.webp": _encoder(imagecodecs.webp_encode, level=0, lossless=True, method=0),
    "lossy.jp2": _encoder(imagecodecs.jpeg2k_encode, level=40, reversible=False),
    "lossless.jp2": _encoder(imagecodecs.jpeg2k_encode, reversible=True),
    "lossless-tiled.jp2": _saver(tile_size=(1024, 1024)),
}


def make_scan(path, page):
    picture = cv2.imread(str(page), cv2.IMREAD_COLOR_RGB)
    margins = [(0, want - have) for want, have in zip(SCAN_SHAPE, picture.shape, strict=False)]
    draft = path.with_stem("draft")
    SCANS[path.name](draft, np.pad(picture, [*margins, (0, 0)], mode="wrap"))
    draft.rename(path)


def decoded_shape(path):
    return read_photograph(str(path), Access()).pixels.shape


def scans(data, scratch):
    for name in SCANS:
        path = scratch / name
        if not path.exists():
            alone(make_scan, path, min((data / "pages").glob("*.jpg")))
        shape, seconds, peak = alone(decoded_shape, path)
        print(
            f"{name:19} file {path.stat().st_size / 1e6:4.0f} MB {seconds:5.1f} s {peak:5.0f} MB -> {shape}"
        )


def shelfmarks(data, scratch):
    series = ("T-S NS", "T-S AS", "ENA", "ENA NS", "Bodl. MS heb. d")
    every = [f"{start} {volume}.{item}" for start in series for volume in range(250) for item in range(200)]
    index = ShelfmarkIndex(every)
    calls = {
        "exact, unbuilt": lambda: index.find(every[-1]),
        "loose, unbuilt": lambda: index.find("ms t_s as 0120_25"),
        "build": lambda: index.suggest("ena", 10),
        "loose": lambda: index.find("ms t_s as 249_0199"),
        "nearest": lambda: index.nearest("T-S AZ 249.199"),
    }
    for typed in ("t", "ts as 24", "bodl ms heb d 249.19", "249.199", "nothing like it"):
        calls[f'suggest "{typed}"'] = lambda typed=typed: index.suggest(typed, 10)
    for name, call in calls.items():
        start = time.process_time()
        call()
        print(f"{len(every):,} shelfmarks, {name:32} {(time.process_time() - start) * 1e3:7.1f} ms")


def export_matches(out, rows):
    """Returns the CPU seconds, less those that went into making the rows."""
    random = np.random.default_rng(0)
    names = pd.array([f"T-S NS {number // 500}.{number % 500}" for number in range(250_000)], dtype="str")
    making = []

    def batches():
        for first in range(0, rows, BATCH_ROWS):
            start = time.process_time()
            row = np.arange(first, min(first + BATCH_ROWS, rows))
            columns = {"query": names.take(row // 400), "query_leaf": "1", "rank": row % 400 + 1}
            columns |= {"shelfmark": names.take(random.integers(len(names), size=len(row))), "leaf": "1"}
            columns |= {name: random.random(len(row), np.float32) for name in ("score", "probability")}
            batch = pd.DataFrame(columns)
            making.append(time.process_time() - start)
            yield batch

    start = time.process_time()
    write_table(batches(), str(out), rows, "benchmark")
    out.unlink()
    return time.process_time() - start - sum(making)


def export(data, scratch):
    for suffix, most in ((".csv", 100_000_000), (".parquet", 100_000_000), (".xlsx", 500_000)):
        for rows in (1_000, most // 100, most):
            seconds, _, peak = alone(export_matches, scratch / f"matches{suffix}", rows)
            print(f"{suffix:8} {rows:11,} rows {seconds:6.1f} s {peak:4.0f} MB")


def main():
    parts = {part.__name__: part for part in (listing, decoding, scans, shelfmarks, export)}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--scratch", type=Path)
    parser.add_argument("--only", default=",".join(parts))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = arguments.scratch or Path(temporary)
        scratch.mkdir(parents=True, exist_ok=True)
        for name in arguments.only.split(","):
            print(f"\n{name}")
            parts[name](arguments.data, scratch)


if __name__ == "__main__":
    main()
