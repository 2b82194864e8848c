"""Applies a user's corrections: to the catalogue, to the preparing of an image, and to its outcome."""

from collections.abc import Mapping
from dataclasses import replace
from math import nan

import pandas as pd

from gdask.annotations.corrections import ImageCorrection, refuse_region_outside
from gdask.catalogue.assembly import natural_order
from gdask.catalogue.catalogue import Catalogue
from gdask.imaging.prepared import Correction

Corrections = Mapping[str, ImageCorrection]  # by image


def correct_catalogue(catalogue: Catalogue, corrections: Corrections) -> Catalogue:
    """The catalogue with images skipped, no longer skipped, or moved to another leaf."""
    if not corrections:
        return catalogue
    images = catalogue.images.copy()
    status, leaf = (_column(images, corrections, name) for name in ("status", "leaf"))
    images.loc[status.notna() & (images["status"] == "skipped"), ["status", "reason"]] = ""
    images.loc[status == "skipped", ["status", "reason"]] = ["skipped", "skipped by a correction"]
    images["leaf"] = leaf.fillna(images["leaf"])
    return replace(catalogue, images=images).take(natural_order(images))


def imaging_correction(correction: ImageCorrection) -> Correction:
    """The part that changes how the photograph is read. A half turn does not: the way up comes later."""
    angle = None if correction.angle is None else round(90 - (90 - correction.angle) % 180, 6)
    return Correction(angle, correction.line_pitch, correction.region, written=correction.status == "ok")


def correct_outcomes(images: pd.DataFrame, corrections: Corrections) -> pd.DataFrame:
    """The prepared images, with those set to blank that the user calls so. A region off its image raises."""
    for record in images[images["image"].isin(corrections) & (images["digest"] != "")].itertuples():
        refuse_region_outside(corrections[record.image], record.width, record.height)
    blank = (_column(images, corrections, "status") == "blank") & (images["digest"] != "")
    emptied = {"status": "blank", "reason": "set to blank by a correction", "caution": "", "doubt": 0.0}
    emptied |= {"angle": nan, "line_pitch": nan, "lines": 0.0}
    return images.assign(**{name: images[name].mask(blank, value) for name, value in emptied.items()})


def _column(images: pd.DataFrame, corrections: Corrections, name: str) -> pd.Series:
    return (
        images["image"].map({image: getattr(each, name) for image, each in corrections.items()}).astype("str")
    )
