"""Find joins among photographs of torn manuscript leaves.

The names in `__all__` are the whole public interface. Each is imported on first use, so that the command
line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gdask.errors import GdaskError, InputError
from gdask.io.kernel_cache import ensure_kernel_cache

if TYPE_CHECKING:
    from gdask.api import open
    from gdask.config import Config
    from gdask.grouping.consolidate import consolidate
    from gdask.pipeline.run import run

ensure_kernel_cache()

__all__ = ["Config", "GdaskError", "InputError", "consolidate", "open", "run"]

_HOMES = {
    "Config": "gdask.config",
    "consolidate": "gdask.grouping.consolidate",
    "open": "gdask.api",
    "run": "gdask.pipeline.run",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gdask' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
