"""A cache of a run's rows, lists and edges on this machine's disk, shared by its processes as memory maps.

Rows at random cost a thousand times less from a memory map than from the store. Whoever uses a cache holds a
lock in its folder, so that the folders which killed processes have left can be told apart and removed.
"""

import mmap
import os
import secrets
import shutil
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import locket
import numpy as np

from gdask.arrays import Arrays
from gdask.errors import GdaskError
from gdask.fingerprints import fingerprint
from gdask.store.leaves import Leaves
from gdask.store.location import Location
from gdask.store.segments import Segment

Blocks = Iterator[tuple[np.ndarray, Arrays]]

PREFIX = "gdask-copies-"
ATTEMPTS = 3
HEADERS = 8192  # The edges lie in up to 4,000 segments, of two arrays each.


class _Claim:
    """A lock in a cache's folder, held for as long as this object lives."""

    def __init__(self, folder: Path) -> None:
        self.file = folder / f"{secrets.token_hex(8)}.user"
        lock = locket.lock_file(str(self.file))
        lock.acquire()
        weakref.finalize(self, lock.release)


_claims: weakref.WeakValueDictionary[Path, _Claim] = weakref.WeakValueDictionary()
# A worker's LocalCache lives for one task. Its last claim is kept, so that the folder lasts until the next.
_last_claim: list[_Claim] = []
_claiming = threading.Lock()


class LocalCache:
    """The cache of one run or one reader. Maps are opened for each use, so their pages leave with them."""

    def __init__(self, owner: str) -> None:
        self.owner = owner
        self._claim: _Claim | None = None

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return LocalCache, (self.owner,)

    def rows(self, leaves: Leaves, names: Sequence[str] | None = None) -> Arrays:
        """The named arrays of every leaf's row; by default, all that are compared."""

        def blocks() -> Blocks:
            return leaves.row_blocks(names or leaves.row_names, np.arange(len(leaves)))

        return self.mapped(_rows_key(leaves, names), len(leaves), blocks)

    def rows_at(self, leaves: Leaves, which: np.ndarray) -> Arrays:
        """Copies of some scattered `rows`. Long ones are read, which costs less than a page fault each."""
        folder = self._folder() / _rows_key(leaves)
        return {
            name: _read(folder / f"{name}.npy", which) if rows[:1].nbytes > mmap.PAGESIZE else rows[which]
            for name, rows in self.rows(leaves).items()
        }

    def lists(self, leaves: Leaves, paths: Sequence[str]) -> Arrays:
        """The `leaves` and `scores` of every query's list, from the segments of one step."""

        def blocks() -> Blocks:
            start = 0
            for path in paths:
                segment = Segment.open(leaves.segment.location, path)
                block = {name: segment.read(name) for name in ("leaves", "scores")}
                yield np.arange(start, start := start + len(block["leaves"])), block

        return self.mapped(fingerprint(paths), len(leaves), blocks)

    def segment(self, location: Location, path: str) -> Arrays:
        """All the arrays of a segment of numbers. A view of one keeps its file open."""
        return self.once(path, lambda: Segment.open(location, path).read_all())

    def once(self, key: object, find: Callable[[], Arrays]) -> Arrays:
        """Arrays of any shapes, which only the first to ask on this machine has to `find`."""

        def blocks() -> Blocks:
            yield np.arange(1), {name: values[None] for name, values in find().items()}

        # The arrays differ in length, so each is kept as a single row.
        return {name: rows[0] for name, rows in self.mapped(fingerprint(key), 1, blocks).items()}

    def remove(self) -> None:
        """Delete the cache from this machine. A later use fills it again."""
        _remove(self._folder())

    def _folder(self) -> Path:
        return Path(tempfile.gettempdir(), PREFIX + self.owner)

    def mapped(self, key: str, count: int, blocks: Callable[[], Blocks]) -> Arrays:
        """Arrays of `count` rows. The first to ask for a key fills them, from blocks of numbered rows."""
        folder = self._folder() / key
        for _ in range(ATTEMPTS):  # Another process may have taken the folder for abandoned.
            try:
                self._claim = _claim(folder.parent)
                if not folder.exists():
                    _ensure(folder, count, blocks)
                files = sorted(folder.iterdir())
                return {file.stem: _map(file) for file in files}
            except OSError as error:
                fault = error
                if not isinstance(error, FileNotFoundError):
                    break
        raise GdaskError(f"{folder.parent}: {fault.strerror}. Set TMPDIR to a disk with room.") from fault


def _rows_key(leaves: Leaves, names: Sequence[str] | None = None) -> str:
    return fingerprint(leaves.segment.path, names)


def _map(file: Path) -> np.ndarray:
    dtype, shape, offset = _header(file)
    with file.open("rb") as opened:
        return np.ndarray(shape, dtype, mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ), offset)


def _read(file: Path, which: np.ndarray) -> np.ndarray:
    dtype, (count, *shape), offset = _header(file)
    rows = np.empty((len(which), *shape), dtype)
    with file.open("rb", buffering=0) as opened:
        for row, number in zip(rows, (which % count).tolist(), strict=True):
            opened.seek(offset + number * row.nbytes)
            opened.readinto(row)
    return rows


@lru_cache(HEADERS)
def _header(file: Path) -> tuple[np.dtype, tuple[int, ...], int]:
    """Parsing it takes ten times as long as mapping the file."""
    array = np.load(file, mmap_mode="r")
    return array.dtype, array.shape, array.offset


def _claim(folder: Path) -> _Claim:
    """This process's claim on a folder. Making one also sweeps away the folders that nobody claims."""
    with _claiming:
        claim = _claims.get(folder)
        if claim is None or not claim.file.exists():
            folder.mkdir(mode=0o700, exist_ok=True)
            _claims[folder] = claim = _Claim(folder)
            _last_claim[:] = [claim]
            for other in folder.parent.glob(f"{PREFIX}*"):
                _remove_if_abandoned(other, folder.stat().st_uid)
        return claim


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
                    opened.write(values[run[0] : run[-1] + 1].tobytes())
