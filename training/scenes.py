"""Drawn photographs: a scrap of a page on a backdrop, among tissue, charts, rulers and printed labels."""

import string

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from gdask.demo.studio import draw_ruler
from gdask.demo.texture import fractal_noise
from gdask.imaging.rasters import as_bytes, disc, grown, sample, scaling, shift, turn
from training import ornament
from training.hands import fonts
from training.sheet import DECOY, FIRST_BLOCK, Sheet, log_uniform

SIDE = 512
PRINT = (
    "DejaVuSans.ttf DejaVuSans-Bold.ttf DejaVuSansMono.ttf NotoSans-Regular* NotoSans-Bold.* DejaVuSerif.ttf"
)
CAPTION = (
    "Library University Source Copyright National Collection Manuscript fol. recto MS Box Plate cm inches"
)


def draw_scene(page: Sheet, rng: np.random.Generator) -> Sheet:
    """A photograph of a scrap torn from the page, from a few letters to a dozen lines across."""
    shape = (SIDE, SIDE)
    tone = _backdrop(rng)
    cards = np.zeros(shape, np.uint8)
    for _ in range(rng.integers(1, 5)):
        _lay(tone, cards, CARDS[rng.integers(len(CARDS))](rng), rng)
    height = page.blocks[0][0] if page.blocks else 12
    zoom, angle = rng.uniform(9, 18) / height, rng.choice([0, 0, 0, 90]) + rng.normal(0, 6)
    places = np.argwhere((page.owner[::8, ::8] >= FIRST_BLOCK) & (page.owner[::8, ::8] < DECOY)) * 8
    y, x = places[rng.integers(len(places))] if len(places) else np.array(page.grey.shape) // 2
    to_page = shift(x, y) @ turn(-angle) @ scaling(1 / zoom, 1 / zoom) @ shift(-SIDE / 2, -SIDE / 2)
    grey = sample(page.grey, to_page, shape).astype(np.float32)
    mask = _scrap(log_uniform(rng, 26, 170), rng) & (sample(np.ones_like(page.grey), to_page, shape) > 0)
    if tone.mean() < 90 and rng.random() < 0.7:
        cards[_back_with_tissue(tone, mask, rng)] = DECOY
    rim = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), rng.uniform(1, 4))
    tone *= 1 - rng.uniform(0, 0.5) * np.roll(rim, rng.integers(-3, 4, 2), (0, 1))
    tone = np.where(mask, grey * rng.uniform(0.5, 1) * (1 - rng.uniform(-0.2, 0.9) * (1 - rim)), tone)
    owner = cv2.warpAffine(page.owner, to_page[:2], shape, flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP)
    return Sheet(
        np.clip(cv2.GaussianBlur(tone, (3, 3), 0.6), 0, 255).astype(np.uint8),
        np.where(mask, owner, cards),
        [(height * zoom, pitch * zoom, own + angle) for height, pitch, own in page.blocks],
    )


def _scrap(radius: float, rng: np.random.Generator) -> np.ndarray:
    """A ragged mask about the middle, perhaps eaten through."""
    y, x = (np.indices((SIDE, SIDE), np.float32) - SIDE / 2) / radius
    stretch = log_uniform(rng, 0.55, 1.8)
    edge = np.hypot(x * stretch, y / stretch) + rng.uniform(0.05, 0.25) * fractal_noise(
        x.shape, radius * 0.7, rng, 4
    )
    return (edge < 1) & (fractal_noise(x.shape, log_uniform(rng, 15, 70), rng, 3) < rng.uniform(1, 4))


def _backdrop(rng: np.random.Generator) -> np.ndarray:
    shape = (SIDE, SIDE)
    tone = np.full(shape, rng.choice([rng.uniform(3, 60), rng.uniform(60, 250)]), np.float32)
    tone *= (
        1
        + 0.04 * fractal_noise(shape, 300, rng)
        + log_uniform(rng, 0.003, 0.08) * fractal_noise(shape, 2, rng)
    )
    if rng.random() < 0.3:
        tone *= 1 - rng.uniform(0.05, 0.4) * (ornament.rules if rng.random() < 0.7 else ornament.diaper)(
            shape, rng
        )
    return tone


def _back_with_tissue(tone: np.ndarray, mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Lay conservators' tissue about the scrap, with hinges that lead away from it, and return its mask."""
    cover = as_bytes(grown(mask, disc(rng.choice([1, 15, 41]))))
    for _ in range(rng.integers(1, 4)):
        end = SIDE / 2 + turn(rng.choice([0, 90, 180, 270]) + rng.normal(0, 6))[:2, 0] * rng.uniform(150, 350)
        offset = rng.normal(0, 30, 2)
        cv2.line(
            cover, (SIDE / 2 + offset).astype(int), (end + offset).astype(int), 1, int(rng.uniform(15, 150))
        )
    tone += cover * _tissue(rng)
    return cover > 0


def _tissue(rng: np.random.Generator) -> np.ndarray:
    """The brightness that a mat of pale fibres adds. The gaps between them can be as large as letters."""
    side, length = int(SIDE / log_uniform(rng, 1.2, 5)), log_uniform(rng, 10, 60)
    drift, layers = rng.normal(0, length / 3, 2), rng.integers(3, 12)
    count = int(side**2 * rng.uniform(0.05, 0.25) / length)
    depth = rng.uniform(0, 0.12) * layers * fractal_noise((side, side), log_uniform(rng, 3, 20), rng, 3)
    for _ in range(layers):
        steps = rng.normal(0, length / 2, (count, 1, 2)) + drift + rng.normal(0, length / 8, (count, 3, 2))
        lines = rng.random((count, 1, 2)) * side + steps.cumsum(axis=1) - steps.sum(axis=1, keepdims=True) / 2
        depth += cv2.polylines(np.zeros((side, side), np.uint8), list(lines.astype(np.int32)), False, 1)
    # Fibres hide one another, so a thick mat is even but for its holes.
    depth = cv2.GaussianBlur(depth, (0, 0), rng.uniform(0.4, 1.1)).clip(0)
    cover = 1 - np.exp(-depth / depth.mean() * log_uniform(rng, 0.4, 2))
    cover = cv2.resize(cover, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
    return rng.uniform(30, 120) * (1 + rng.uniform(0.3, 1.3) * (cover - 1))


def _swatch(rng: np.random.Generator) -> np.ndarray:
    """A strip of tissue on black."""
    return rng.uniform(20, 70) + _tissue(rng)[: rng.integers(80, 300)].clip(0)


def _lay(tone: np.ndarray, owner: np.ndarray, card: np.ndarray, rng: np.random.Generator) -> None:
    card = np.rot90(card, rng.choice([0, 0, 0, 1, 3]))[:SIDE, :SIDE]
    top, left = (rng.integers(SIDE - side + 1) for side in card.shape)
    box = np.s_[top : top + card.shape[0], left : left + card.shape[1]]
    tone[box], owner[box] = card, DECOY


def _toned(ink: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Black on white or, less often, white on black."""
    light = rng.uniform(120, 255) if rng.random() < 0.7 else rng.uniform(30, 120)
    dark = light * rng.uniform(0.03, 0.55)
    return light + (dark - light) * ink if rng.random() < 0.65 else dark + (light - dark) * ink


def _label(rng: np.random.Generator) -> np.ndarray:
    choices, size = fonts(PRINT), int(log_uniform(rng, 9, 36))
    font = ImageFont.truetype(choices[rng.integers(len(choices))], size)

    def word() -> str:
        if rng.random() < 0.45:
            return str(rng.choice(CAPTION.split()))
        letters = string.ascii_uppercase if rng.random() < 0.4 else string.digits
        return "".join(rng.choice(list(letters), rng.integers(1, 5))) + rng.choice(["", "", ".", "-"])

    text = "\n".join(
        " ".join(word() for _ in range(rng.integers(2, 6))) for _ in range(rng.choice([1, 1, 1, 2]))
    )
    _, _, right, bottom = ImageDraw.Draw(Image.new("L", (1, 1))).textbbox((0, 0), text, font)
    margin = int(size * rng.uniform(0.3, 1.5))
    card = Image.new("L", (int(right) + 2 * margin, int(bottom) + 2 * margin))
    ImageDraw.Draw(card).text((margin, margin), text, 255, font)
    return _toned(np.asarray(card) / np.float32(255), rng)


def _ruler(rng: np.random.Generator) -> np.ndarray:
    ruler = draw_ruler(int(rng.uniform(200, 500)), int(log_uniform(rng, 14, 70)))[..., 0]
    ruler = cv2.resize(ruler, None, fx=rng.uniform(0.5, 1.2), fy=1, interpolation=cv2.INTER_AREA)
    if rng.random() < 0.4:
        ruler = np.vstack([ruler, ruler[::-1, ::-1]])
    return _toned(1 - ruler / np.float32(255), rng)


def _target(rng: np.random.Generator) -> np.ndarray:
    """A camera's test target: rows of ticks, numerals, small print and patches, close together."""
    size, choices = int(log_uniform(rng, 8, 26)), fonts(PRINT)
    font = ImageFont.truetype(choices[rng.integers(len(choices))], size)
    rows = rng.choice(["ticks", "numerals", "numerals", "print", "patches"], rng.integers(2, 6))
    card = Image.new("L", (SIDE, int(1.3 * size * len(rows)) + 4))
    draw = ImageDraw.Draw(card)
    for row, kind in enumerate(rows):
        x, y, step = 4.0, 1.3 * size * row + 2, size * rng.uniform(1.2, 3.5)
        for count in range(SIDE // 3):
            if kind == "ticks":
                draw.line(
                    [(count * step / 5, y), (count * step / 5, y + size / (1 + bool(count % 5)))],
                    255,
                    1 + size // 14,
                )
            elif kind == "patches":
                draw.rectangle([count * step, y, (count + 0.9) * step, y + size], int(rng.integers(256)))
            elif x < SIDE:
                text = str(rng.choice(CAPTION.split()) if kind == "print" else count)
                draw.text((x, y), text, 255, font)
                x += font.getlength(text + " ") if kind == "print" else step
    return _toned(np.asarray(card) / np.float32(255), rng)


def _table(rng: np.random.Generator) -> np.ndarray:
    """A ruled table of small figures, such as a target's colour values, often dark grey on dark."""
    size, choices = int(log_uniform(rng, 9, 28)), fonts(PRINT)
    font = ImageFont.truetype(choices[rng.integers(len(choices))], size)
    rows, pitch, width = rng.integers(2, 6), size * rng.uniform(1, 1.5), size * rng.uniform(3.3, 5)
    card = Image.new("L", (SIDE, int(pitch * (rows + 1.6))))
    draw = ImageDraw.Draw(card)
    for x in np.arange(0, SIDE, width):
        draw.line([(x, 0), (x, pitch * rows)], int(rng.integers(100, 256)))
        for row in range(rows):
            draw.text((x + size / 3, row * pitch), f"{rng.normal(20, 30):.2f}", 255, font)
    draw.text(
        (rng.uniform(0, 200), pitch * (rows + 0.2)), " ".join(rng.choice(CAPTION.split(), 5)), 255, font
    )
    ink = np.asarray(card) / np.float32(255)
    return _toned(ink, rng) if rng.random() < 0.5 else rng.uniform(20, 70) * (1 - rng.uniform(0.3, 0.8) * ink)


def _chart(rng: np.random.Generator) -> np.ndarray:
    side, shape = int(log_uniform(rng, 8, 60)), (rng.integers(1, 4), rng.integers(5, 20))
    tones = np.sort(rng.uniform(10, 250, shape)) if rng.random() < 0.5 else rng.uniform(10, 250, shape)
    chart = tones.repeat(side, axis=0).repeat(side, axis=1)
    frame = rng.uniform(5, 60)
    for offset in range(int(side * rng.uniform(0, 0.3))):
        chart[offset::side] = chart[:, offset::side] = frame
    return np.pad(chart, side // 3, constant_values=frame)


def _book_edge(rng: np.random.Generator) -> np.ndarray:
    return _toned(ornament.rules((int(rng.uniform(20, 90)), SIDE), rng) * rng.uniform(0.3, 1), rng)


CARDS = (_label, _label, _label, _ruler, _target, _target, _table, _table, _chart, _book_edge, _swatch)
