"""From settings to a method."""

from gdask.methods.default import DefaultMethod
from gdask.methods.protocol import Method
from gdask.methods.settings import MethodSettings


def method_for(settings: MethodSettings) -> Method:
    return DefaultMethod(settings.words)
