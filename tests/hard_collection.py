"""A drawn collection on which each step of the default method is needed.

Each difficulty is there for one step, which its comment names. `python -m benchmarks.guard` shows that it is.
"""

from dataclasses import fields, replace

import cv2
import numpy as np
import pandas as pd
from PIL import Image

from gdask.demo.camera import photograph
from gdask.demo.leaf import draw_side
from gdask.demo.scribe import Scribe, invent_scribe
from gdask.demo.studio import BACKDROPS

# For each script, how far its hands stray from it: 0 is not at all, and 1 as far as unrelated hands.
# Script damping tells the hands of a script apart, and typicality holds back the scripts that are crowded.
SCRIPTS = (0.35, 0.45, 0.6, 0.8)
# The leaves of each manuscript of a script. Neighbours bring in the poor leaves of a large join.
MANUSCRIPTS = (6, 6, 5, 5, 4, 4, 3, 3, 2, 2, *[1] * 10)
LINES = (3.5, 8.5)  # reliability: scraps beside large leaves
LETTER_SIZE = (0.74, 1.35)  # nuisances: the spacing of lines misleads about the size of letters
PEN_WIDTH = (0.8, 1.25)  # nuisances: one scribe's pens differ
BLUR = (0.3, 1.1)  # nuisances: so does focus, here in pixels
INK_STRENGTH = (0.4, 1)  # soft ink: faded writing, at a low resolution
LINE_PITCH = (26, 44)
UPSIDE_DOWN = 0.25  # way up
TILT = 8  # degrees


def draw_hard_collection(folder, seed=0):
    """Write one photograph of each leaf, catalogue.csv and truth.csv. Return the catalogue's path."""
    rng = np.random.default_rng(seed)
    leaves = []
    for spread in SCRIPTS:
        script = invent_scribe(rng.integers(2**62))
        for size in MANUSCRIPTS:
            scribe = blend(script, invent_scribe(rng.integers(2**62)), spread)
            leaves += [(f"manuscript-{len(leaves)}", scribe)] * size

    (folder / "images").mkdir(parents=True, exist_ok=True)
    rows = []
    for number, leaf in enumerate(rng.permutation(len(leaves)), 1):
        manuscript, scribe = leaves[leaf]
        pixels, angle = draw_photograph(scribe, rng)
        Image.fromarray(pixels).save(folder / (image := f"images/{number}.jpg"), quality=88)
        rows.append({"image": image, "shelfmark": f"MS {number}", "manuscript": manuscript, "angle": angle})
    truth = pd.DataFrame(rows)
    truth.to_csv(folder / "truth.csv", index=False)
    truth[["image", "shelfmark"]].to_csv(folder / "catalogue.csv", index=False)
    return folder / "catalogue.csv"


def blend(one, other, share):
    """The hand that lies `share` of the way from one to the other."""

    def between(ours, theirs):
        if isinstance(ours, tuple):
            return tuple(map(between, ours, theirs))
        return ours + share * (theirs - ours)

    return Scribe(*(between(getattr(one, each.name), getattr(other, each.name)) for each in fields(Scribe)))


def draw_photograph(scribe, rng):
    """The RGB pixels of a new leaf in this hand, and the angle of its writing."""

    def within(bounds):
        return float(np.exp(rng.uniform(*np.log(bounds))))

    seed = int(rng.integers(2**62))
    today = replace(
        scribe, height=scribe.height * within(LETTER_SIZE), nib_width=scribe.nib_width * within(PEN_WIDTH)
    )
    lines = within(LINES)
    side, bare = draw_side(today, seed, lines, aspect=1.4), draw_side(None, seed, lines, aspect=1.4)
    strength = within(INK_STRENGTH)
    side = replace(side, picture=cv2.addWeighted(side.picture, strength, bare.picture, 1 - strength, 0))
    angle = rng.normal(0, TILT) + 180 * (rng.random() < UPSIDE_DOWN)
    shot = photograph(side, angle, within(LINE_PITCH) / side.pitch, rng.choice(list(BACKDROPS)), seed=seed)
    return cv2.GaussianBlur(shot.image, (0, 0), within(BLUR)), round(angle, 1)
