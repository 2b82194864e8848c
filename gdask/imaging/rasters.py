"""Resampling and morphology, with the conventions that the steps of preparation share."""

import cv2
import numpy as np


def halve(picture: np.ndarray) -> np.ndarray:
    """Average blocks of 2 × 2 pixels. An odd last row or column is dropped, so the scale is exact."""
    height, width = picture.shape[0] // 2, picture.shape[1] // 2
    return cv2.resize(picture[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)


def reduce_to(picture: np.ndarray, side: int) -> np.ndarray:
    """A copy whose longer side is at most `side`."""
    height, width = picture.shape[:2]
    scale = side / max(height, width)
    if scale >= 1:
        return np.ascontiguousarray(picture)
    size = max(1, round(width * scale)), max(1, round(height * scale))
    # Halving is several times quicker than averaging by any other factor.
    while picture.shape[1] >= 2 * size[0] and picture.shape[0] >= 2 * size[1]:
        picture = halve(picture)
    gentle = picture.shape[1] < 1.5 * size[0]
    return cv2.resize(picture, size, interpolation=cv2.INTER_LINEAR if gentle else cv2.INTER_AREA)


def on_white(pixels: np.ndarray) -> np.ndarray:
    """RGB pixels as they are; RGBA ones laid on white, so that the colours they hide count for nothing."""
    if pixels.shape[2] == 3:
        return pixels
    darkness = 255 - cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB)
    return 255 - cv2.multiply(darkness, cv2.merge([pixels[..., 3]] * 3), scale=1 / 255)


def as_grey(pixels: np.ndarray) -> np.ndarray:
    """The grey of RGB or RGBA pixels, with transparency laid on white."""
    return cv2.cvtColor(on_white(pixels), cv2.COLOR_RGB2GRAY)


def scaling(x: float, y: float) -> np.ndarray:
    """The 3 × 3 map from a picture's pixels to those of a copy enlarged by these factors."""
    return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])


def shift(x: float, y: float) -> np.ndarray:
    """The 3 × 3 map that moves a picture by (x, y)."""
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], dtype=float)


def turn(angle: float) -> np.ndarray:
    """The 3 × 3 map that turns a level picture counter-clockwise by `angle` degrees (y points down)."""
    cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    return np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])


def sample(picture: np.ndarray, to_picture: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The picture of `shape` whose pixel (x, y) is `picture` at `to_picture` (x, y); zero outside."""
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(picture, to_picture[:2], (shape[1], shape[0]), flags=flags)


def frame_around(mask: np.ndarray, to_mask: np.ndarray) -> tuple[np.ndarray, tuple[int, int]]:
    """Shift the map `to_mask` so that a picture of the returned shape just covers the mask."""
    contours, _ = cv2.findContours(as_bytes(mask), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    inverse = np.linalg.inv(to_mask)
    points = np.concatenate(contours)[:, 0] @ inverse[:2, :2].T + inverse[:2, 2]
    half_pixel = np.abs(inverse[:2, :2]).sum(axis=1) / 2
    low, high = points.min(axis=0) - half_pixel, points.max(axis=0) + half_pixel
    width, height = np.ceil(high - low).astype(int)
    return to_mask @ shift(*(low + 0.5)), (int(height), int(width))


def as_bytes(mask: np.ndarray) -> np.ndarray:
    """A boolean mask as the zeros and ones that OpenCV takes."""
    return np.ascontiguousarray(mask).view(np.uint8)


def square(side: float) -> np.ndarray:
    """A square structuring element, of odd side so that it moves nothing."""
    return np.ones((int(side) | 1, int(side) | 1), np.uint8)


def disc(diameter: float) -> np.ndarray:
    """A round structuring element, of odd diameter."""
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (int(diameter) | 1, int(diameter) | 1))


def grown(mask: np.ndarray, element: np.ndarray) -> np.ndarray:
    """The dilation of a boolean mask."""
    return cv2.dilate(as_bytes(mask), element).view(bool)


def shrunk(mask: np.ndarray, element: np.ndarray) -> np.ndarray:
    """An erosion, in which the picture's own border is no edge."""
    return cv2.erode(as_bytes(mask), element).view(bool)


def opened(mask: np.ndarray, element: np.ndarray) -> np.ndarray:
    """The opening of a boolean mask, which removes what is thinner than the element."""
    return grown(shrunk(mask, element), element)


def closed(mask: np.ndarray, element: np.ndarray) -> np.ndarray:
    """The closing of a boolean mask, which fills gaps narrower than the element."""
    return shrunk(grown(mask, element), element)


def depth(mask: np.ndarray) -> np.ndarray:
    """How far each pixel lies inside the mask, whose edge the picture's border is too."""
    return cv2.distanceTransform(np.pad(as_bytes(mask), 1), cv2.DIST_L2, 3)[1:-1, 1:-1]


def bridged(mask: np.ndarray, width: int) -> np.ndarray:
    """A closing by a disc, in a time that does not depend on its width. Beyond the border is no mask."""
    outside = np.pad(as_bytes(~mask), width, constant_values=1)
    near = cv2.distanceTransform(outside, cv2.DIST_L2, 3) <= width / 2
    return mask | (depth(near) > width / 2)[width:-width, width:-width]


def filled(mask: np.ndarray) -> np.ndarray:
    """The mask without its holes."""
    contours, _ = cv2.findContours(as_bytes(mask), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.drawContours(np.zeros(mask.shape, np.uint8), contours, -1, (1,), cv2.FILLED).view(bool)


def components(mask: np.ndarray, least_area: float, most: int) -> list[np.ndarray]:
    """The masks of the `most` largest connected components, largest first."""
    # OpenCV's own statistics take several times as long as its labels.
    count, labels = cv2.connectedComponents(as_bytes(mask), connectivity=4)
    areas = np.bincount(labels[labels > 0])[1:] if count != 2 else np.array([np.count_nonzero(mask)])
    return [labels == i + 1 for i in np.argsort(-areas, kind="stable")[:most] if areas[i] >= least_area]


def masked_mean(values: np.ndarray, weights: np.ndarray, side: int) -> np.ndarray:
    """The weighted mean of float32 `values` in a square about each pixel; zero where it has no weight."""
    size = (side, side)
    return cv2.blur(values * weights, size) / np.maximum(cv2.blur(weights, size), 1e-4)
