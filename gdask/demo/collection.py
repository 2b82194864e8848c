"""Writes a synthetic collection to a folder: photographs, their catalogue, and the ground truth."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from gdask.demo.camera import DrawnPhotograph, photograph
from gdask.demo.leaf import DrawnSide, draw_side
from gdask.demo.scribe import Scribe, invent_scribe
from gdask.demo.tearing import break_up, worn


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
# In line pitches: about how high a piece of a torn sheet is, and what its edge has lost.
PIECE_LINES, WEAR = 8.5, 0.04


@dataclass(frozen=True)
class _Leaf:
    """A leaf that is drawn, and not yet photographed."""

    manuscript: int
    sides: list[DrawnSide]
    lines: float
    scale: float
    seed: int
    to_sheet: np.ndarray | None = None  # 3 × 3, from its recto, if it is a piece of a torn sheet


def draw_collection(
    folder: Path,
    joins: Sequence[int],
    seed: int = 0,
    upside_down: float = 0.1,
    blank_versos: float = 0.2,
    sheets: Sequence[int] = (),
) -> Path:
    """Draw both sides of every leaf into `folder`, and return the catalogue's path.

    `joins` gives each manuscript's number of leaves; 1 is a loner. `upside_down` is the chance
    that a side is photographed inverted, and `blank_versos` that a verso has no writing.
    The first manuscripts each gain a sheet that is torn into as many pieces as `sheets` says.
    Writes images/, masks/, catalogue.csv, joins.csv and truth.csv; with sheets, also sheets.csv.
    """
    if len(joins) == 0 or min(joins) < 1:
        raise ValueError("A collection needs a manuscript, and each manuscript a leaf.")
    for name in ("images", "masks"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng([seed, 5])
    scribes = [invent_scribe(int(number)) for number in rng.integers(2**62, size=len(joins))]
    # Shuffled, so that neither shelfmark nor library gives a join away.
    manuscripts = rng.permutation(np.repeat(np.arange(len(joins)), joins))
    leaves = chain(
        (_whole_leaf(manuscript, scribes[manuscript], blank_versos, rng) for manuscript in manuscripts),
        *(_pieces(manuscript, scribes[manuscript], count, rng) for manuscript, count in enumerate(sheets)),
    )

    rows, torn = [], []
    for place, leaf in enumerate(leaves):
        position, shelf = divmod(place, len(LIBRARIES))
        library = LIBRARIES[shelf]
        volume, number = divmod(position, LEAVES_PER_VOLUME)
        shelfmark = f"{library.prefix} {volume + 1}.{number + 1}"
        for side, shot in _photographs(leaf, library, shelfmark, upside_down, rng):
            stem = f"{shelfmark.replace(' ', '_')}_{side[0]}"
            Image.fromarray(shot.image).save(folder / "images" / f"{stem}.jpg", quality=JPEG_QUALITY)
            Image.fromarray(shot.mask).save(folder / "masks" / f"{stem}.png", compress_level=1)
            rows.append(
                {
                    "image": f"images/{stem}.jpg",
                    "shelfmark": shelfmark,
                    "side": side,
                    "manuscript": f"manuscript-{leaf.manuscript + 1}",
                    "written": int(shot.ink.any()),
                    "angle": round(shot.angle, 1),
                    "line_pitch": round(shot.line_pitch, 1),
                    "lines": round(leaf.lines, 1),
                    "backdrop": library.backdrop,
                    "library": library.name,
                }
            )
            if leaf.to_sheet is not None and side == "recto":
                to_sheet = (leaf.to_sheet @ np.linalg.inv(shot.from_side))[:2].ravel().round(6)
                torn.append((shelfmark, leaf.manuscript + 1, " ".join(map(str, to_sheet))))
    if torn:
        pd.DataFrame(torn, columns=["shelfmark", "sheet", "transform"]).to_csv(
            folder / "sheets.csv", index=False
        )
    return _write_tables(folder, pd.DataFrame(rows).sort_values("library", kind="stable"))


def _whole_leaf(manuscript: int, scribe: Scribe, blank_versos: float, rng: np.random.Generator) -> _Leaf:
    seed = int(rng.integers(2**62))
    lines, aspect, scale = rng.uniform(*LINES), rng.uniform(*ASPECTS), rng.uniform(*SCALES)
    blank = rng.random() < blank_versos
    sides = [
        draw_side(None if verso and blank else scribe, seed, lines, aspect=aspect, verso=verso)
        for verso in (False, True)
    ]
    return _Leaf(manuscript, sides, lines, scale, seed)


def _pieces(manuscript: int, scribe: Scribe, count: int, rng: np.random.Generator) -> Iterator[_Leaf]:
    """The pieces of a new sheet. The last has the sheet's verso for its recto."""
    seed, lines = int(rng.integers(2**62)), PIECE_LINES * count**0.5
    recto, verso = (draw_side(scribe, seed, lines, aspect=0.9, verso=each) for each in (False, True))
    for number, whole in enumerate(break_up(recto.mask, ["tear"] * (count - 1), recto.pitch, rng), 1):
        mask = worn(whole, WEAR, recto.pitch, rng)
        sides = [
            replace(side, mask=own, ink=side.ink * own)
            for side, own in ((recto, mask), (verso, mask[:, ::-1]))
        ]
        to_sheet = np.eye(3)
        if number == count:
            sides, to_sheet = sides[::-1], np.array([[-1, 0, mask.shape[1] - 1], [0, 1, 0], [0, 0, 1]])
        high = np.count_nonzero(mask.any(axis=1)) / recto.pitch
        yield _Leaf(manuscript, sides, high, rng.uniform(*SCALES), seed + 2 * number, to_sheet)


def _photographs(
    leaf: _Leaf, library: Library, shelfmark: str, upside_down: float, rng: np.random.Generator
) -> Iterator[tuple[str, DrawnPhotograph]]:
    for verso, (name, side) in enumerate(zip(("recto", "verso"), leaf.sides, strict=True)):
        shot = photograph(
            side,
            rng.normal(0, TILT) + 180 * (rng.random() < upside_down),
            leaf.scale,
            library.backdrop,
            ruler=library.ruler,
            label=f"{shelfmark} {name}" if library.label else "",
            chart=library.chart,
            seed=leaf.seed + verso,
        )
        yield name, shot


def _write_tables(folder: Path, images: pd.DataFrame) -> Path:
    images.drop(columns="library").to_csv(folder / "truth.csv", index=False)
    members = images.groupby("manuscript", sort=False)["shelfmark"].unique()
    joins = [" + ".join(shelfmarks) for shelfmarks in members if len(shelfmarks) > 1]
    pd.DataFrame({"join": joins}).to_csv(folder / "joins.csv", index=False)
    catalogue = folder / "catalogue.csv"
    images[["image", "shelfmark", "side", "library"]].to_csv(catalogue, index=False)
    return catalogue
