"""The settings of the method of Wolf et al., and the names of its measures."""

from typing import Literal

from pydantic import Field, field_validator

from gdask.section import Section

ENCODINGS = ("hist-l2", "hist-l1", "distance", "exp-distance")
SIMILARITIES = ("l1", "l2", "hellinger", "svm", "oss")
MEASURES = tuple(f"{encoding}/{similarity}" for encoding in ENCODINGS for similarity in SIMILARITIES)


class WolfSettings(Section):
    """The `method.wolf2009` section. `gdask benchmark` uses it whatever the store's own method."""

    keypoints: Literal["components", "dog", "grid"] = "components"
    descriptor: Literal["sift", "pca-sift", "patch", "aligned-patch"] = "sift"
    # How many times a keypoint's longer side SIFT and PCA-SIFT cover.
    window: float = Field(default=1, ge=0.25, le=6)
    words: int = Field(default=500, ge=2, le=4096)
    dictionary_leaves: int = Field(default=150, ge=1, le=8192)
    dictionary_descriptors: int = Field(default=20_000, ge=100, le=200_000)
    # Each is ENCODING/SIMILARITY. Several are stacked.
    measures: tuple[str, ...] = Field(default=MEASURES, min_length=1)
    # C of the SVM on absolute differences, which are scaled to a mean length of 1.
    svm_c: float = Field(default=0.1, ge=1e-3, le=1e3)
    # What One-Shot adds to its background's covariance, in units of the mean non-zero eigenvalue.
    one_shot_ridge: float = Field(default=1, ge=1e-3, le=1e3)

    @field_validator("measures", mode="before")
    @classmethod
    def _listed(cls, measures: object) -> object:
        return [name.strip() for name in measures.split(",")] if isinstance(measures, str) else measures

    @field_validator("measures")
    @classmethod
    def _known(cls, measures: tuple[str, ...]) -> tuple[str, ...]:
        if unknown := [name for name in measures if name not in MEASURES]:
            raise ValueError(
                f'"{unknown[0]}" is no measure. Write one of {", ".join(ENCODINGS)}, a slash, '
                f"and one of {', '.join(SIMILARITIES)}"
            )
        return tuple(name for name in MEASURES if name in measures)
