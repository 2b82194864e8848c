"""The report of an evaluation or a benchmark, as JSON or as a folder of tables and plots."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gdask.errors import InputError
from gdask.evaluation.metrics import Roc

STYLE = (
    "body{font-family:sans-serif;max-width:62em;margin:2em auto;padding:0 1em}img{max-width:100%}"
    "table{border-collapse:collapse}td,th{padding:.25em .8em;text-align:right;border-bottom:1px solid #ccc}"
    "td:first-child{text-align:left}strong{color:#b00}"
)
ROC_TEXT = "ROC: the share of true pairs found against the share of false pairs let through"
RELIABILITY_TEXT = "Reliability: the share of pairs that are joins against their stated probability"


@dataclass(frozen=True)
class Report:
    """The figures, tables, curves and notes of one evaluation or benchmark."""

    title: str
    figures: dict[str, Any]
    tables: dict[str, pd.DataFrame]  # of text, by their titles
    notes: list[str]
    rocs: dict[str, Roc]
    reliabilities: dict[str, np.ndarray]  # as `metrics.reliability` gives them
    warning: str = ""

    def json(self) -> str:
        """The figures, warning and notes as JSON."""
        return json.dumps(self.figures | {"warning": self.warning, "notes": self.notes}, allow_nan=False)

    def write(self, folder: Path) -> None:
        """Write report.html, roc.png, reliability.png and figures.json."""
        from gdask.evaluation.plots import draw_reliability, draw_roc  # matplotlib is slow to import.

        parts = [
            f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(self.title)}</title>',
            f"<style>{STYLE}</style><h1>{escape(self.title)}</h1>",
            f"<p><strong>{escape(self.warning)}</strong></p>" if self.warning else "",
            *(f"<p>{escape(note)}</p>" for note in self.notes),
            *(
                f"<h2>{escape(name)}</h2>{each.to_html(index=False, border=0)}"
                for name, each in self.tables.items()
            ),
            f'<p><img src="roc.png" alt="{ROC_TEXT}">',
            f'<img src="reliability.png" alt="{RELIABILITY_TEXT}"></html>',
        ]
        with writing_into(folder):
            (folder / "report.html").write_text("\n".join(parts), encoding="utf-8")
            (folder / "figures.json").write_text(self.json())
            draw_roc(self.rocs).savefig(folder / "roc.png")
            draw_reliability(self.reliabilities).savefig(folder / "reliability.png")


@contextmanager
def writing_into(folder: Path) -> Iterator[None]:
    """Make the folder, and turn a failure to write there into an InputError."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise InputError(f"{folder}: the report cannot be written there: {error.strerror}.") from error
