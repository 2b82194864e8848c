"""pandas, imported when it is first used. It would double the time of `gdask query`, which does without.

A module that takes it from here must not evaluate its annotations.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any


class _Pandas:
    def __getattr__(self, name: str) -> Any:
        return getattr(import_module("pandas"), name)


if TYPE_CHECKING:
    import pandas as pd
else:
    pd = _Pandas()

__all__ = ["pd"]
