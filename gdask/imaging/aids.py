"""Learn what the settings' example pictures teach, once for a run."""

from collections.abc import Sequence

import numpy as np

from gdask.imaging.settings import PrepareSettings


def learn_aids(
    settings: PrepareSettings, examples: Sequence[tuple[np.ndarray, np.ndarray]], ruler: np.ndarray | None
) -> dict[str, np.ndarray]:
    """Small arrays for `prepare`, from decoded (photograph, mask) pairs and the ruler's picture."""
    return {}
