"""Paints one side of a table's pieces, for a figure."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.spatial import KDTree

from gdask.errors import UnreadableImageError
from gdask.imaging.rasters import shift
from gdask.light_table.cutouts import cut_out, source_of
from gdask.light_table.geometry import along, bounds, filled, size_of, zoom
from gdask.light_table.layout import Laid, extent
from gdask.light_table.pieces import Face

# The plain shape that stands for a side which is withheld, or was not photographed.
BLANK_GREY = 225


def resolution(laid: Sequence[Laid]) -> float:
    """The pixels to a unit of the table at which no photograph is reduced."""
    return max(
        1 / size_of(pose if back is None else pose @ back)
        for piece, pose in laid
        for face, back in ((piece.front, None), (piece.back, piece.from_back))
        if face
    )


def in_pixels(laid: Sequence[Laid], pixels_a_unit: float) -> tuple[list[Laid], tuple[int, int]]:
    """The pieces posed in the pixels of a picture that just holds them, and its width and height."""
    low, high = extent(laid)
    width, height = np.ceil((high - low) * pixels_a_unit + 1).astype(int).tolist()
    return [(piece, zoom(pixels_a_unit) @ shift(*-low) @ pose) for piece, pose in laid], (width, height)


def paint(laid: Sequence[Laid], size: tuple[int, int]) -> tuple[np.ndarray, list[Face]]:
    """An RGB picture of the pieces on white, and the faces for which only a preview could be had."""
    panel, previewed = np.full((size[1], size[0], 3), 255, np.uint8), []
    for piece, pose in laid:
        face, to_panel = piece.upper_face(pose)
        low, high = bounds(piece.outlines(pose))
        (left, top), (right, bottom) = np.maximum(low - 2, 0).astype(int), (high + 3).astype(int)
        part, to_part = panel[top:bottom, left:right], shift(-left, -top)
        if face and face.is_shown:
            try:
                source = source_of(face, original=True, full_size=True)
            except UnreadableImageError:
                source = source_of(face, original=False)
                previewed.append(face)
            patch = cut_out(face, source, to_part @ to_panel, (part.shape[1], part.shape[0]))
            colours, opacity = cv2.cvtColor(patch, cv2.COLOR_RGBA2RGB), patch[..., 3]
        else:
            colours = np.full_like(part, BLANK_GREY)
            opacity = filled(piece.outlines(to_part @ pose), part.shape)
        weights = opacity.astype(np.float32) / 255
        part[:] = cv2.blendLinear(colours, part, weights, 1 - weights)
    return panel, previewed


def label_places(laid: Sequence[Laid], radius: float) -> list[np.ndarray]:
    """For each piece, where its number hides nothing: just off its freest edge, or failing that on it."""
    outlines = [piece.outlines(pose) for piece, pose in laid]
    places: list[np.ndarray] = []
    for number, own in enumerate(outlines):
        edge = along(own[:1], 64)
        outward = edge - edge.mean(axis=0)
        spots = edge + 1.6 * radius * outward / np.hypot(*outward.T)[:, None]
        others = [along(each, 200) for n, each in enumerate(outlines) if n != number]
        taken = np.concatenate([*others, np.reshape(places, (-1, 2)), [(-1e9, -1e9)]])
        room = np.minimum(KDTree(taken).query(spots)[0], 6 * radius)
        polygons = [polygon.astype(np.float32) for each in outlines for polygon in each]
        room[
            [
                any(cv2.pointPolygonTest(each, tuple(spot), True) > -radius for each in polygons)
                for spot in spots
            ]
        ] = 0
        # Of the free spots, the one nearest the upper left.
        best = np.lexsort((spots.sum(axis=1), -room))[0]
        places.append(spots[best] if room[best] > radius else edge[best] - 0.15 * outward[best])
    return places
