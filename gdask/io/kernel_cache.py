"""Gives numba a folder for its compiled kernels, where it would find none and fail on import."""

import os
import sys
import tempfile
from contextlib import suppress
from pathlib import Path


def ensure_kernel_cache() -> None:
    """Sets NUMBA_CACHE_DIR to a private temporary folder, if none of numba's own places can be written."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 (Path raises)
    places = [Path(__file__).parent / "__pycache__", os.environ.get("NUMBA_CACHE_DIR"), Path(home, "numba")]
    if sys.platform == "win32" or any(_is_writable(Path(place)) for place in places if place):
        return
    with suppress(OSError):
        folder = Path(tempfile.gettempdir(), f"gdask-kernels-{os.getuid()}")
        folder.mkdir(mode=0o700, exist_ok=True)
        # The cache holds code, so nobody else may have made or be able to change it.
        status = folder.lstat()
        is_private = status.st_uid == os.getuid() and not status.st_mode & 0o077
        os.environ["NUMBA_CACHE_DIR"] = str(folder) if is_private else tempfile.mkdtemp(prefix=folder.name)
        if config := sys.modules.get("numba.core.config"):
            config.reload_config()


def _is_writable(folder: Path) -> bool:
    """Whether the folder can be written, or made."""
    existing = next(each for each in (folder, *folder.absolute().parents) if os.access(each, os.F_OK))
    return existing.is_dir() and os.access(existing, os.W_OK)
