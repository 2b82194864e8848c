"""Temporary folders that a killed process cannot leave behind for long."""

import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import locket

LOCK = "in-use"
# A folder that is younger, and empty, may be one whose owner has yet to lock it.
YOUNG_SECONDS = 60


@contextmanager
def scratch_folder(prefix: str, parent: Path | None = None) -> Iterator[Path]:
    """A temporary folder, locked while in use. Making one removes those of its prefix that nobody locks."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix=prefix, dir=parent)))
        with suppress(locket.LockError, OSError):  # A file system may have no locks; then nothing is removed.
            stack.enter_context(locket.lock_file(str(folder / LOCK), timeout=YOUNG_SECONDS))
            for other in folder.parent.glob(f"{prefix}*"):
                if other != folder:
                    _remove_if_abandoned(other, folder.stat().st_uid)
        yield folder


def _remove_if_abandoned(folder: Path, own_uid: int) -> None:
    with suppress(locket.LockError, OSError):
        status = folder.lstat()
        if folder.is_symlink() or status.st_uid != own_uid:
            return
        if time.time() - status.st_mtime > YOUNG_SECONDS or any(
            each.name != LOCK for each in folder.iterdir()
        ):
            with locket.lock_file(str(folder / LOCK), timeout=0):
                pass
            shutil.rmtree(folder)
