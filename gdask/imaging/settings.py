"""The settings of preparation."""

from typing import Literal, Self

from pydantic import model_validator

from gdask.section import Section


class PrepareSettings(Section):
    """How a photograph is turned into level ink. The first value of each choice is gdask's own method."""

    segmentation: Literal["auto", "colour-svm", "saturation"] = "auto"
    # Paths of (photograph, mask) for "colour-svm". A mask is white where the photograph shows manuscript.
    examples: tuple[tuple[str, str], ...] = ()
    # The path of a picture of the collection's ruler, cropped to it.
    ruler: str | None = None
    binarization: Literal["soft", "wolf2009"] = "soft"
    alignment: Literal["spectrum", "peak-and-valley"] = "spectrum"

    @model_validator(mode="after")
    def _examples_suit_segmentation(self) -> Self:
        if self.segmentation == "colour-svm" and not self.examples:
            raise ValueError('segmentation "colour-svm" needs examples: pairs of [photograph, mask] paths')
        return self
