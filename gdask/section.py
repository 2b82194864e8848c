"""The base class of the settings' sections."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """A section of the settings. It is immutable, and an unknown key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
