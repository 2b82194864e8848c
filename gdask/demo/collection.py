"""Writes a synthetic collection to a folder: photographs, their catalogue, and the ground truth."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from gdask.demo.camera import DrawnPhotograph, photograph
from gdask.demo.leaf import draw_side
from gdask.demo.scribe import Scribe, invent_scribe


@dataclass(frozen=True)
class Library:
    """An invented library: its shelfmarks' prefix, its backdrop, and the cards that its photographs show."""

    name: str
    prefix: str
    backdrop: str
    ruler: bool
    label: bool
    chart: bool


LIBRARIES = (
    Library("Aldermere", "ALD", "blue", ruler=True, label=False, chart=False),
    Library("Brackwater", "BRK", "black", ruler=True, label=True, chart=True),
    Library("Corvenna", "COR", "graph", ruler=False, label=True, chart=False),
    Library("Dunmarrow", "DUN", "white", ruler=True, label=True, chart=False),
    Library("Eskerholt", "ESK", "grey", ruler=False, label=False, chart=True),
)
LEAVES_PER_VOLUME = 12
LINES = (6, 11)
ASPECTS = (0.9, 1.45)
SCALES = (0.75, 1.1)
TILT = 6  # standard deviation of the angle at which a leaf is laid down, in degrees
JPEG_QUALITY = 88


def draw_collection(
    folder: Path, joins: Sequence[int], seed: int = 0, upside_down: float = 0.1, blank_versos: float = 0.2
) -> Path:
    """Draw both sides of every leaf into `folder`, and return the catalogue's path.

    `joins` gives each manuscript's number of leaves; 1 is a loner. `upside_down` is the chance
    that a side is photographed inverted, and `blank_versos` that a verso has no writing.
    Writes images/, masks/, catalogue.csv, joins.csv and truth.csv.
    """
    if len(joins) == 0 or min(joins) < 1:
        raise ValueError("A collection needs a manuscript, and each manuscript a leaf.")
    for name in ("images", "masks"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng([seed, 5])
    scribes = [invent_scribe(int(number)) for number in rng.integers(2**62, size=len(joins))]
    # Shuffled, so that neither shelfmark nor library gives a join away.
    manuscripts = rng.permutation(np.repeat(np.arange(len(joins)), joins))

    rows = []
    for leaf, manuscript in enumerate(manuscripts):
        position, shelf = divmod(leaf, len(LIBRARIES))
        library = LIBRARIES[shelf]
        volume, number = divmod(position, LEAVES_PER_VOLUME)
        shelfmark = f"{library.prefix} {volume + 1}.{number + 1}"
        sides = _photograph_leaf(scribes[manuscript], library, shelfmark, upside_down, blank_versos, rng)
        for side, shot, lines in sides:
            stem = f"{shelfmark.replace(' ', '_')}_{side[0]}"
            Image.fromarray(shot.image).save(folder / "images" / f"{stem}.jpg", quality=JPEG_QUALITY)
            Image.fromarray(shot.mask).save(folder / "masks" / f"{stem}.png")
            rows.append(
                {
                    "image": f"images/{stem}.jpg",
                    "shelfmark": shelfmark,
                    "side": side,
                    "manuscript": f"manuscript-{manuscript + 1}",
                    "written": int(shot.ink.any()),
                    "angle": round(shot.angle, 1),
                    "line_pitch": round(shot.line_pitch, 1),
                    "lines": round(lines, 1),
                    "backdrop": library.backdrop,
                    "library": library.name,
                }
            )
    return _write_tables(folder, pd.DataFrame(rows).sort_values("library", kind="stable"))


def _photograph_leaf(
    scribe: Scribe,
    library: Library,
    shelfmark: str,
    upside_down: float,
    blank_versos: float,
    rng: np.random.Generator,
) -> Iterator[tuple[str, DrawnPhotograph, float]]:
    """Draw a new leaf, and yield each side's name, photograph and height in lines."""
    seed = int(rng.integers(2**62))
    lines, aspect, scale = rng.uniform(*LINES), rng.uniform(*ASPECTS), rng.uniform(*SCALES)
    blank = rng.random() < blank_versos
    for name, verso in (("recto", False), ("verso", True)):
        side = draw_side(None if verso and blank else scribe, seed, lines, aspect=aspect, verso=verso)
        shot = photograph(
            side,
            rng.normal(0, TILT) + 180 * (rng.random() < upside_down),
            scale,
            library.backdrop,
            ruler=library.ruler,
            label=f"{shelfmark} {name}" if library.label else "",
            chart=library.chart,
            seed=seed + verso,
        )
        yield name, shot, lines


def _write_tables(folder: Path, images: pd.DataFrame) -> Path:
    images.drop(columns="library").to_csv(folder / "truth.csv", index=False)
    members = images.groupby("manuscript", sort=False)["shelfmark"].unique()
    joins = [" + ".join(shelfmarks) for shelfmarks in members if len(shelfmarks) > 1]
    pd.DataFrame({"join": joins}).to_csv(folder / "joins.csv", index=False)
    catalogue = folder / "catalogue.csv"
    images[["image", "shelfmark", "side", "library"]].to_csv(catalogue, index=False)
    return catalogue
