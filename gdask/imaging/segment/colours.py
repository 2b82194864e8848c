"""Wolf et al.'s two segmentations, which judge each pixel by its colour alone."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from gdask.imaging.rasters import as_bytes, closed, opened, reduce_to, square
from gdask.imaging.segment.scene import SIDE, STROKE_WIDTH, Scene

# The SVM's verdict is kept for a grid of colours this far apart, so that applying it is a look-up.
COLOUR_STEP = 8
PIXELS_A_CLASS = 2000
# For RGB from 0 to 1: the kernel reaches about 30 grey levels.
GAMMA, PENALTY = 40.0, 10.0
# The saturation of a darker pixel is noise.
DARKEST = 50


def learn_colours(examples: Sequence[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """Which colours are manuscript, as a boolean cube, from RGB photographs and their boolean masks."""
    from sklearn.svm import SVC  # Takes a second to import, and workers never train.

    colours = np.concatenate([reduce_to(pixels, SIDE).reshape(-1, 3) for pixels, _ in examples]) / 255
    labels = np.concatenate([reduce_to(as_bytes(mask), SIDE).ravel() for _, mask in examples])
    rng = np.random.default_rng(0)
    chosen = np.concatenate([rng.choice(np.flatnonzero(labels == label), PIXELS_A_CLASS) for label in (0, 1)])
    svm = SVC(C=PENALTY, gamma=GAMMA).fit(colours[chosen], labels[chosen])
    cube = (256 // COLOUR_STEP,) * 3
    centres = (np.indices(cube).reshape(3, -1).T + 0.5) * COLOUR_STEP / 255
    return svm.predict(centres).reshape(cube).astype(bool)


def by_colour_svm(scene: Scene, aids: Mapping[str, np.ndarray]) -> np.ndarray:
    """The mask of the pixels whose colour the SVM took for manuscript."""
    red, green, blue = np.moveaxis(scene.pixels // COLOUR_STEP, 2, 0)
    # The closing takes back ink that has the backdrop's colour.
    return closed(aids["manuscript_colours"][red, green, blue], square(STROKE_WIDTH))


def by_saturation(scene: Scene, aids: Mapping[str, np.ndarray]) -> np.ndarray:
    """The convex hulls of the components on that side of Otsu's threshold which the border is not on."""
    _, saturation, value = cv2.split(cv2.cvtColor(scene.pixels, cv2.COLOR_RGB2HSV))
    lit = value > DARKEST
    vivid = cv2.threshold(saturation * lit, 0, 1, cv2.THRESH_OTSU)[1] > 0
    border = np.concatenate([vivid[0], vivid[-1], vivid[:, 0], vivid[:, -1]])
    found = opened(~vivid if border.mean() > 0.5 else vivid, square(3))
    contours, _ = cv2.findContours(as_bytes(found), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    hulls = np.zeros(found.shape, np.uint8)
    for contour in contours:
        cv2.fillConvexPoly(hulls, cv2.convexHull(contour), (1,))
    return hulls.view(bool)
