"""Copies of a run's rows and lists on this machine's disk, which all of its processes share.

Rows at random cost a thousand times less from a memory map than from the store. Each process holds a lock
in the folder that it began to use last, so the next one can tell the folders that killed processes have left.
"""

import os
import secrets
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

import locket
import numpy as np

from gdask.arrays import Arrays
from gdask.errors import GdaskError
from gdask.fingerprints import fingerprint
from gdask.matching.ranking import Ranking
from gdask.store.leaves import Leaves
from gdask.store.segments import Segment

Blocks = Iterator[tuple[np.ndarray, Arrays]]

PREFIX = "gdask-copies-"
ATTEMPTS = 3

_held, _holding = ExitStack(), threading.Lock()
_seen: set[Path] = set()


class LocalCache:
    """The copies of one run or one reader. Maps are opened for each use, so their pages leave with them."""

    def __init__(self, owner: str) -> None:
        self._owner = owner

    def rows(self, leaves: Leaves, names: Sequence[str] | None = None) -> Arrays:
        def blocks() -> Blocks:
            return leaves.row_blocks(names or leaves.row_names, np.arange(len(leaves)))

        return self._mapped(fingerprint(leaves.segment.path, names), len(leaves), blocks)

    def ranking(self, leaves: Leaves, paths: Sequence[str]) -> Ranking:
        def blocks() -> Blocks:
            start = 0
            for path in paths:
                segment = Segment.open(leaves.segment.location, path)
                block = {name: segment.read(name) for name in ("leaves", "scores")}
                yield np.arange(start, start := start + len(block["leaves"])), block

        return Ranking(**self._mapped(fingerprint(paths), len(leaves), blocks))

    def remove(self) -> None:
        _remove(self._folder())

    def _folder(self) -> Path:
        return Path(tempfile.gettempdir(), PREFIX + self._owner)

    def _mapped(self, key: str, count: int, blocks: Callable[[], Blocks]) -> Arrays:
        folder = self._folder() / key
        for _ in range(ATTEMPTS):  # Another process may have taken the folder for abandoned.
            try:
                _claim(folder.parent)
                _ensure(folder, count, blocks)
                files = sorted(folder.iterdir())
                return {file.stem: np.asarray(np.load(file, mmap_mode="r")) for file in files}
            except OSError as error:
                fault = error
                if not isinstance(error, FileNotFoundError):
                    break
        raise GdaskError(f"{folder.parent}: {fault.strerror}. Set TMPDIR to a disk with room.") from fault


def _claim(folder: Path) -> None:
    folder.mkdir(mode=0o700, exist_ok=True)
    with _holding:
        if folder not in _seen:
            _held.close()
            _held.enter_context(locket.lock_file(str(folder / f"{secrets.token_hex(8)}.user")))
            _seen.add(folder)
            for other in folder.parent.glob(f"{PREFIX}*"):
                _remove_if_abandoned(other, folder.stat().st_uid)


def _remove_if_abandoned(folder: Path, own_uid: int) -> None:
    with suppress(locket.LockError, OSError):
        if folder.lstat().st_uid != own_uid:
            return
        for user in folder.glob("*.user"):
            with locket.lock_file(str(user), timeout=0):
                pass
        _remove(folder)


def _remove(folder: Path) -> None:
    # Renamed first, so that nobody finds a copy with some of its arrays gone.
    with suppress(OSError):
        shutil.rmtree(folder.rename(folder.with_name(PREFIX + secrets.token_hex(8))))


def _ensure(folder: Path, count: int, blocks: Callable[[], Blocks]) -> None:
    with locket.lock_file(f"{folder}.lock"):
        if not folder.exists():
            for left in folder.parent.glob(f"{folder.name}-*"):
                shutil.rmtree(left)
            draft = Path(tempfile.mkdtemp(prefix=f"{folder.name}-", dir=folder.parent))
            _fill(draft, count, blocks())
            draft.rename(folder)


def _fill(folder: Path, count: int, blocks: Blocks) -> None:
    for positions, block in blocks:
        for name, values in block.items():
            file = folder / f"{name}.npy"
            if not file.exists():
                np.lib.format.open_memmap(file, "w+", values.dtype, (count, *values.shape[1:]))
            # Written, not mapped: a full disk would kill the process at a mapped page.
            row_bytes = values[:1].nbytes
            with file.open("r+b") as opened:
                start = opened.seek(0, os.SEEK_END) - count * row_bytes
                for run in np.split(np.arange(len(positions)), np.flatnonzero(np.diff(positions) != 1) + 1):
                    opened.seek(start + int(positions[run[0]]) * row_bytes)
                    opened.write(values[run].tobytes())
