"""Drawn handwriting in many scripts, from freely licensed fonts and gdask's invented scribes."""

import unicodedata
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from gdask.demo.scribe import invent_scribe, render_writing
from gdask.demo.texture import fractal_noise
from training.sheet import letter_height

FONTS = Path("/usr/share/fonts")
LATIN = "aaabccddeeeefghiiiillmmnnnooopqrrsssttuuuvxy"
# For each script: how often it is drawn, its letters or their code points, and its fonts' file names.
SCRIPTS: dict[str, tuple[float, str | range, str]] = {
    "book hand": (4, LATIN, "Blankenburg* *Gotico* *ProtoRoman* *Hybrid* Jessen* Ptolemy*"),
    "cursive": (2, LATIN, "Joscelyn* Kristi* DancingScript* Breip.ttf dkg.ttf dkgIt.ttf"),
    "Hebrew": (6, range(0x5D0, 0x5EB), "Stam* SILEOT* Shofar* KeterYG* NotoRashi* KtavYad* Gladia*"),
    "Arabic": (6, "ااابتثججحخددذررزسسشصضطعغفقكلللممننههووييي", "Amiri-* Scheheraz* Alkalami* NotoNastaliq*"),
    "Greek": (2, range(0x3B1, 0x3CA), "GFSGazis* GFSSolomos*"),
    "Greek capitals": (0.7, range(0x391, 0x3AA), "GFSSolomos* NotoSerif-Italic*"),
    "Coptic": (1, range(0x2C80, 0x2CB0), "NotoSansCoptic*"),
    "Syriac": (1.5, range(0x710, 0x72D), "NotoSansSyriac*"),
    "Samaritan": (0.3, range(0x800, 0x816), "NotoSansSamaritan*"),
    "Armenian": (0.5, range(0x561, 0x587), "NotoSerifArmenian*"),
    "Georgian": (0.4, range(0x10D0, 0x10F1), "NotoSerifGeorgian*"),
    "Cyrillic": (0.4, range(0x430, 0x450), "NotoSerif-Bold*"),
    "Ethiopic": (0.5, range(0x1200, 0x1248), "NotoSerifEthiopic*"),
    "Devanagari": (1, range(0x915, 0x93A), "NotoSerifDevanagari*"),
    "Bengali": (0.3, range(0x995, 0x9A9), "NotoSerifBengali*"),
    "Tibetan": (0.4, range(0xF40, 0xF67), "NotoSerifTibetan*"),
    "Sinhala": (0.3, range(0xD9A, 0xDB2), "NotoSerifSinhala*"),
    "Tamil": (0.3, range(0xB95, 0xBBA), "NotoSerifTamil*"),
    "Khmer": (0.3, range(0x1780, 0x17A3), "NotoSerifKhmer*"),
}
POINTS = {
    "Hebrew": "\u05b4\u05b7\u05b8\u05b6\u05b0",
    "Arabic": "\u064e\u0650\u064f\u0652",
    "Devanagari": "ािीुेो",
}
INVENTED_SHARE = 0.08
LINES, LENGTH, ROW, FONT_SIZE = 6, 1100, 128, 40


@dataclass(frozen=True)
class Hand:
    """Some lines of one hand, to be cut up and laid out as pages."""

    lines: np.ndarray  # uint8 (LINES, ROW, LENGTH) ink; the letters' middle is on the middle row
    height: float  # of the letters, in pixels


@cache
def fonts(patterns: str) -> list[Path]:
    """The installed fonts whose file names match any of the patterns."""
    found = sorted(path for each in patterns.split() for path in FONTS.rglob(each) if path.suffix != ".afm")
    if not found:
        raise SystemExit(f"No font under {FONTS} matches {patterns}. training/train.py names the packages.")
    return found


def invent_hand(rng: np.random.Generator) -> Hand:
    """A hand in a random script, with its own slant, width, weight and unsteadiness."""
    lines = _invented(rng) if rng.random() < INVENTED_SHARE else _typeset(rng)
    ink = lines.reshape(-1, LENGTH)
    y, x = np.indices(ink.shape, np.float32)
    x = x * rng.uniform(0.75, 1) + (y % ROW - ROW / 2) * rng.normal(0.06, 0.16)
    unsteadiness = rng.uniform(0.3, 1.7)
    x += unsteadiness * fractal_noise(ink.shape, 14, rng)
    y += unsteadiness * fractal_noise(ink.shape, 14, rng) + rng.uniform(0, 2) * fractal_noise(
        ink.shape, 60, rng
    )
    ink = cv2.remap(ink, x.astype(np.float32), y.astype(np.float32), cv2.INTER_LINEAR)
    ink = cv2.dilate(ink, np.ones(rng.choice([1, 1, 2, 2, 3, 4], 2), np.uint8))
    profile = np.abs(cv2.Sobel(ink, cv2.CV_32F, 1, 0)).reshape(lines.shape).sum(axis=(0, 2))
    middle = np.searchsorted(profile.cumsum(), profile.sum() / 2)
    return Hand(np.roll(ink, ROW // 2 - middle, axis=0).reshape(lines.shape), letter_height(ink, ROW / 2))


def _invented(rng: np.random.Generator) -> np.ndarray:
    """Lines by one of the demo's scribes, taken one at a time from pages one line high."""
    scribe, pitch = invent_scribe(int(rng.integers(10**6, 10**7))), 52
    lines = np.zeros((LINES, ROW, LENGTH), np.uint8)
    for line in lines:
        page = render_writing(scribe, (3 * pitch, LENGTH), pitch, rng)
        middle = pitch + int(np.argmax(cv2.blur(page, (1, pitch // 3)).sum(axis=1)[pitch : 2 * pitch]))
        line[(ROW - pitch) // 2 :][:pitch] = 255 * page[middle - pitch // 2 :][:pitch]
    return lines


def _typeset(rng: np.random.Generator) -> np.ndarray:
    shares = np.array([share for share, _, _ in SCRIPTS.values()])
    script = str(rng.choice(list(SCRIPTS), p=shares / shares.sum()))
    _, alphabet, patterns = SCRIPTS[script]
    letters = [each if isinstance(each, str) else chr(each) for each in alphabet]
    letters = [letter for letter in letters if unicodedata.category(letter).startswith("L")]
    if script in POINTS and rng.random() < 0.35:
        letters += [letter + rng.choice(list(POINTS[script])) for letter in letters * 2]
    choices = fonts(patterns)
    font = ImageFont.truetype(choices[rng.integers(len(choices))], FONT_SIZE)
    gap = rng.choice(["", " ", " ", " ", "  "])
    page = Image.new("L", (LENGTH, LINES * ROW))
    for line in range(LINES):
        text = gap.join("".join(rng.choice(letters, rng.integers(2, 8))) for _ in range(22))
        ImageDraw.Draw(page).text((-10, (line + 0.55) * ROW), text, 255, font, anchor="ls")
    return np.asarray(page).reshape(LINES, ROW, LENGTH)
