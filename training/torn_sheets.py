"""Tears written pages into pieces, each aged and photographed on its own, for training the judge of seams."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from gdask.demo.leaf import draw_side, torn_mask
from gdask.demo.scribe import invent_scribe
from gdask.demo.tearing import break_up, one_side_of, worn
from gdask.demo.texture import fractal_noise
from gdask.evidence.edges.contour import as_complex, as_points, smoothed
from gdask.evidence.edges.description import Edges, Face, describe_edges
from gdask.imaging.rasters import as_bytes, components, depth, grown, shift, square
from training.photographs import read_baselines, usable
from training.sheet import log_uniform

PITCH = 26  # pixels
KINDS = {"tear": 0.45, "zigzag": 0.1, "steps": 0.07, "fold": 0.24, "cut": 0.14}
DRAWN_PAGES = 12
BORDER = PITCH // 2


@dataclass(frozen=True)
class Page:
    """A picture with lines PITCH apart, and the box of its text: left, top, right and bottom."""

    picture: np.ndarray
    text: np.ndarray
    # The leaves of a codex have one size and one ruling, so their corners and lines meet without any tear.
    is_leaf: bool = False


@dataclass(frozen=True)
class Piece:
    """A described piece, and where it came from."""

    edges: Edges
    to_sheet: np.ndarray  # 3 × 3, from its first photograph


@dataclass(frozen=True)
class TornSheet:
    """Some pieces, and for each two that touch the length of their seam and its ends on the sheet."""

    pieces: list[Piece]
    seams: dict[tuple[int, int], tuple[float, np.ndarray]]


def pages(data: Path) -> Iterator[Page]:
    """The real pages that may be trained on, and some by the demo's scribes."""
    baselines = read_baselines(data)
    for row in usable(data).query("collection == 'real'").itertuples():
        picture, zoom = cv2.imread(str(data / "real" / row.image))[..., ::-1], PITCH / row.line_pitch
        points = np.concatenate(baselines[row.image]) * zoom
        picture = cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        yield Page(picture, np.concatenate([points.min(axis=0), points.max(axis=0)]))
    for seed in range(1000, 1000 + DRAWN_PAGES):
        picture = draw_side(invent_scribe(seed), seed, 40, aspect=0.9, pitch=PITCH).picture[
            150:-150, 150:-150
        ]
        yield Page(picture, np.array([0, 0, *picture.shape[1::-1]]))


def codex_page(page: Page, rng: np.random.Generator) -> Page:
    """A whole leaf with margins, made from a part of a page."""
    shape = _shape(page, rng)
    picture = _window(page, shape, rng)
    (top, bottom), (left, right) = (rng.uniform(0.05, 0.2, 2) * side for side in shape)
    text = np.zeros(shape, np.float32)
    text[int(top) : -int(bottom), int(left) : -int(right)] = 1
    text = cv2.GaussianBlur(text, (0, 0), 2)[..., None]
    picture = (text * picture + (1 - text) * _blank(picture)).astype(np.uint8)
    return Page(picture, np.array([0, 0, *shape[::-1]]), is_leaf=True)


def reduced_page(page: Page, rng: np.random.Generator) -> Page:
    """A whole page with its own gutter, shadows and margins, as if its lines lay as far apart as chant's."""
    zoom = PITCH * rng.uniform(9, 24) / max(page.picture.shape)
    picture = cv2.resize(page.picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    return Page(picture, np.array([0, 0, *picture.shape[1::-1]]), is_leaf=True)


def tear_sheet(page: Page, pitch_mm: float, rng: np.random.Generator) -> TornSheet:
    """Tear a part of a page, or all of a leaf, into one to five pieces."""
    shape = page.picture.shape[:2] if page.is_leaf else _shape(page, rng)
    stains = _stains(shape, rng)
    sides = [_window(page, shape, rng) * stains]
    if rng.random() < 0.35:
        back = _window(page, shape, rng)[:, ::-1]
        sides.append((back if rng.random() < 0.8 else _blank(back)) * stains)
    count = rng.choice(5, p=[0.5, 0.3, 0.12, 0.05, 0.03] if page.is_leaf else [0.15, 0.3, 0.28, 0.19, 0.08])
    masks = break_up(
        _outline(shape, page.is_leaf and rng.random() < 0.7, rng),
        rng.choice(list(KINDS), count, p=list(KINDS.values())),
        PITCH,
        rng,
    )
    wear, is_swapped = log_uniform(rng, 0.015, 0.5), rng.random() < 0.3
    kept, pieces = [], []
    for mask in masks:
        shown = sides[::-1] if is_swapped and rng.random() < 0.5 else sides
        shown = [(side, side is not sides[0]) for side in shown[: 1 + (rng.random() < 0.65)]]
        if piece := _piece(shown, mask, wear * np.exp(rng.normal(0, 0.35)), pitch_mm, rng):
            kept.append(mask)
            pieces.append(piece)
    return TornSheet(pieces, dict(_seams(kept)))


def _shape(page: Page, rng: np.random.Generator) -> tuple[int, ...]:
    return tuple(np.minimum(PITCH * rng.uniform(8, 26, 2), page.picture.shape[:2]).astype(int))


def _window(page: Page, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """A part of the page that is mostly text, and often takes in a margin."""
    size = np.array(shape[::-1])
    first, last = page.text[:2] - 3 * PITCH, page.text[2:] + 3 * PITCH - size
    corner = first + (last - first) * rng.uniform(-0.2, 1.2, 2).clip(0, 1)
    left, top = np.clip(corner, 0, np.array(page.picture.shape[1::-1]) - size).astype(int)
    return page.picture[top : top + shape[0], left : left + shape[1]].astype(np.float32)


def _blank(side: np.ndarray) -> np.ndarray:
    return np.broadcast_to(np.quantile(side[::8, ::8], 0.7, axis=(0, 1)).astype(np.float32), side.shape)


def _stains(shape: tuple[int, ...], rng: np.random.Generator, most: float = 0.45) -> np.ndarray:
    """The share of each colour that damp and dirt let through."""
    small = (shape[0] // 4, shape[1] // 4)
    damp = fractal_noise(small, PITCH * rng.uniform(0.5, 2), rng, octaves=3) - rng.uniform(0.3, 2)
    dirt = rng.uniform(0, most) * ((log_uniform(rng, 0.7, 8) * damp).clip(0, 1) + 0.1 * damp)
    return cv2.resize(np.exp(-dirt[..., None] * np.float32([0.75, 1, rng.uniform(1, 1.5)])), shape[::-1])


def _outline(shape: tuple[int, ...], is_whole: bool, rng: np.random.Generator) -> np.ndarray:
    """A sheet that is whole, or has lost some of its edges and corners."""
    if not is_whole and rng.random() < 0.15:
        return torn_mask((shape[0], shape[1]), PITCH, rng)
    mask, middle = np.ones(shape, bool), complex(shape[1], shape[0]) / 2
    lost = 0 if is_whole else rng.choice([0, 0.4, 1])
    for quarter in range(4):
        inward, is_lost = 1j**quarter, rng.random() < lost
        reach = (middle.imag if quarter % 2 else middle.real) - PITCH * (1.2 if is_lost else 0.4)
        kind = (
            rng.choice(["tear", "zigzag", "fold"], p=[0.6, 0.1, 0.3])
            if is_lost
            else rng.choice(["cut", "cut", "fold"])
        )
        direction = -1j * inward * np.exp(1j * rng.normal(0, 0.12 if is_lost else 0.012))
        mask &= one_side_of(shape, middle - inward * reach, direction, kind, PITCH, rng)
    for _ in range(rng.poisson(1.5 * lost)):
        corner = complex(middle.real * rng.choice([-1, 1]), middle.imag * rng.choice([-1, 1]))
        direction = 1j * corner / abs(corner) * np.exp(1j * rng.normal(0, 0.3))
        mask &= one_side_of(shape, middle + corner * rng.uniform(0.55, 0.85), direction, "tear", PITCH, rng)
    return next(iter(components(mask, 20 * PITCH**2, 1)), np.ones(shape, bool))


def _piece(
    sides: list[tuple[np.ndarray, bool]],
    mask: np.ndarray,
    wear: float,
    pitch_mm: float,
    rng: np.random.Generator,
) -> Piece | None:
    """`sides` has each photographed side as seen from the front, and whether it is the back."""
    left, top, width, height = cv2.boundingRect(as_bytes(mask))
    box = np.s_[top : top + height, left : left + width]
    mask = np.pad(worn(mask[box], wear, PITCH, rng), BORDER)
    if np.count_nonzero(mask) < 8 * PITCH**2:
        return None
    soiled = np.exp(-rng.uniform(0, 0.3) * np.exp(-depth(mask) / (PITCH * rng.uniform(0.08, 0.5))))
    aged = _stains(mask.shape, rng, 0.25) * soiled[..., None].astype(np.float32)
    faces = []
    for side, is_back in sides:
        picture = cv2.copyMakeBorder(np.ascontiguousarray(side[box]), *[BORDER] * 4, cv2.BORDER_REPLICATE)
        way = slice(None, None, -1 if is_back else 1)
        is_written = np.count_nonzero(np.abs(np.diff(picture[..., 1]))[mask[:, 1:]] > 12) > PITCH**2
        faces.append(_photographed((picture * aged)[:, way], mask[:, way], is_written, rng))
    if not (edges := describe_edges(faces)):
        return None
    to_sheet = shift(left - BORDER, top - BORDER)
    if sides[0][1]:
        to_sheet = to_sheet @ shift(mask.shape[1] - 1, 0) @ np.diag([-1, 1, 1])
    has_ruler = rng.random() < 0.65 or not edges.is_written
    scale = PITCH / pitch_mm * np.exp(0.006 * rng.standard_t(3)) if has_ruler else np.nan
    return Piece(replace(edges, pixels_per_mm=scale), to_sheet)


def _photographed(picture: np.ndarray, mask: np.ndarray, is_written: bool, rng: np.random.Generator) -> Face:
    """With the cockling, the light and the errors of preparation that a real photograph has."""
    cover = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 0.7)
    backdrop = np.full_like(picture, rng.choice([20, 128, 235])) + rng.uniform(-20, 20, 3).astype(np.float32)
    picture = cv2.blendLinear(picture, backdrop, cover, 1 - cover)
    y, x = np.indices(mask.shape, np.float32)
    light = 1 + np.float32(rng.normal(0, 0.004) / PITCH) * x + np.float32(rng.normal(0, 0.004) / PITCH) * y
    picture = cv2.convertScaleAbs(picture * light[..., None] * rng.uniform(0.7, 1, 3).astype(np.float32))
    cockling = PITCH * log_uniform(rng, 0.005, 0.07)
    x, y = (each + np.float32(cockling) * fractal_noise(mask.shape, 7 * PITCH, rng) for each in (x, y))
    picture, cover = (cv2.remap(each, x, y, cv2.INTER_LINEAR) for each in (picture, cover))
    picture = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.3, 0.9))
    contours, _ = cv2.findContours(
        as_bytes(cover > rng.uniform(0.15, 0.5)), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE
    )
    outline = as_points(smoothed(as_complex(max(contours, key=len)[:, 0]), 1))
    angle, pitch = 0.6 * rng.standard_t(4), PITCH * np.exp(np.clip(0.022 * rng.standard_t(2.5), -0.7, 0.7))
    return Face(outline, mask.shape[::-1], picture, np.eye(3), *((angle, pitch) if is_written else ()))


def _seams(masks: list[np.ndarray]) -> Iterator[tuple[tuple[int, int], tuple[float, np.ndarray]]]:
    for second, mask in enumerate(masks):
        around = grown(mask, square(3))
        for first in range(second):
            if len(points := as_complex(np.argwhere(around & masks[first])[:, ::-1])):
                one = points[np.abs(points - points.mean()).argmax()]
                other = points[np.abs(points - one).argmax()]
                yield (first, second), (abs(one - other) / PITCH, np.array([one, other]))
