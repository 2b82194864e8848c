"""Synthetic photographs, and comparisons of what preparation finds in them with the truth."""

from functools import cache

import cv2
import numpy as np

from gdask.demo.camera import photograph
from gdask.demo.leaf import draw_side
from gdask.demo.scribe import invent_scribe
from gdask.demo.studio import draw_backdrop
from gdask.imaging.settings import PrepareSettings

DEFAULT = PrepareSettings()


@cache
def side(seed=0, lines=8, aspect=1.2, written=True):
    return draw_side(invent_scribe(seed) if written else None, seed, lines, aspect=aspect)


def table(backdrop, shape, pitch=48):
    return draw_backdrop(backdrop, shape, pitch, np.random.default_rng(0))


def put(picture, item, top, left):
    picture[top : top + item.shape[0], left : left + item.shape[1]] = item


def lay(picture, leaf, top, left, angle=0, scale=1):
    """Lay a side on the picture, in place, with its bounding box at (top, left). Returns its mask there."""
    shot = photograph(leaf, angle, scale, "white")
    x, y, width, height = cv2.boundingRect(shot.mask.astype(np.uint8))
    box = np.s_[y : y + height, x : x + width]
    mask = np.zeros(picture.shape[:2], bool)
    put(mask, shot.mask[box], top, left)
    picture[mask] = shot.image[box][shot.mask[box]]
    return mask


def in_grey(image):
    return cv2.merge([cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)] * 3)


def enlarged(mask, shape):
    return cv2.resize(mask.astype(np.float32), shape[1::-1]) > 0.5


def iou(found, truth):
    found = enlarged(found, truth.shape)
    return (found & truth).sum() / (found | truth).sum()


def turn_between(one, other):
    return abs((one - other + 90) % 180 - 90)


def ink_on(shape, *writings):
    """The writings' ink from 0 to 1, laid back on a photograph of this shape."""
    layers = [cv2.warpAffine(each.ink, each.to_photograph, shape[1::-1]) for each in writings]
    return np.max(layers, axis=0) / 255


def correlation(one, other):
    return np.corrcoef(one.ravel(), other.ravel())[0, 1]
