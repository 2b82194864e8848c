"""Mounts of several scraps and reused leaves, made from a torn collection: does each hand find its own?

python -m benchmarks.mixed_leaves DATA WORK [--collection NAME]

The other leaves of the collection stay as they are. The same command resumes.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

import gdask
from benchmarks.scored import TORN

# How many shelfmarks of each kind are made, and the manuscripts of their parts.
EACH = 16
KINDS = {"mount": (0, 1, 2), "reused leaf": (0, 1), "mount of one manuscript": (0, 0)}
BACKDROPS = ((170, 105, 25), (238, 238, 238), (30, 28, 28), (190, 215, 225))  # BGR
GAP = 40


def donors(truth: pd.DataFrame, rng: np.random.Generator) -> list[list[str]]:
    """The written rectos that each manuscript can give up, and still keep two shelfmarks."""
    rectos = truth[(truth["side"] == "recto") & (truth["written"] == 1)]
    spare = [rng.permutation(rows["image"])[2:].tolist() for _, rows in rectos.groupby("manuscript")]
    return [spare[index] for index in rng.permutation(len(spare))]


def mounted(folder: Path, images: list[str], backdrop: tuple[int, ...]) -> np.ndarray:
    """The leaves of these photographs, side by side on one backdrop."""
    cuttings = []
    for image in images:
        mask = cv2.imread(str(folder / "masks" / f"{Path(image).stem}.png"), cv2.IMREAD_GRAYSCALE) > 127
        x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
        box = np.s_[y : y + height, x : x + width]
        cuttings.append((cv2.imread(str(folder / image))[box], mask[box]))
    heights, widths = zip(*(mask.shape for _, mask in cuttings), strict=True)
    picture = np.full((max(heights) + 2 * GAP, sum(widths) + GAP * (len(images) + 1), 3), backdrop, np.uint8)
    left = GAP
    for pixels, mask in cuttings:
        picture[GAP : GAP + len(mask), left : left + mask.shape[1]][mask] = pixels[mask]
        left += mask.shape[1] + GAP
    return picture


def make(folder: Path, work: Path) -> tuple[pd.DataFrame, pd.Series]:
    """Write the catalogue. Returns the made shelfmarks' hands, and the manuscript of every other."""
    truth = pd.read_csv(folder / "truth.csv")
    by_image, spare = truth.set_index("image"), donors(truth, np.random.default_rng(0))
    rows, hands, used = [], [], []
    for kind, manuscripts in reversed(KINDS.items()):  # The last needs the largest manuscripts.
        for number in range(EACH):
            spare.sort(key=len, reverse=True)
            images = [spare[each].pop() for each in manuscripts]
            shelfmark = f"{kind} {number + 1}"
            if kind == "reused leaf":
                rows += zip(
                    (folder / each for each in images), [shelfmark] * 2, ("recto", "verso"), strict=True
                )
            else:
                file = work / f"{shelfmark}.jpg"
                if not file.exists():
                    cv2.imwrite(str(file), mounted(folder, images, BACKDROPS[number % len(BACKDROPS)]))
                rows.append((file, shelfmark, "recto"))
            hands += [(kind, shelfmark, each) for each in by_image.loc[images, "manuscript"].unique()]
            used += by_image.loc[images, "shelfmark"].tolist()
    kept = truth[~truth["shelfmark"].isin(used)]
    rows += zip((folder / each for each in kept["image"]), kept["shelfmark"], kept["side"], strict=True)
    pd.DataFrame(rows, columns=["image", "shelfmark", "side"]).to_csv(work / "catalogue.csv", index=False)
    made = pd.DataFrame(hands, columns=["kind", "query", "manuscript"])
    return made, kept.groupby("shelfmark")["manuscript"].first()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--collection", action="append", choices=TORN)
    arguments = parser.parse_args()
    for name in arguments.collection or TORN:
        work = arguments.work.resolve() / name
        work.mkdir(parents=True, exist_ok=True)
        hands, manuscripts = make(arguments.data.resolve() / name, work)
        results = gdask.run(work / "catalogue.csv", work / "store")
        matches = results.table("matches")
        likely = matches[matches["probability"] >= 0.5]
        found = set(zip(likely["query"], likely["shelfmark"].map(manuscripts), strict=True))
        leaves = matches.groupby("query")["query_leaf"].nunique()
        hands["finds its manuscript"] = [
            pair in found for pair in hands[["query", "manuscript"]].itertuples(False)
        ]
        hands["shelfmark is split"] = hands["query"].map(leaves) > 1
        print(f"\n{name}\n{hands.groupby('kind').mean(numeric_only=True).round(3).to_string()}")
        print(
            f"Other shelfmarks split: {(leaves.reindex(manuscripts.index) > 1).sum()} of {len(manuscripts)}"
        )


if __name__ == "__main__":
    main()
