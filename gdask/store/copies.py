"""Copies of a run's rows and lists on this machine's disk, which all of its processes share.

Rows at random cost a thousand times less from a memory map than from the store.
"""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import locket
import numpy as np

from gdask.arrays import Arrays
from gdask.errors import GdaskError
from gdask.fingerprints import fingerprint
from gdask.similarity.ranking import Ranking
from gdask.store.leaves import Leaves
from gdask.store.segments import Segment

Blocks = Iterator[tuple[np.ndarray, Arrays]]


class Copies:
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
        shutil.rmtree(self._folder(), ignore_errors=True)

    def _folder(self) -> Path:
        return Path(tempfile.gettempdir(), f"gdask-{self._owner}")

    def _mapped(self, key: str, count: int, blocks: Callable[[], Blocks]) -> Arrays:
        folder = self._folder() / key
        try:
            self._folder().mkdir(mode=0o700, exist_ok=True)
            with locket.lock_file(f"{folder}.lock"):
                if not folder.exists():
                    draft = Path(tempfile.mkdtemp(dir=folder.parent))
                    _fill(draft, count, blocks())
                    draft.rename(folder)
        except OSError as error:
            raise GdaskError(f"{folder.parent}: {error.strerror}. Set TMPDIR to a disk with room.") from error
        return {file.stem: np.asarray(np.load(file, mmap_mode="r")) for file in sorted(folder.iterdir())}


def _fill(folder: Path, count: int, blocks: Blocks) -> None:
    for positions, block in blocks:
        for name, values in block.items():
            file = folder / f"{name}.npy"
            if not file.exists():
                np.lib.format.open_memmap(file, "w+", values.dtype, (count, *values.shape[1:]))
            # Written, not mapped: a full disk would kill the process at a mapped page.
            row_bytes = values[:1].nbytes
            with file.open("r+b", buffering=0) as opened:
                start = opened.seek(0, os.SEEK_END) - count * row_bytes
                for run in np.split(np.arange(len(positions)), np.flatnonzero(np.diff(positions) != 1) + 1):
                    opened.seek(start + int(positions[run[0]]) * row_bytes)
                    values[run].tofile(opened)
