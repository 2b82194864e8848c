"""The keypoint descriptors of Wolf et al. (section 3.3). Each function gives a float32 row a keypoint.

`window` is how many times a keypoint's longer side the gradients cover. A patch is the keypoint's own box.
"""

from collections.abc import Callable

import cv2
import numpy as np

from gdask.handwriting.wolf2009.keypoints import HALF_INK, LAYERS, Keypoints

PATCH, WIDE_PATCH = 32, 64
# Ke and Sukthankar's patch, whose inner 39 × 39 pixels have gradients.
GRADIENT_PATCH = 41
# OpenCV's SIFT has this length. Gradient patches get it too, so that distances are alike in scale.
LENGTH = 512
# SIFT's window is twelve times the blur at which it is read, and the pyramid starts at this blur.
SIGMAS_PER_WINDOW, BASE_SIGMA = 12, 1.6


def sift(ink: np.ndarray, keypoints: Keypoints, window: float) -> np.ndarray:
    """Return OpenCV's SIFT descriptors."""
    if not len(keypoints.centres):
        return np.zeros((0, 128), np.float32)
    blurs = window * keypoints.boxes.max(axis=1) / SIGMAS_PER_WINDOW
    # OpenCV reads a keypoint at the level that it names, whatever its size. No octave may shrink to nothing.
    most = LAYERS * int(np.log2(min(ink.shape))) + LAYERS - 1
    octaves, layers = np.divmod(np.minimum(_levels(blurs), most), LAYERS)
    levels = (octaves + 256 * layers).astype(int).tolist()
    points = [
        cv2.KeyPoint(x, y, 2 * blur, angle, 0, level)
        for (x, y), blur, angle, level in zip(keypoints.centres, blurs, keypoints.angles, levels, strict=True)
    ]
    return cv2.SIFT.create(nOctaveLayers=LAYERS, sigma=BASE_SIGMA).compute(ink, points)[1]


def gradient_patches(ink: np.ndarray, keypoints: Keypoints, window: float) -> np.ndarray:
    """Return PCA-SIFT descriptors before projection: 39 × 39 gradients across, then as many down."""
    sides = window * keypoints.boxes.max(axis=1, keepdims=True).repeat(2, axis=1)
    levels, size = _levels(sides[:, 0] / SIGMAS_PER_WINDOW), (GRADIENT_PATCH, GRADIENT_PATCH)
    patches = np.empty((len(sides), *size), np.float32)
    for level in np.unique(levels):
        smooth = cv2.GaussianBlur(ink.astype(np.float32), (0, 0), BASE_SIGMA * 2 ** (level / LAYERS))
        here = levels == level
        patches[here] = _extract_patches(smooth, keypoints.select(here), sides[here], size, cv2.INTER_LINEAR)
    across, down = patches[:, 1:-1, 2:] - patches[:, 1:-1, :-2], patches[:, 2:, 1:-1] - patches[:, :-2, 1:-1]
    gradients = np.stack([across, down], axis=1).reshape(-1, 2 * (GRADIENT_PATCH - 2) ** 2)
    return gradients * (LENGTH / np.maximum(np.linalg.norm(gradients, axis=1, keepdims=True), 1e-6))


def stretched_patches(ink: np.ndarray, keypoints: Keypoints, window: float) -> np.ndarray:
    """Return each keypoint's binarised box, stretched to 32 × 32."""
    patches = _extract_patches(_binary(ink), keypoints, keypoints.boxes, (PATCH, PATCH), cv2.INTER_NEAREST)
    return patches.reshape(-1, PATCH * PATCH)


def aligned_patches(ink: np.ndarray, keypoints: Keypoints, window: float) -> np.ndarray:
    """Return each binarised box, scaled to a height of 32 and cropped or padded to a width of 64."""
    widths, heights = keypoints.boxes.T
    sides = np.outer(heights, [WIDE_PATCH / PATCH, 1])
    patches = _extract_patches(_binary(ink), keypoints, sides, (WIDE_PATCH, PATCH), cv2.INTER_NEAREST)
    inside = np.abs(np.arange(WIDE_PATCH) - (WIDE_PATCH - 1) / 2) < (PATCH * widths / heights / 2)[:, None]
    return (patches * inside[:, None]).reshape(-1, PATCH * WIDE_PATCH)


def _levels(blurs: np.ndarray) -> np.ndarray:
    """Return the levels of SIFT's pyramid that are nearest to these blurs."""
    return np.maximum(np.rint(LAYERS * np.log2(blurs / BASE_SIGMA)), 0)


def _binary(ink: np.ndarray) -> np.ndarray:
    return (ink > HALF_INK) * np.float32(255)


def _extract_patches(
    image: np.ndarray, keypoints: Keypoints, sides: np.ndarray, size: tuple[int, int], interpolation: int
) -> np.ndarray:
    """Cut a rectangle of `sides` at each keypoint, turned level and resized to `size` (width, height)."""
    cosines, sines = np.cos(np.radians(keypoints.angles)), np.sin(np.radians(keypoints.angles))
    linear = np.array([[cosines, -sines], [sines, cosines]]).transpose(2, 0, 1) * (sides / size)[:, None]
    shifts = keypoints.centres - linear @ ((np.array(size) - 1) / 2)
    patches = np.empty((len(sides), *size[::-1]), np.float32)
    for patch, affine in zip(patches, np.dstack([linear, shifts]), strict=True):
        cv2.warpAffine(image, affine, size, patch, interpolation | cv2.WARP_INVERSE_MAP)
    return patches


DESCRIPTORS: dict[str, Callable[[np.ndarray, Keypoints, float], np.ndarray]] = {
    "sift": sift,
    "pca-sift": gradient_patches,
    "patch": stretched_patches,
    "aligned-patch": aligned_patches,
}
