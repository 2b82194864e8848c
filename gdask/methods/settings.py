"""The settings that choose and shape a method."""

from typing import Literal

from pydantic import Field

from gdask.section import Section


class MethodSettings(Section):
    name: Literal["default"] = "default"
    # The default method's dictionary. A leaf's vector takes 32 bytes a word.
    words: int = Field(default=256, ge=16, le=2048)
    # How many leaves the model is fitted on.
    sample: int = Field(default=2048, ge=2, le=8192)

    def describing(self) -> object:
        """The settings that the model and the leaves' rows depend on; the rest only affect scores."""
        return self.model_dump(mode="json")
