"""The files of a store, wherever fsspec finds them."""

import secrets
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

import fsspec
from fsspec.implementations.local import LocalFileSystem

from gdask.errors import GdaskError, InputError

PARTIAL = ".partial"
PAUSE_SECONDS = 2

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def _explained(
    action: Callable[Concatenate["Location", Arguments], Result],
) -> Callable[Concatenate["Location", Arguments], Result]:
    """Wait for a service that is away for as long as the location's patience, and name the store if it fails."""

    @wraps(action)
    def act(self: "Location", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        give_up = time.monotonic() + (self.patience if "://" in self.url else 0)
        while True:
            try:
                return action(self, *args, **kwargs)
            except GdaskError:
                raise
            except Exception as error:  # Each file system has errors of its own.
                cause = getattr(error, "strerror", None) or str(error).partition("\n")[0].rstrip(".")
                if isinstance(error, PermissionError | FileNotFoundError | NotADirectoryError):
                    raise InputError(f"{self.url}: {cause}.") from error
                if time.monotonic() >= give_up:
                    raise GdaskError(f"{self.url}: {cause}. Mend that, and repeat the command.") from error
            time.sleep(PAUSE_SECONDS)

    return act


@dataclass(frozen=True)
class Entry:
    """One file of a listing."""

    size: int
    changed: float  # seconds since the epoch; 0 where the file system does not say


@dataclass(frozen=True)
class Location:
    """A folder or a prefix. It holds only its URL, so no credential travels with it to a worker."""

    url: str
    patience: float = 0  # seconds

    @classmethod
    def of(cls, store: str | Path) -> "Location":
        """Make a path absolute, since workers may start in another folder."""
        if not str(store).strip():
            raise InputError("The store has no name. Name a folder, or a prefix in a bucket.")
        try:
            system, root = cls(str(store))._open()
        except (ImportError, ValueError) as error:
            raise InputError(f"{store}: cannot be used as a store: {error}") from error
        return cls(root if isinstance(system, LocalFileSystem) else str(store).rstrip("/"))

    def _open(self) -> tuple[fsspec.AbstractFileSystem, str]:
        # A cached listing would deny that another process's new files exist.
        return fsspec.url_to_fs(self.url, use_listings_cache=False)

    def read(self, name: str) -> bytes | None:
        return self.read_many([name])[0]

    @_explained
    def read_many(self, names: Sequence[str]) -> list[bytes | None]:
        """Each file's content, or None where it is missing."""
        system, root = self._open()
        paths = [f"{root}/{name}" for name in names]
        # Unlike cat, cat_ranges does not take brackets in a path for a pattern.
        contents = system.cat_ranges(paths, [None] * len(paths), [None] * len(paths), on_error="return")
        for content in contents:
            if isinstance(content, Exception) and not isinstance(
                content, FileNotFoundError | NotADirectoryError
            ):
                raise content
        return [None if isinstance(content, Exception) else content for content in contents]

    def write(self, name: str, content: bytes) -> None:
        """Readers see the old content or the new, never a part."""
        system, root = self._open()
        if isinstance(system, LocalFileSystem):
            partial = f"{name}.{secrets.token_hex(4)}{PARTIAL}"
            self.write_many({partial: content})
            Path(root, partial).replace(Path(root, name))
        else:
            self.write_many({name: content})

    @_explained
    def write_many(self, files: Mapping[str, bytes]) -> None:
        system, root = self._open()
        if isinstance(system, LocalFileSystem):
            for folder in {Path(root, name).parent for name in files}:
                folder.mkdir(parents=True, exist_ok=True)
        system.pipe({f"{root}/{name}": content for name, content in files.items()})

    @_explained
    def remove(self, names: Sequence[str]) -> None:
        system, root = self._open()
        for name in names:
            with suppress(FileNotFoundError):
                system.rm_file(f"{root}/{name}")
        if isinstance(system, LocalFileSystem):
            folders = {folder for name in names for folder in Path(name).parents[:-1]}
            for folder in sorted(folders, reverse=True):
                with suppress(OSError):  # It is not empty.
                    Path(root, folder).rmdir()

    @_explained
    def children(self) -> list[str]:
        """The names directly below; a plain file is its own only child."""
        system, root = self._open()
        try:
            return [path.rstrip("/").rpartition("/")[2] for path in system.ls(root, detail=False)]
        except FileNotFoundError:
            return []

    @_explained
    def listing(self) -> dict[str, Entry]:
        """Every file, by its name relative to this location."""
        system, root = self._open()
        return {
            path.removeprefix(root).lstrip("/"): Entry(info["size"], _changed(info))
            for path, info in system.find(root, detail=True).items()
        }


def _changed(info: Mapping[str, Any]) -> float:
    if "LastModified" in info:
        return info["LastModified"].timestamp()
    return max(info["mtime"], info["created"]) if "mtime" in info else 0.0
