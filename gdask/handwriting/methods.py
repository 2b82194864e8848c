"""Builds the method that the settings name."""

from gdask.handwriting.protocol import Method
from gdask.handwriting.settings import MethodSettings
from gdask.handwriting.vlad_method import VladMethod
from gdask.handwriting.wolf2009.method import WolfMethod


def method_for(settings: MethodSettings) -> Method:
    """Return the default method or that of Wolf et al., as `settings.name` says."""
    if settings.name == "wolf2009":
        return WolfMethod(settings.wolf2009)
    return VladMethod(settings.words)
