"""The last step of preparing: decides each image's scale, from all that the collection says of it."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from gdask.annotations.corrections import ImageCorrection
from gdask.catalogue.catalogue import Catalogue
from gdask.catalogue.dimensions import catalogued_sizes
from gdask.imaging.scale.decision import ScaleClaims, decide_scales


def with_millimetres(
    images: pd.DataFrame, catalogue: Catalogue, corrections: Mapping[str, ImageCorrection]
) -> pd.DataFrame:
    """The images table with its scales, and its lengths in millimetres. It comes with the measured scales."""
    corrected = {image: each.pixels_per_mm for image, each in corrections.items()}
    extent = images[["piece_width", "piece_height"]].to_numpy()
    claims = ScaleClaims(
        correction=images["image"].map(corrected).to_numpy(float),
        measured=images["pixels_per_mm"].to_numpy(),
        measured_from=images["scale_from"].to_numpy(str),
        iiif=(images[["width", "height"]].max(axis=1) / images["canvas_mm"]).to_numpy(),
        dpi=images["dpi"].to_numpy(),
        catalogue_mm=catalogued_sizes(catalogue.metadata),
        extent=extent,
        source=images.groupby(["source", "library"]).ngroup().to_numpy(),
        leaf=images.groupby(["shelfmark", "leaf"]).ngroup().to_numpy(),
    )
    trusted = np.array([access.trust_dpi for access in catalogue.access])[images["access"]]
    scale, scale_from = decide_scales(claims, trusted)
    width, height = (extent / scale[:, None]).round(1).T
    return images.assign(
        pixels_per_mm=scale.round(3),
        scale_from=pd.array(scale_from, dtype="str"),
        width_mm=width,
        height_mm=height,
        line_pitch_mm=(images["line_pitch"] / scale).round(2),
    )
