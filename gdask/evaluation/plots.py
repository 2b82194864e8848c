"""Draws a report's ROC and reliability plots."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.stats import beta

from gdask.evaluation.metrics import ONE_IN, Roc

# Told apart by colour-blind readers too.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")


def draw_roc(rocs: Mapping[str, Roc]) -> Figure:
    """Plot ROC curves. The axis is logarithmic, since a large collection needs the lowest rates."""
    figure, axes = _axes("ROC", "false-positive rate", "true-positive rate")
    left = min(1 / max(max(roc.negatives for roc in rocs.values()), 1), 1 / ONE_IN) / 2
    for name, roc in rocs.items():
        axes.step(*roc.curve(), where="post", label=name)
    axes.axvline(1 / ONE_IN, color="grey", linestyle=":")
    axes.set(xscale="log", xlim=(left, 1))
    axes.legend(loc="lower right")
    return figure


def draw_reliability(reliabilities: Mapping[str, np.ndarray]) -> Figure:
    """Plot the share of true joins against the stated probability, for each band."""
    title = "Reliability, with 90% intervals as if pairs were independent"
    figure, axes = _axes(
        title, "stated probability, mean of a band", "share of the band's pairs that are joins"
    )
    axes.plot([0, 1], [0, 1], color="grey", linestyle=":")
    for name, bands in reliabilities.items():
        pairs, promised, held = bands[:, bands[0] > 0]
        low, high = beta.interval(0.9, held + 0.5, pairs - held + 0.5)
        (line,) = axes.plot(promised / pairs, held / pairs, marker="o", label=name)
        axes.vlines(promised / pairs, low, high, color=line.get_color(), alpha=0.5)
    axes.set(xlim=(-0.02, 1.02))
    axes.legend(loc="upper left")
    return figure


def _axes(title: str, across: str, up: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(7, 5), dpi=110, layout="constrained")
    axes = figure.subplots()
    axes.set_prop_cycle(color=COLOURS)
    axes.set(title=title, xlabel=across, ylabel=up, ylim=(-0.02, 1.02))
    axes.grid(alpha=0.25)
    return figure, axes
