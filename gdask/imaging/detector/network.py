"""Runs the writing detector's network on one picture, through OpenCV. training/ made its weights."""

import threading
from importlib.resources import files

import cv2
import numpy as np

from gdask.imaging.detector.features import CELL, features

# Blank features are laid this far about a picture, so that a tight crop is read like a scrap.
BORDER = CELL
# A network holds its layers' results, so threads cannot share one.
_own = threading.local()


def answers(grey: np.ndarray) -> np.ndarray:
    """The network's channels for each cell of a uint8 picture: (CHANNELS, h / 8, w / 8), rounded up."""
    if not hasattr(_own, "network"):
        weights = files(__package__).joinpath("weights.onnx").read_bytes()
        _own.network = cv2.dnn.readNetFromONNX(np.frombuffer(weights, np.uint8))
    borders = [(BORDER, BORDER + -side % CELL) for side in grey.shape]
    _own.network.setInput(np.pad(features(grey), [(0, 0), *borders])[None])
    return _own.network.forward()[0, :, 1:-1, 1:-1].copy()
