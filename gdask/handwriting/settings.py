"""The settings that choose and shape a method."""

from typing import Literal

from pydantic import Field

from gdask.handwriting.wolf2009.settings import ENCODINGS, MEASURES, SIMILARITIES, WolfSettings
from gdask.section import Section

__all__ = ["ENCODINGS", "MEASURES", "SIMILARITIES", "MethodSettings", "WolfSettings"]


class MethodSettings(Section):
    """The `method` section of the configuration."""

    name: Literal["default", "wolf2009"] = "default"
    # The default method's dictionary. A leaf's vector takes 32 bytes a word.
    words: int = Field(default=256, ge=16, le=2048)
    # How many leaves the model is fitted on.
    sample: int = Field(default=2048, ge=2, le=8192)
    # Split a leaf whose sides or pieces are plainly in different hands.
    split_hands: bool = True
    wolf2009: WolfSettings = WolfSettings()

    def describing(self) -> object:
        """Return the settings that the model and the leaves' rows depend on; the rest only affect scores."""
        if self.name == "wolf2009":
            own = self.wolf2009.model_dump(mode="json", exclude={"measures", "svm_c", "one_shot_ridge"})
            return {"name": self.name, "sample": self.sample} | own
        return self.model_dump(mode="json", exclude={"wolf2009"})
