"""Draws the figure of `gdask inspect`: each step of preparing one photograph."""

from collections.abc import Sequence

import cv2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.patches import Polygon

from gdask.imaging.prepare import Steps
from gdask.imaging.prepared import STANDARD_PITCH, Prepared, Writing
from gdask.imaging.rasters import reduce_to

SHOWN_SIDE = 1000
MOST_WRITINGS = 4
# Told apart by colour-blind readers too.
PIECE, REMOVED, WRITING = "#009e73", "#d55e00", "#cc00cc"


def draw_steps(
    pixels: np.ndarray, steps: Steps, upside_down: Sequence[bool] | None = None, reduction: float = 1
) -> Figure:
    """One picture of each step. `upside_down` has a flag for each writing, if a model has judged them.

    Lengths are stated as a correction takes them: in the pixels of the original, before its `reduction`.
    """
    height, width = pixels.shape[:2]
    shown = reduce_to(pixels, SHOWN_SIDE)
    figure = Figure(figsize=(15, 12), dpi=110, layout="constrained")
    above, below = figure.subfigures(2, 1, squeeze=False, height_ratios=(5, 7))[:, 0]
    photograph, foreground, outlines = above.subplots(1, 3)
    extent = (-0.5, width - 0.5, height - 0.5, -0.5)
    for axes, picture in ((photograph, shown), (foreground, _tinted(shown, steps)), (outlines, shown)):
        axes.imshow(picture, extent=extent)
        axes.set_axis_off()
    photograph.set_title(f"1. Photograph\n{width * reduction:.0f} × {height * reduction:.0f} pixels")
    foreground.set_title("2. Foreground\nbackdrop in grey, what was removed in orange")
    if steps.prepared.caution:
        figure.suptitle(f"Caution: {steps.prepared.caution}", color=REMOVED)
    _draw_outlines(outlines, steps.prepared)
    _draw_writings(below, steps.prepared, upside_down, reduction)
    return figure


def _tinted(shown: np.ndarray, steps: Steps) -> np.ndarray:
    kinds = cv2.resize(
        steps.mask * np.uint8(2) + steps.removed, shown.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT
    )
    tints = np.array([(90, 90, 90), tuple(bytes.fromhex(REMOVED[1:])), (0, 0, 0)])
    opacity = np.array([0.9, 0.65, 0])[kinds, None]
    return (shown[..., :3] * (1 - opacity) + tints[kinds] * opacity).astype(np.uint8)


def _draw_outlines(axes: Axes, prepared: Prepared) -> None:
    axes.set_title(f"3. Outlines\npieces in green ({len(prepared.outlines)}), writing in purple")
    axes.set_autoscale_on(False)
    for outline in prepared.outlines:
        axes.add_patch(Polygon(outline, fill=False, edgecolor=PIECE, linewidth=1.8))
    for number, writing in enumerate(prepared.writings, 1):
        height, width = writing.ink.shape
        corners = np.array([[0, 0, 1], [width, 0, 1], [width, height, 1], [0, height, 1]])
        corners = corners @ writing.to_photograph.T
        axes.add_patch(Polygon(corners, fill=False, edgecolor=WRITING, linestyle="--"))
        x, y = corners.mean(axis=0)
        axes.text(x, y, str(number), color="white", backgroundcolor=WRITING, ha="center", va="center")


def _draw_writings(
    figure: SubFigure, prepared: Prepared, upside_down: Sequence[bool] | None, reduction: float
) -> None:
    writings = prepared.writings[:MOST_WRITINGS]
    if not writings:
        figure.suptitle(f"4. No ink: {prepared.reason}")
        return
    title = f"4. Ink, level and at about {STANDARD_PITCH} pixels a line"
    if len(prepared.writings) > len(writings):
        title += f": the largest {len(writings)} of {len(prepared.writings)} writings"
    figure.suptitle(
        title + ("\nIt may be upside down: a store's model decides" if upside_down is None else "")
    )
    widths = [max(writing.ink.shape) ** 0.5 for writing in writings]
    panels = figure.subplots(1, len(writings), squeeze=False, width_ratios=widths)[0]
    for index, (axes, writing) in enumerate(zip(panels, writings, strict=True)):
        inverted = upside_down is not None and bool(upside_down[index])
        axes.imshow(writing.ink[::-1, ::-1] if inverted else writing.ink, cmap="gray_r", vmin=0, vmax=255)
        axes.set(xticks=[], yticks=[])
        axes.set_title(f"Writing {index + 1}\n{_measurements(writing, inverted, reduction)}", fontsize=10)


def _measurements(writing: Writing, inverted: bool, reduction: float) -> str:
    angle = 180 - (180 - writing.angle - 180 * inverted) % 360
    return (
        f"turned {angle:.1f}°, pitch {writing.line_pitch * reduction:.1f} pixels, {writing.lines:.0f} lines"
    )
