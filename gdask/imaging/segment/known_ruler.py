"""Find a known ruler by SIFT and RANSAC, as Wolf et al. do, and cut it out by its colour."""

from collections.abc import Iterator, Mapping

import cv2
import numpy as np

from gdask.imaging.rasters import grown, reduce_to, sample, scaling, square
from gdask.imaging.segment.scene import STROKE_WIDTH, Scene, length, typical

RULER_SIDE, PHOTOGRAPH_SIDE = 1000, 1600
# Lowe's test. It discards the ticks, which are all alike, and leaves the numerals.
RATIO = 0.8
LEAST_INLIERS = 8
# A match may agree with a tick's or a numeral's twin, but then only along a small part of the ruler.
LEAST_SPAN = 0.3
# One along the leaf and one across it.
MOST_RULERS = 2


def learn_ruler(grey: np.ndarray) -> dict[str, np.ndarray]:
    """The SIFT points and descriptors of a ruler's picture, and its shape."""
    grey = reduce_to(grey, RULER_SIDE)
    points, descriptors = _features(grey)
    return {"ruler_points": points, "ruler_descriptors": descriptors, "ruler_shape": np.array(grey.shape)}


def find_rulers(
    grey: np.ndarray, scene: Scene, foreground: np.ndarray, aids: Mapping[str, np.ndarray]
) -> np.ndarray:
    """The mask, at the scene's size, of the known ruler wherever it is not under the manuscript."""
    grey = reduce_to(grey, PHOTOGRAPH_SIDE)
    from_scene = scaling(grey.shape[1] / foreground.shape[1], grey.shape[0] / foreground.shape[0])
    found = np.zeros(foreground.shape, bool)
    for to_photograph in _placements(grey, aids):
        whole = np.ones(aids["ruler_shape"], np.uint8)
        place = sample(whole, np.linalg.inv(to_photograph) @ from_scene, found.shape) > 0
        if not place.any():
            continue
        near = grown(place, square(STROKE_WIDTH))
        if (foreground & ~near).any():
            ruler, rest = (
                length(scene.ground - typical(scene.ground, part)) for part in (place, foreground & ~near)
            )
            place = grown(near & (ruler < rest), square(3))
        found |= place
    return found


def _placements(grey: np.ndarray, aids: Mapping[str, np.ndarray]) -> Iterator[np.ndarray]:
    """The 3 × 3 map from the ruler's picture to each place where it lies."""
    points, descriptors = _features(grey)
    pairs = cv2.BFMatcher().knnMatch(descriptors, aids["ruler_descriptors"], k=2)
    matches = [best for best, second in pairs if best.distance < RATIO * second.distance]
    sources = aids["ruler_points"][[match.trainIdx for match in matches]]
    targets = points[[match.queryIdx for match in matches]]
    for _ in range(MOST_RULERS):
        if len(sources) < LEAST_INLIERS:
            return
        transform, flags = cv2.estimateAffinePartial2D(sources, targets, method=cv2.RANSAC)
        agree = flags.ravel() > 0
        # Counted by distinct places, since many points of a page can match one point of the ruler.
        if min(len(np.unique(ends[agree], axis=0)) for ends in (sources, targets)) < LEAST_INLIERS:
            return
        if np.ptp(sources[agree], axis=0).max() >= LEAST_SPAN * aids["ruler_shape"].max():
            yield np.vstack([transform, (0, 0, 1)])
        sources, targets = sources[~agree], targets[~agree]


def _features(grey: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    keypoints, descriptors = cv2.SIFT.create().detectAndCompute(grey, None)
    points = np.array([keypoint.pt for keypoint in keypoints], np.float32).reshape(-1, 2)
    return points, descriptors if keypoints else np.empty((0, 128), np.float32)
