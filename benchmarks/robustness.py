"""Search with other photographs of catalogued leaves, on the stores that benchmarks.accuracy leaves.

python -m benchmarks.robustness DATA WORK
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageFilter
from threadpoolctl import threadpool_limits

import gdask
from benchmarks.scored import TORN, Scored

LEAVES = 25


def resized(factor: float):
    return lambda picture, mask: picture.resize(
        [round(side * factor) for side in picture.size], Image.LANCZOS
    )


def on_green(picture: Image.Image, mask: Image.Image) -> Image.Image:
    edge = mask.convert("L").filter(ImageFilter.GaussianBlur(0.7))
    return Image.composite(picture, Image.new("RGB", picture.size, (40, 110, 70)), edge)


CHANGES = {
    "half resolution": resized(0.5),
    "double resolution": resized(2),
    "grey": lambda picture, mask: picture.convert("L"),
    "another backdrop": on_green,
    "turned 30°": lambda picture, mask: on_green(picture, mask).rotate(
        30, Image.BICUBIC, True, fillcolor=(40, 110, 70)
    ),
}


def measure(collection: Scored) -> pd.DataFrame:
    results, rows = gdask.open(collection.work / "store"), []
    catalogue = pd.read_csv(collection.folder / "catalogue.csv")
    for shelfmark, *partners in collection.shuffled_joins(0)[:LEAVES]:
        usual = set(results.query(shelfmark, top=len(partners)).matches["shelfmark"]) & set(partners)
        for name, change in CHANGES.items():
            files = []
            for image in map(Path, catalogue.loc[catalogue["shelfmark"] == shelfmark, "image"]):
                with (
                    Image.open(collection.folder / image) as picture,
                    Image.open(collection.folder / "masks" / f"{image.stem}.png") as mask,
                ):
                    change(picture, mask).save(
                        file := collection.work / f"changed-{len(files)}.jpg", quality=90
                    )
                files.append(file)
            try:
                matches = results.query(images=files).matches.set_index("shelfmark")
            except gdask.InputError:
                matches = pd.DataFrame({"duplicate": []}, dtype=bool)
            first = matches.index.drop(shelfmark, errors="ignore")[: len(partners)]
            rows.append(
                {
                    "change": name,
                    "itself first": matches.index[:1].tolist() == [shelfmark],
                    "flagged as duplicate": matches["duplicate"].get(shelfmark, False),
                    "partners kept": len(usual & set(first)) / len(usual) if usual else np.nan,
                }
            )
    print(f"{collection.folder.name}: {results.table('matches')['duplicate'].sum()} false duplicates")
    return pd.DataFrame(rows).groupby("change", sort=False).mean().round(2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    arguments = parser.parse_args()
    for name in TORN:
        with threadpool_limits(1):
            print(measure(Scored(arguments.data / name, arguments.work / name)).to_string(), flush=True)


if __name__ == "__main__":
    main()
