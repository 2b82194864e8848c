"""From settings to a method."""

from gdask.methods.default import DefaultMethod
from gdask.methods.protocol import Method
from gdask.methods.settings import MethodSettings
from gdask.methods.wolf import WolfMethod


def method_for(settings: MethodSettings) -> Method:
    if settings.name == "wolf2009":
        return WolfMethod(settings.wolf2009)
    return DefaultMethod(settings.words)
