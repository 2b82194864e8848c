"""Training examples: crops of labelled sheets at random sizes, angles and exposures, with their targets."""

import cv2
import numpy as np

from gdask.imaging.detector.features import CELL, LARGEST, SMALLEST, USUAL, features
from gdask.imaging.rasters import halve, scaling, shift, turn
from training.sheet import DECOY, FIRST_BLOCK, UNKNOWN, Sheet, log_uniform

SIDE = 112
CELLS = SIDE // CELL
# Owners are looked up at every other pixel, and averaged to the cells.
SAMPLES = SIDE // 2
# Within this factor beyond the readable heights, the network may answer either way.
LEEWAY = 1.35
# How often a crop is scaled so that its letters have heights in each range.
HEIGHTS = {(SMALLEST, LARGEST): 0.66, (0.7, SMALLEST): 0.16, (LARGEST, 36): 0.18}
OUTSIDE = 255  # the owner of what lies beyond the sheet
# To take a decoy for writing costs this many times as much as any other mistake.
DECOY_WEIGHT = 3
PALE_SHARE, STRIP_SHARE = 0.05, 0.14


def crop(sheet: Sheet, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """One example: `features`, and maps of the targets and of where each is known."""
    centre, (height, _, own_angle) = _place(sheet, rng)
    low, high = list(HEIGHTS)[rng.choice(len(HEIGHTS), p=list(HEIGHTS.values()))]
    zoom = min(log_uniform(rng, low, high) / height, 1.6)
    is_strip, is_pale = rng.random() < STRIP_SHARE, rng.random() < PALE_SHARE
    if is_strip:
        angle = rng.choice([0, 180]) - own_angle + rng.normal(0, 1)
    else:
        angle = (
            rng.uniform(0, 360)
            if rng.random() < 0.45
            else 90 * rng.choice([0, 0, 0, 1, 2, 3]) + rng.normal(0, 3)
        )
    mirror, stretch = rng.choice([1, 1, 1, -1]), log_uniform(rng, 0.82, 1.22)
    along = turn(own_angle) @ np.diag([mirror * stretch, 1, 1]) @ turn(-own_angle)
    off_centre = rng.normal(-SIDE / 2, 0 if is_strip else SIDE / 8, 2)
    to_sheet = shift(*centre) @ along @ turn(-angle) @ scaling(1 / zoom, 1 / zoom) @ shift(*off_centre)
    grey = _exposed(_resampled(sheet.grey, to_sheet, zoom), rng)
    planes = features(255 - grey if is_pale else grey)
    flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    owner = cv2.warpAffine(
        sheet.owner, (to_sheet @ scaling(2, 2))[:2], (SAMPLES,) * 2, flags=flags, borderValue=OUTSIDE
    )
    shown = owner != OUTSIDE
    if is_strip:
        half = max(2, round(height * zoom * rng.uniform(0.5, 2.2)))
        shown[: max(SAMPLES // 2 - half, 0)] = shown[SAMPLES // 2 + half :] = 0
    planes *= shown.repeat(2, axis=0).repeat(2, axis=1)
    blocks = np.ones((OUTSIDE, 3), np.float32)
    blocks[FIRST_BLOCK:][: len(sheet.blocks)] = np.reshape(sheet.blocks, (-1, 3))
    blocks[:, 2] = own_angle + mirror * (blocks[:, 2] - own_angle) + angle
    return {"features": planes} | _targets(owner * shown, blocks * (zoom, zoom, 1), is_pale)


def _place(sheet: Sheet, rng: np.random.Generator) -> tuple[np.ndarray, tuple[float, float, float]]:
    """A point of the sheet, most often on writing or a decoy, and the block that sets the crop's scale."""
    points = (rng.random((1500, 2)) * sheet.owner.shape).astype(int)
    owners = sheet.owner[points[:, 0], points[:, 1]]
    # Writing is sought for its own sake, or a scrap of a few letters would be lost among the decoys.
    sought = [(owners >= FIRST_BLOCK) & (owners < DECOY), owners >= FIRST_BLOCK, owners >= 0]
    first = int(np.argmax(sought[rng.choice(3, p=[0.35, 0.45, 0.2])]))
    index = int(owners[first]) - FIRST_BLOCK if FIRST_BLOCK <= owners[first] < DECOY else 0
    block = sheet.blocks[index] if sheet.blocks else (12, 30, 0)
    return points[first, ::-1], block


def _resampled(grey: np.ndarray, to_grey: np.ndarray, zoom: float) -> np.ndarray:
    """Cut out larger and halved, as the levels of a photograph's pyramid are, so that nothing aliases."""
    corners = to_grey[:2] @ np.array([[0, 0, SIDE, SIDE], [0, SIDE, 0, SIDE], [1, 1, 1, 1]])
    (left, top), (right, bottom) = (
        np.maximum(corners.min(axis=1), 0).astype(int),
        corners.max(axis=1).astype(int),
    )
    grey, to_grey = grey[top : bottom + 2, left : right + 2], shift(-left, -top) @ to_grey
    while zoom < 0.4 and min(grey.shape) > 3:
        grey, to_grey, zoom = halve(grey), scaling(0.5, 0.5) @ to_grey, 2 * zoom
    flags, doubled = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, (to_grey @ scaling(0.5, 0.5))[:2]
    return halve(cv2.warpAffine(grey, doubled, (2 * SIDE,) * 2, flags=flags, borderMode=cv2.BORDER_REPLICATE))


def _exposed(grey: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """As another camera, film or lamp might show it."""
    tones = grey / np.float32(255)
    if rng.random() < 0.35:
        blurred = cv2.GaussianBlur(tones, (0, 0), rng.uniform(0.5, 0.9))
        tones = np.clip(blurred if rng.random() < 0.5 else 2 * tones - blurred, 0, 1)
    tones = tones ** log_uniform(rng, 0.55, 1.7)
    if rng.random() < 0.1:  # microfilm burns the ground out
        tones = (
            np.minimum(tones / max(float(np.median(tones[::4, ::4])), 0.3) * rng.uniform(0.95, 1.1), 1) ** 1.5
        )
    tones = tones * 255 * (log_uniform(rng, 0.3, 1) if rng.random() < 0.3 else 1)
    tones += log_uniform(rng, 0.2, 2.5) * rng.standard_normal(grey.shape, np.float32)
    return np.clip(tones, 0, 255).astype(np.uint8)


def _targets(owner: np.ndarray, blocks: np.ndarray, is_pale: bool) -> dict[str, np.ndarray]:
    height, pitch, angle = blocks.T
    owners = np.arange(len(blocks))
    is_block, known = (owners >= FIRST_BLOCK) & (owners < DECOY), owners != UNKNOWN

    def between(low: float, high: float) -> np.ndarray:
        return is_block & (height >= low) & (height <= high)

    def mapped(values: np.ndarray, side: int = CELLS) -> np.ndarray:
        return cv2.resize(values.astype(np.float32)[owner], (side, side), interpolation=cv2.INTER_AREA)

    readable, nearly = between(SMALLEST, LARGEST), between(SMALLEST / LEEWAY, LARGEST * LEEWAY)
    smaller, measured = between(1, SMALLEST), between(SMALLEST / LEEWAY**2, LARGEST * LEEWAY) & (not is_pale)
    doubled = np.radians(2 * angle)
    values = np.cos(doubled), np.sin(doubled), np.log(height / USUAL), np.log(pitch / height)
    share = mapped(measured)
    return {
        "writing": mapped(readable & (not is_pale), 2 * CELLS),
        "writing_known": mapped(
            (known & (readable | ~nearly | is_pale)) * np.where(owners == DECOY, DECOY_WEIGHT, 1), 2 * CELLS
        ),
        "hints": np.stack([mapped(smaller & (not is_pale)), mapped(readable & is_pale)]),
        "hints_known": np.stack(
            [
                mapped(known & (smaller | ~between(0, 1.2 * SMALLEST)) & (not is_pale)),
                mapped(known & (readable | ~nearly)),
            ]
        ),
        "measures": np.stack([mapped(value * measured) for value in values]) / np.maximum(share, 1e-3),
        "measures_known": share,
    }
