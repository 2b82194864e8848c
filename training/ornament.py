"""Drawn marks on a page that are not writing. Each is float32 ink from 0 to 1."""

import cv2
import numpy as np

from gdask.demo.texture import fractal_noise
from training.sheet import log_uniform

Shape = tuple[int, ...]


def curve(rng: np.random.Generator, start: np.ndarray, length: float, bend: float) -> np.ndarray:
    """The integer points of a wandering line."""
    heading = rng.uniform(0, 2 * np.pi) + np.cumsum(rng.normal(rng.normal(0, bend / 2), bend, 14))
    return (start + np.cumsum(np.c_[np.cos(heading), np.sin(heading)], axis=0) * length / 14).astype(np.int32)


def staff(length: int, height: int, rng: np.random.Generator, style: int) -> np.ndarray:
    """A staff with its notes. Staves of one `style` look alike."""
    alike = np.random.default_rng(style)
    rules, tone, pen = alike.choice([4, 4, 4, 5, 1]), log_uniform(alike, 25, 220), int(alike.integers(1, 3))
    note, stride, slanted = height * alike.uniform(0.055, 0.15), alike.uniform(1.5, 5), alike.random()
    ink = np.zeros((height, length), np.uint8)
    for y in np.linspace(0.08, 0.92, rules) * height:
        cv2.line(ink, (0, int(y)), (length, int(y)), tone, pen)
    x, step, stemmed, squash = 0.0, 3, alike.random() ** 2, np.array([alike.uniform(0.6, 1.3), 1])
    while x < length:
        step = int(np.clip(step + rng.choice([-2, -1, -1, -1, 0, 0, 1, 1, 1, 2]), 0, 6))
        centre = np.array([x, height * (0.08 + 0.14 * step)])
        lozenge = rng.random() < slanted**3
        corners = [(-1, 0), (0, 1.3), (1, 0), (0, -1.3)] if lozenge else [(-1, -1), (1, -1), (1, 1), (-1, 1)]
        cv2.fillPoly(
            ink,
            [(centre + (corners + rng.normal(0, 0.15, (4, 2))) * squash * note).astype(np.int32)],
            255,
            cv2.LINE_AA,
        )
        if rng.random() < stemmed:
            top = np.add(centre, (note, 0)).astype(int)
            cv2.line(ink, top, np.add(top, (0, int(height * rng.uniform(-0.2, 0.45)))), 255, pen)
        if rng.random() < 0.1:
            cv2.line(ink, (int(x + 3 * note), 0), (int(x + 3 * note), height), 200, 1)
        x += note * (2 if rng.random() < 0.45 else stride * rng.uniform(1, 2.5))
    return ink / np.float32(255)


def picture(shape: Shape, rng: np.random.Generator) -> np.ndarray:
    """A miniature: outlined shapes with folds and patterns, one over another."""
    canvas = np.full(shape, rng.uniform(0, 220), np.uint8)
    size = log_uniform(rng, 25, 130)
    for _ in range(min(int(2 * canvas.size / size**2) + 3, 150)):
        centre, reach = rng.random(2) * shape[::-1], size * log_uniform(rng, 0.15, 1.5)
        outline = curve(rng, centre, 4 * reach, 0.5)
        cv2.fillPoly(canvas, [outline], rng.uniform(0, 220), cv2.LINE_AA)
        cv2.polylines(canvas, [outline], True, rng.uniform(150, 255), int(rng.integers(1, 4)), cv2.LINE_AA)
        fold, offset, tone = curve(rng, centre, reach, 0.2), rng.normal(0, size / 14, 2), rng.uniform(0, 255)
        folds = [(fold + n * offset + rng.normal(0, 1, 2)).astype(np.int32) for n in range(rng.integers(7))]
        cv2.polylines(canvas, folds, False, tone, int(rng.integers(1, 4)), cv2.LINE_AA)
    if rng.random() < 0.6:  # drapery and hair: the level lines of a smooth field
        waves = np.sin(rng.uniform(4, 14) * cv2.GaussianBlur(fractal_noise(shape, size, rng, 2), (0, 0), 3))
        draped = fractal_noise(shape, 2 * size, rng) > rng.uniform(-0.5, 0.8)
        folded = rng.uniform(0, 60) + rng.uniform(80, 190) * np.maximum(waves, 0) ** rng.uniform(1, 5)
        canvas = np.where(draped, folded, canvas).astype(np.uint8)
    patterned = fractal_noise(shape, 2 * size, rng) > rng.uniform(0.3, 2)
    return np.where(patterned, diaper(shape, rng), canvas / np.float32(255))


def diaper(shape: Shape, rng: np.random.Generator) -> np.ndarray:
    """One small motif repeated: a patterned ground, a chain border, the weave of a cloth."""
    side = int(log_uniform(rng, 6, 40))
    tile = np.zeros((side, side), np.uint8)
    if rng.random() < 0.5:
        cv2.circle(
            tile, (side // 2,) * 2, int(side * rng.uniform(0.1, 0.45)), 255, int(rng.choice([-1, 1, 2]))
        )
    else:
        cv2.polylines(tile, [rng.integers(0, side, (4, 2), np.int32)], True, 255, 1 + side // 14)
        tile = np.maximum(tile, tile[::-1, ::-1].T)
    ink = np.tile(tile, (shape[0] // side + 1, shape[1] // side + 1))[: shape[0], : shape[1]] / np.float32(
        255
    )
    return ink if rng.random() < 0.6 else 0.9 - 0.8 * ink


def vines(shape: Shape, rng: np.random.Generator) -> np.ndarray:
    """Pen flourishes, or a border of tendrils and leaves."""
    ink = np.zeros(shape, np.uint8)
    size, leafy, pen = log_uniform(rng, 30, 120), rng.random() < 0.7, int(rng.integers(1, 3))
    for _ in range(int(rng.uniform(0.7, 3) * ink.size / size**2) + 1):
        stem = curve(rng, rng.random(2) * shape[::-1], 2 * size, 0.55)
        cv2.polylines(ink, [stem], False, 220, pen, cv2.LINE_AA)
        for point in stem[rng.integers(0, 14, 3 * leafy)]:
            leaf = point + rng.normal(0, size / 16, (6, 2))
            cv2.fillPoly(ink, [leaf.astype(np.int32)], rng.uniform(120, 255), cv2.LINE_AA)
    return ink / np.float32(255)


def diagram(shape: Shape, rng: np.random.Generator) -> np.ndarray:
    """Circles and chords, as in a figure or a library's stamp."""
    ink = np.zeros(shape, np.uint8)
    centre, pen = (shape[1] // 2, shape[0] // 2), int(rng.integers(1, 4))
    for radius in rng.uniform(0.1, 0.5, rng.integers(1, 6)) * min(shape):
        cv2.circle(ink, centre, int(radius), 255, pen, cv2.LINE_AA)
    cv2.polylines(ink, [(rng.random((rng.integers(2, 9), 2)) * shape[::-1]).astype(np.int32)], True, 255, pen)
    return ink / np.float32(255)


def rules(shape: Shape, rng: np.random.Generator) -> np.ndarray:
    """Parallel lines, in one direction or two: ruling, an empty table, the edges of a book's leaves."""
    ink = np.zeros(shape, np.float32)
    step, pen, uneven = log_uniform(rng, 5, 70), int(rng.integers(1, 4)), rng.choice([0, 0, 0.4])
    for view in [ink, ink.T][:: rng.choice([-1, 1])][: rng.integers(1, 3)]:
        for at in np.cumsum(step * np.exp(rng.normal(0, uneven, int(len(view) / step) + 1))).astype(int):
            view[at : at + pen] = rng.uniform(0.6, 1)
    return ink * np.clip(0.8 + 0.25 * fractal_noise(shape, 20, rng), 0, 1)


def wear(shape: Shape, rng: np.random.Generator) -> np.ndarray:
    """Cracks, creases, hair follicles, mould and specks."""
    ink = np.zeros(shape, np.uint8)
    for _ in range(int(log_uniform(rng, 1, 25)) - 1):
        crack = curve(rng, rng.random(2) * shape[::-1], log_uniform(rng, 30, 600), rng.uniform(0.03, 0.6))
        cv2.polylines(ink, [crack], False, rng.uniform(30, 220), int(rng.integers(1, 4)), cv2.LINE_AA)
    specks = fractal_noise(shape, log_uniform(rng, 3, 25), rng, 2) + 0.6 * fractal_noise(shape, 150, rng)
    return np.maximum(
        ink / np.float32(255), np.clip(specks - rng.uniform(1.2, 4), 0, 1) * rng.uniform(0.2, 1)
    )


ORNAMENTS = (picture, picture, picture, vines, vines, diaper, diagram, rules)
