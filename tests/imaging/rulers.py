"""Drawn rulers, graph paper and their look-alikes, and photographs of them at a known scale."""

import cv2
import numpy as np

# Things are drawn at this many pixels a millimetre, and reduced when they are photographed.
FINE = 24
INCH = 25.4
# For each kind: the millimetres between ticks, and the length in millimetres of every so-manyth tick.
TICKS = {
    "millimetres": (1, {1: 2.5, 5: 3.7, 10: 5}),
    "only centimetres marked": (1, {1: 2.5, 10: 5}),
    "half millimetres": (0.5, {1: 1.8, 2: 3, 10: 4.2, 20: 5.5}),
    "eighths": (INCH / 8, {1: 2.5, 2: 3.7, 4: 5, 8: 6.5}),
    "sixteenths": (INCH / 16, {1: 2, 2: 3, 4: 4, 8: 5, 16: 6.5}),
    "thirty-seconds": (INCH / 32, {1: 1.5, 2: 2.3, 4: 3.2, 8: 4.1, 16: 5, 32: 6.5}),
    "tenths": (INCH / 10, {1: 2.2, 5: 3.7, 10: 5.5}),
    "two millimetres": (2, {1: 3, 5: 5.5}),
    "all alike": (1, {1: 3}),
}


def card(length, width, shade=245):
    return np.full((round(width * FINE), round(length * FINE), 3), shade, np.uint8)


def box(picture, left, top, width, height, colour):
    """Fill a rectangle that is given in millimetres."""
    left, top, right, bottom = (
        max(0, round(each * FINE)) for each in (left, top, left + width, top + height)
    )
    picture[top:bottom, left:right] = colour


def ruler(kind, length=90, shade=245, ink=25):
    unit, lengths = TICKS[kind]
    picture = card(length, 12, shade)
    for tick in range(int((length - 4) / unit)):
        reach = max(each for every, each in lengths.items() if tick % every == 0)
        box(picture, 2 + tick * unit - 0.1, 0, 0.2, reach, ink)
        if tick % max(lengths) == 0 and len(lengths) > 1:
            corner = round((1.2 + tick * unit) * FINE), 10 * FINE
            cv2.putText(picture, str(tick // max(lengths)), corner, 0, 2.4, (ink,) * 3, 5, cv2.LINE_AA)
    return picture


def two_edged(upper, lower):
    return np.vstack([ruler(upper), ruler(lower)[::-1, ::-1]])


def blocks(unit=10, count=8, rows=1, shade=245, ink=25):
    picture = card(unit * count + 6, 4 * rows + 6, shade)
    for row in range(rows):
        for block in range(row % 2, count, 2):
            box(picture, 3 + block * unit, 2 + 4 * row, unit, 4, ink)
    return picture


def colour_bar(colours, patch=12, gap=0):
    picture = card(len(colours) * (patch + gap) + gap, patch + 2 * gap, 30)
    for number, colour in enumerate(colours):
        box(picture, gap + number * (patch + gap), gap, patch, patch, colour)
    return picture


def staves():
    picture = card(100, 90, (225, 210, 175))
    for line in range(44):
        if line % 5:
            box(picture, 3, 2 * line, 94, 0.25, (150, 40, 30))
    return picture


def numbered_verse():
    """A narrow column of writing, with every fifth line numbered in the margin."""
    picture = card(40, 110, (225, 210, 175))
    rng = np.random.default_rng(0)
    for line in range(1, 52):
        words = "".join(rng.choice(list("mnuoae"), 8))
        cv2.putText(picture, words, (10 * FINE, 2 * line * FINE), 0, 1.3, (50, 40, 30), 4)
        if line % 5 == 0:
            cv2.putText(picture, str(line), (round(6.5 * FINE), 2 * line * FINE), 0, 1.1, (50, 40, 30), 4)
    return picture


def cloth():
    y, x = np.indices((90 * FINE, 110 * FINE), np.float32) * np.float32(2 * np.pi / (0.9 * FINE))
    return cv2.merge([(120 + 25 * np.sin(x) + 25 * np.sin(y)).astype(np.uint8)] * 3)


def graph_paper(unit, widths, length=170, width=130):
    """`widths` has the width in millimetres of every so-manyth line."""
    picture = card(length, width, (240, 240, 232))
    for heavy in sorted(widths):
        for place in np.arange(0.4, length, unit * heavy):
            box(picture, place - widths[heavy] / 2, 0, widths[heavy], width, (90, 140, 190))
            box(picture, 0, place - widths[heavy] / 2, length, widths[heavy], (90, 140, 190))
    return picture


def photographed(item, scale=6.3, angle=0, backdrop=(40, 80, 160), at=(0.5, 0.8), cover=0, size=(150, 125)):
    """A photograph of an item and a blank scrap, and the scrap's coarse mask.

    `at` is where the item's centre lies, and `size` is in millimetres. The scrap lies above the middle;
    with `cover`, another hides that many millimetres of the item's middle.
    """
    shape = round(size[0] * scale), round(size[1] * scale)
    centre = np.array(item.shape[1::-1]) / 2
    move = cv2.getRotationMatrix2D(centre, angle, scale / FINE)
    move[:, 2] += np.multiply(at, shape) - centre
    picture = np.full((*shape[::-1], 3), backdrop, np.uint8)
    soft = cv2.GaussianBlur(item, (0, 0), 0.4 * FINE / scale)
    cv2.warpAffine(soft, move, shape, picture, borderMode=cv2.BORDER_TRANSPARENT)

    mask = np.zeros(shape[::-1], np.uint8)
    cv2.circle(mask, (shape[0] // 2, shape[1] // 4), round(22 * scale), 1, cv2.FILLED)
    if cover:
        cv2.circle(mask, np.multiply(at, shape).astype(int), round(cover * scale / 2), 1, cv2.FILLED)
    picture[mask > 0] = 205, 180, 135
    noise = np.random.default_rng(0).integers(0, 6, picture.shape, np.uint8)
    jpeg = cv2.imencode(".jpg", cv2.add(picture, noise), [cv2.IMWRITE_JPEG_QUALITY, 85])[1]
    return cv2.imdecode(jpeg, cv2.IMREAD_COLOR), cv2.resize(mask, (360, 300)) > 0
