"""Drawn pages: columns of text, glosses, chant and ornament on worn parchment, paper or papyrus."""

from collections.abc import Sequence

import cv2
import numpy as np

from gdask.demo.texture import fractal_noise
from training import ornament
from training.hands import LINES, Hand
from training.sheet import BAND, DECOY, NOTHING, Sheet, log_uniform

SIDE = 640


def draw_page(hands: Sequence[Hand], rng: np.random.Generator) -> Sheet:
    """A page of one to three columns. Its main letters are 8 to 15 pixels high."""
    sheet = Sheet(np.zeros((SIDE, SIDE), np.uint8), np.zeros((SIDE, SIDE), np.uint8))
    ink = np.zeros((SIDE, SIDE), np.float32)
    hand, height = hands[rng.integers(len(hands))], rng.uniform(8, 15)
    cuts = (
        np.array([[0, 1], [0, 1], [0, rng.uniform(0.3, 0.7), 1], [0, 0.28, 0.7, 1]][rng.integers(4)]) * SIDE
    )
    for left, right in zip(cuts[:-1].astype(int), cuts[1:].astype(int), strict=True):
        top, bottom = (rng.exponential(25, 2).clip(0, 150) * (1, -1) + (0, SIDE)).astype(int)
        box = np.s_[top:bottom, left + int(rng.uniform(5, 45)) : right]
        kind = rng.choice(["text", "gloss", "chant", "table", "ornament"], p=[0.44, 0.14, 0.24, 0.08, 0.1])
        if kind == "ornament":
            ink[box], sheet.owner[box] = _ornament(ink[box].shape, rng), DECOY
        else:
            own = height * (rng.uniform(0.45, 0.7) if kind == "gloss" else 1)
            _write(sheet, ink, box, hand, own, kind, rng)
    behind = ink[:, ::-1].copy()
    for _ in range(rng.poisson(0.6)):
        (top, left), (tall, wide) = rng.integers(0, SIDE - 80, 2), rng.integers(50, 260, 2)
        box = np.s_[top : top + tall, left : left + wide]
        ink[box], sheet.owner[box] = (
            (_ornament(ink[box].shape, rng), DECOY) if rng.random() < 0.75 else (0, NOTHING)
        )
    if rng.random() < 0.25:
        ink = np.maximum(ink, ornament.rules(ink.shape, rng) * rng.uniform(0.05, 0.45))
    strength = log_uniform(rng, 0.2, 0.95) if rng.random() < 0.45 else rng.uniform(0.55, 0.9)
    flaking = rng.uniform(0, 0.25) * fractal_noise(ink.shape, 3, rng) + rng.uniform(0, 0.2) * fractal_noise(
        ink.shape, 90, rng
    )
    tone = _ground(rng, strength) * (1 - strength * ink * np.clip(1 + flaking, 0.1, 1))
    if rng.random() < 0.35:
        behind = cv2.GaussianBlur(
            np.roll(behind, rng.integers(40), 0), (0, 0), height * rng.uniform(0.07, 0.2)
        )
        tone *= 1 - strength * rng.uniform(0.05, 0.25) * behind
    sheet.grey = np.clip(tone, 0, 255).astype(np.uint8)
    return sheet


def blank_page(hands: Sequence[Hand], rng: np.random.Generator) -> Sheet:
    """A page with no writing: bare, filled by an ornament, or showing its other side's."""
    tone, kind = _ground(rng, 1), rng.random()
    if kind < 0.6:
        tone *= 1 - rng.uniform(0.4, 0.95) * _ornament(tone.shape, rng)
    elif kind < 0.75:
        behind = np.zeros(tone.shape, np.float32)
        scrap = Sheet(np.zeros(tone.shape, np.uint8), np.zeros(tone.shape, np.uint8))
        _write(scrap, behind, np.s_[:, :], hands[rng.integers(len(hands))], 12, "text", rng)
        tone *= 1 - rng.uniform(0.03, 0.11) * cv2.GaussianBlur(behind[:, ::-1], (0, 0), rng.uniform(1.5, 2.5))
    return Sheet(np.clip(tone, 0, 255).astype(np.uint8), np.zeros(tone.shape, np.uint8))


def _ornament(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    return ornament.ORNAMENTS[rng.integers(len(ornament.ORNAMENTS))](shape, rng)


def _write(
    sheet: Sheet,
    ink: np.ndarray,
    box: tuple[slice, slice],
    hand: Hand,
    height: float,
    kind: str,
    rng: np.random.Generator,
) -> None:
    """Fill a box with lines, and label them."""
    tall, wide = ink[box].shape
    zoom, chant = height / hand.height, kind == "chant"
    lines = [cv2.resize(line, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA) for line in hand.lines]
    row, length = lines[0].shape
    spacing = log_uniform(rng, 1.55, 3.4) if rng.random() < 0.75 else rng.uniform(3.4, 6.5)
    pitch = height * (rng.uniform(3.9, 7) if chant else spacing)
    mark, style, ragged = (
        sheet.add(height, pitch, 0),
        int(rng.integers(10**6)),
        rng.choice([0.05, 0.05, 0.5, 0.9], p=[0.35, 0.3, 0.25, 0.1]),
    )
    column, owner = np.zeros((tall + 2 * row, wide), np.float32), np.zeros((tall + 2 * row, wide), np.uint8)
    # A calendar or a table has columns only a letter or two wide.
    cells = np.sin(np.cumsum(rng.uniform(0.2, 2, 64).repeat(20)[:wide]) / height) > rng.uniform(-0.2, 0.5)
    for y in np.arange(row + rng.uniform(0.5, 1) * pitch, row + tall - height, pitch):
        y = round(y + rng.normal(0, 0.02 * pitch))
        x, end = 0, int(wide * (1 - ragged * rng.random()))
        while x < end - 2 * height and (chant or rng.random() > 0.03):
            run = min(int(height * rng.uniform(2, 14)) if chant else wide, end - x, length * 3 // 4)
            words = lines[rng.integers(LINES)][:, rng.integers(length - run) :][:, :run]
            if kind == "table":
                words = words * cells[x : x + run] * (rng.random(run // 40 + 1) < 0.85).repeat(40)[:run]
            target = column[y - row // 2 :][:row, x : x + run]
            np.maximum(target, words / np.float32(255), out=target)
            inked = cv2.dilate(words.max(axis=0)[None], np.ones((1, int(2 * height))))[0] > 100
            owner[round(y - BAND * height) : round(y + BAND * height), x : x + run][:, inked] = mark
            x += run + int(chant * rng.exponential(2 * height))
        staff = round(pitch - 2.3 * height)
        if chant and y - 1.2 * height - staff > 0:
            above = np.s_[round(y - 1.2 * height) - staff : round(y - 1.2 * height)]
            column[above] = np.maximum(column[above], ornament.staff(wide, staff, rng, style))
            owner[above] = DECOY
    ink[box], sheet.owner[box] = column[row:-row], owner[row:-row]


def _ground(rng: np.random.Generator, roughness: float) -> np.ndarray:
    """The tones of a bare leaf, with its grain, stains and wear."""
    shape = (SIDE, SIDE)
    dirt = rng.uniform(0, 0.08) * fractal_noise(shape, 80, rng, 4)
    dirt += roughness * log_uniform(rng, 0.005, 0.09) * fractal_noise(shape, log_uniform(rng, 1.5, 8), rng)
    if rng.random() < 0.15:
        fibres = cv2.resize(rng.standard_normal((SIDE // 3, 12), np.float32), shape)
        dirt += roughness * rng.uniform(0.03, 0.13) * (fibres + rng.random() * fibres.T[::-1])
    if rng.random() < 0.4:
        damp = fractal_noise(shape, 200, rng, 6) - rng.uniform(0, 1.2)
        dirt += rng.uniform(0.1, 0.7) * np.clip(8 * damp, 0, 1) * (0.6 + 0.4 * np.exp(-5 * np.abs(damp)))
    return rng.uniform(110, 245) * np.exp(-dirt) * (1 - 0.8 * roughness * ornament.wear(shape, rng))
