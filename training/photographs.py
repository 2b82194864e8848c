"""Labelled sheets from the photographs whose licence allows training on them."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from gdask.imaging.rasters import as_bytes, disc, frame_around, grown, sample, shrunk, square, turn
from gdask.imaging.segment.backdrop import find_foreground
from gdask.imaging.segment.clutter import find_pieces
from gdask.imaging.segment.scene import Scene
from training.sheet import BAND, DECOY, FIRST_BLOCK, UNKNOWN, Sheet, letter_height

LICENCES = ("CC-BY-4.0", "Apache-2.0", "MIT")
# Each collection, and the column that names the real manuscript.
COLLECTIONS = {"real": "manuscript", "torn-latin": "manuscript", "pieces": "scribe"}


def is_held_out(manuscript: str) -> bool:
    """Whether a manuscript of `real` is in the half that is kept for testing."""
    return hashlib.sha256(manuscript.encode()).digest()[0] % 2 == 1


def usable(data: Path) -> pd.DataFrame:
    """The truth and credit of every photograph that may be trained on. Of `real`, those with baselines."""
    held_out = set(filter(is_held_out, pd.read_csv(data / "real" / "truth.csv")["manuscript"]))
    tables = []
    for name, column in COLLECTIONS.items():
        table = pd.read_csv(data / name / "truth.csv").merge(pd.read_csv(data / name / "credits.csv"))
        if name == "real":
            table = table[table["image"].isin(read_baselines(data)) & table["line_pitch"].notna()]
        tables.append(table.assign(collection=name, source=table[column]))
    table = pd.concat(tables)
    return table[table["licence"].isin(LICENCES) & ~table["source"].isin(held_out)]


def write_credits(used: pd.DataFrame, folder: Path) -> None:
    """Credit the manuscripts of these rows of `usable`, beside the weights that saw them."""
    credits = used[["source", "repo", "licence", "credit"]].drop_duplicates("source").sort_values("source")
    credits.rename(columns={"source": "manuscript"}).to_csv(folder / "credits.csv", index=False)


def pages(data: Path) -> Iterator[Sheet]:
    """Whole pages, labelled from the baselines that their sources drew."""
    baselines = read_baselines(data)
    for row in usable(data).query("collection == 'real'").itertuples():
        grey = cv2.imread(str(data / "real" / row.image), cv2.IMREAD_GRAYSCALE)
        yield _page(grey, [np.array(line) for line in baselines[row.image]], row.line_pitch)


def fragments(data: Path) -> Iterator[Sheet]:
    """Torn leaves among rulers and labels, labelled from their known angle and pitch and from their ink."""
    for row in usable(data).query("collection != 'real'").itertuples():
        pixels = cv2.cvtColor(cv2.imread(str(data / row.collection / row.image)), cv2.COLOR_BGR2RGB)
        grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
        scene = Scene.of(pixels)
        foreground = find_foreground(scene)
        for piece in find_pieces(scene, foreground)[:1]:
            mask, clutter = (
                cv2.resize(as_bytes(each), grey.shape[::-1]) > 0
                for each in (piece, foreground & ~grown(piece, square(9)))
            )
            blank = Sheet(grey, np.zeros_like(grey))
            sheet = _fragment(grey, mask, row.angle, row.line_pitch) if row.written else blank
            sheet.owner[clutter] = DECOY
            yield sheet


def read_baselines(data: Path) -> dict[str, list]:
    """By image of `real`, the lines that its source drew."""
    return json.loads((data / "real" / "baselines.json").read_text())


def _darkness(grey: np.ndarray, pitch: float) -> np.ndarray:
    ground = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, square(0.3 * pitch))
    return (ground - grey) / np.maximum(ground, 30).astype(np.float32)


def _page(grey: np.ndarray, lines: list[np.ndarray], pitch: float) -> Sheet:
    near = np.zeros_like(grey)
    cv2.polylines(near, [(line - (0, pitch / 5)).astype(np.int32) for line in lines], False, 1, round(pitch))
    dark = _darkness(grey, pitch)
    full = np.quantile(dark[near > 0], 0.97)
    ink = np.clip(dark / full - 0.25, 0, 1)
    height = letter_height(ink * near, pitch)
    sheet = Sheet(grey, np.zeros_like(grey))
    # Sources leave out notes and facing pages, so dense dark marks beyond the lines may well be writing.
    dense = cv2.blur(ink, (round(pitch),) * 2) > 0.4 * ink[near > 0].mean()
    sheet.owner[dense] = UNKNOWN
    marks: dict[int, int] = {}
    for line in lines:
        across, down = line[-1] - line[0]
        angle = round(np.degrees(np.arctan2(-down, across)))
        if angle not in marks:
            marks[angle] = sheet.add(height, pitch, angle)
        middle = (line - turn(angle)[:2, 1] * height / 2).astype(np.int32)
        cv2.polylines(sheet.owner, [middle], False, marks[angle], round(2 * BAND * height))
    return sheet


def _fragment(grey: np.ndarray, mask: np.ndarray, angle: float, pitch: float) -> Sheet:
    inside = shrunk(mask, square(7))
    dark = _darkness(grey, pitch) * inside
    ink = np.clip(dark / np.quantile(dark[inside], 0.985) - 0.3, 0, 1).astype(np.float32)
    to_grey, shape = frame_around(mask, turn(angle))
    level = sample(ink, to_grey, shape)
    height = letter_height(level, pitch)
    density = cv2.blur(np.abs(cv2.Sobel(level, -1, 1, 0)), (round(pitch), round(height)))
    body = density > 0.4 * np.quantile(density[density > 0], 0.9)
    band = grown(body, disc((2 * BAND - 1.1) * height))
    written = sample(as_bytes(band), np.linalg.inv(to_grey), grey.shape) * mask
    return Sheet(grey, written * np.uint8(FIRST_BLOCK), [(height, pitch, angle)])
