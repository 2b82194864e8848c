"""Photograph a torn collection again so that the camera misleads: strangers share one, and partners do not.

python -m benchmarks.cameras DATA WORK [--collection NAME]

The same command resumes.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import pandas as pd

from benchmarks.evidence import COMPARED, measured
from benchmarks.scored import TORN, Scored
from gdask.pipeline.execution.cluster import Cluster


class Camera(NamedTuple):
    backdrop: tuple[int, int, int]  # BGR
    cast: tuple[float, float, float]
    scale: float


CAMERAS = (
    Camera((170, 105, 25), (1, 1, 1), 1),
    Camera((238, 238, 238), (0.8, 0.95, 1.08), 0.8),
    Camera((30, 28, 28), (1.12, 1, 0.85), 1.5),
    Camera((90, 140, 60), (0.9, 1.05, 0.9), 1.2),
    Camera((128, 128, 128), (0.8, 0.8, 0.8), 0.9),
    Camera((60, 50, 150), (1.05, 0.92, 1.05), 1.8),
)


def photographed(folder: Path, image: str, camera: Camera) -> np.ndarray:
    pixels = cv2.imread(str(folder / image))
    pixels[cv2.imread(str(folder / "masks" / f"{Path(image).stem}.png"), cv2.IMREAD_GRAYSCALE) < 128] = (
        camera.backdrop
    )
    tinted = (pixels * camera.cast).clip(0, 255).astype(np.uint8)
    interpolation = cv2.INTER_AREA if camera.scale < 1 else cv2.INTER_CUBIC
    return cv2.resize(tinted, None, fx=camera.scale, fy=camera.scale, interpolation=interpolation)


def make(original: Scored, folder: Path, misleading: bool) -> None:
    """Deal out the cameras: in turn to a manuscript's leaves, or else one to each manuscript."""
    leaves = original.manuscripts.groupby(original.manuscripts)
    cameras = (leaves.ngroup() + leaves.cumcount() * misleading) % len(CAMERAS)
    truth = pd.read_csv(original.folder / "truth.csv").drop(columns="line_pitch")
    truth["library"] = truth["shelfmark"].map(cameras)
    (folder / "images").mkdir(parents=True, exist_ok=True)
    for image, camera in zip(truth["image"], truth["library"], strict=True):
        if not (folder / image).exists():
            cv2.imwrite(str(folder / image), photographed(original.folder, image, CAMERAS[camera]))
    truth.to_csv(folder / "truth.csv", index=False)
    truth[["image", "shelfmark", "side", "library"]].to_csv(folder / "catalogue.csv", index=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--collection", choices=TORN, default="torn-hebrew")
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    original, rows = Scored(arguments.data / arguments.collection, arguments.work), {}
    with Cluster(None, arguments.workers, print) as cluster:
        for name, misleading in (("shared", False), ("differing", True)):
            folder = arguments.work / arguments.collection / name
            make(original, folder, misleading)
            collection = Scored(folder, folder / "run", arguments.data)
            rows[f"partners' cameras {name}"] = measured(collection, collection.run(cluster.connect()))
    print(pd.DataFrame(rows).T.reindex(columns=COMPARED).astype(float).round(3).to_string(na_rep=""))


if __name__ == "__main__":
    main()
