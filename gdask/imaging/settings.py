"""The settings of preparation."""

from gdask.section import Section


class PrepareSettings(Section):
    """How a photograph is turned into level ink."""
