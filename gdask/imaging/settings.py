"""The settings of preparation."""

from typing import Literal, Self

from pydantic import model_validator

from gdask.section import Section


class PrepareSettings(Section):
    """How a photograph is turned into level ink. The first value of each choice is gdask's own method."""

    # How manuscript is told from backdrop: with no help, by a colour SVM trained on `examples`,
    # or by a threshold of saturation and convex hulls.
    segmentation: Literal["auto", "colour-svm", "saturation"] = "auto"
    # Paths of (photograph, mask) for "colour-svm". A mask is white where the photograph shows manuscript.
    examples: tuple[tuple[str, str], ...] = ()
    # The path of a picture of the collection's ruler, cropped to it, to be found by SIFT and removed.
    ruler: str | None = None
    # Ink in shades of grey, or an automatic threshold AND 0.9 of the local mean.
    binarization: Literal["soft", "wolf2009"] = "soft"
    # The lines' angle from local spectra, or from the projection's peaks and valleys within 45 degrees.
    alignment: Literal["spectrum", "peak-and-valley"] = "spectrum"

    @model_validator(mode="after")
    def _examples_suit_segmentation(self) -> Self:
        if self.segmentation == "colour-svm" and not self.examples:
            raise ValueError('segmentation "colour-svm" needs examples: pairs of [photograph, mask] paths')
        return self
