"""Generates random handwriting styles, and renders lines of text in them."""

from dataclasses import dataclass

import cv2
import numpy as np

from gdask.demo.alphabet import LETTERS, STROKE_POINTS, cardinal_spline, vocabulary

SCRIBE_JITTER = 0.11  # standard deviation of a scribe's letters from the alphabet, in letter heights
LETTER_JITTER = 0.03  # standard deviation of one written letter from the scribe's own shape
SUPERSAMPLING = 2  # strokes are drawn larger, then averaged down for soft edges
SUBPIXEL_BITS = 4


@dataclass(frozen=True)
class Scribe:
    """One hand: letter shapes, spacing and pen. Lengths are in letter heights unless stated."""

    letters: tuple[np.ndarray, ...]  # each (strokes, points, 2)
    widths: np.ndarray  # of each letter, with the gap that follows it
    height: float  # of a small letter, in line pitches
    slant: float  # sideways shift for each unit of height
    word_gap: float
    nib_width: float
    hairline: float  # the hairline's width as a share of the nib's
    nib_angle: float  # degrees counter-clockwise from the line


def invent_scribe(seed: int) -> Scribe:
    """Generate a random hand by perturbing the alphabet. The same seed gives the same hand."""
    rng = np.random.default_rng([seed, 1])
    roundness, stretch, reach = rng.uniform(0.2, 1.3), rng.uniform(0.8, 1.25), rng.uniform(0.7, 1.25)
    letters = []
    for letter in LETTERS:
        curves = []
        for stroke in letter:
            points = np.array(stroke, float) + rng.normal(0, SCRIBE_JITTER, (len(stroke), 2)) * (1, 0.7)
            curves.append(cardinal_spline(points, roundness))
        shape = np.array(curves)
        body = shape[..., 1].clip(0, 1)
        shape[..., 1] = body + reach * (shape[..., 1] - body)
        shape[..., 0] = (shape[..., 0] - shape[..., 0].min()) * stretch
        letters.append(shape)
    nib_width = rng.uniform(0.17, 0.3)
    return Scribe(
        letters=tuple(letters),
        widths=np.array([shape[..., 0].max() for shape in letters]) + nib_width + rng.uniform(-0.04, 0.14),
        height=rng.uniform(0.3, 0.39),
        slant=rng.uniform(-0.15, 0.35),
        word_gap=rng.uniform(0.4, 0.9),
        nib_width=nib_width,
        hairline=rng.uniform(0.25, 0.65),
        nib_angle=rng.uniform(15, 65),
    )


def render_writing(
    scribe: Scribe, shape: tuple[int, int], pitch: float, rng: np.random.Generator
) -> np.ndarray:
    """Render level lines of random words, `pitch` pixels apart, over a whole image.

    Returns float32 of that (height, width), 1 where there is ink.
    """
    size = scribe.height * pitch * rng.uniform(0.97, 1.03)
    strokes = []
    for baseline in np.arange(rng.uniform(0.3, 1) * pitch, shape[0] + pitch / 2, pitch):
        line = _line_strokes(scribe, shape[1] / size, rng)
        strokes.append(line * (size, -size) + (0, baseline))
    points = np.concatenate(strokes) * SUPERSAMPLING * 2**SUBPIXEL_BITS
    page = np.zeros((shape[0] * SUPERSAMPLING, shape[1] * SUPERSAMPLING), np.uint8)
    cv2.polylines(page, list(points.astype(np.int32)), False, 255, 1, cv2.LINE_4, SUBPIXEL_BITS)
    inked = cv2.dilate(page, _nib_kernel(scribe, size * SUPERSAMPLING))
    return cv2.resize(inked, shape[::-1], interpolation=cv2.INTER_AREA).astype(np.float32) / 255


def _line_strokes(scribe: Scribe, length: float, rng: np.random.Generator) -> np.ndarray:
    """The strokes of one line, (strokes, points, 2), starting left of the leaf's edge."""
    words = vocabulary()
    shapes, starts = [], []
    x = -rng.uniform(0, 3)
    while x < length:
        for letter in words[rng.integers(len(words))]:
            shapes.append(scribe.letters[letter])
            starts.append(x)
            x += scribe.widths[letter]
        x += scribe.word_gap * rng.uniform(0.7, 1.3)
    count = len(shapes)
    owner = np.repeat(np.arange(count), [len(shape) for shape in shapes])
    strokes = np.concatenate(shapes) * rng.normal(1, 0.045, (count, 1, 2))[owner]
    bends = np.cos(np.outer(np.linspace(0, np.pi, STROKE_POINTS), np.arange(3)))
    strokes += bends @ rng.normal(0, LETTER_JITTER / np.sqrt(2), (len(strokes), 3, 2))
    strokes[..., 0] += strokes[..., 1] * rng.normal(scribe.slant, 0.035, (count, 1))[owner]
    strokes[..., 0] += np.array(starts)[owner, None]
    strokes[..., 1] += 0.06 * np.sin(strokes[..., 0] / 5 + rng.uniform(0, 2 * np.pi))
    return strokes


def _nib_kernel(scribe: Scribe, size: float) -> np.ndarray:
    """The pen's tip as a dilation kernel: an ellipse, so that a stroke's width depends on its direction."""
    radius = scribe.nib_width * size / 2 + 0.25
    reach = int(np.ceil(radius))
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    turned = (x - 1j * y) * np.exp(-1j * np.radians(scribe.nib_angle))
    return (np.hypot(turned.real, turned.imag / scribe.hairline) <= radius).astype(np.uint8)
