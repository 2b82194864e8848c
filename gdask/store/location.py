"""Reads, writes, lists and removes a store's files, on a disk or in object storage."""

import secrets
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial, wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

import fsspec
from fsspec.implementations.local import LocalFileSystem

from gdask.errors import GdaskError, InputError
from gdask.io.locations import s3_options, without_password
from gdask.io.retry import with_patience

PARTIAL = ".partial"
REMOVALS_AT_ONCE = 16
MISSING = FileNotFoundError, NotADirectoryError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def _retried(
    action: Callable[Concatenate["Location", Arguments], Result],
) -> Callable[Concatenate["Location", Arguments], Result]:
    """Makes a method wait out an outage for the location's patience, and name the store if it fails."""

    @wraps(action)
    def act(self: "Location", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        patience = 0 if self.is_local else self.patience
        return with_patience(partial(action, self, *args, **kwargs), self.url, patience)

    return act


@dataclass(frozen=True)
class Entry:
    """One file of a listing."""

    size: int
    changed: float  # seconds since the epoch; 0 where the file system does not say


@dataclass(frozen=True)
class Location:
    """A store's folder or bucket prefix.

    It holds only its URL, so no credential travels with it to a worker.
    """

    url: str
    patience: float = 0  # seconds

    @classmethod
    def of(cls, store: str | Path) -> "Location":
        """The location that a user names. A path is made absolute, since workers may start elsewhere."""
        if not str(store).strip():
            raise InputError("The store has no name. Name a folder, or a prefix in a bucket.")
        if (bare := without_password(str(store))) != str(store):
            raise InputError(f"{bare}: the address holds a password. Give credentials in the environment.")
        try:
            system, root = cls(str(store))._open()
        except (ImportError, ValueError) as error:
            raise InputError(f"{store}: cannot be used as a store: {error}") from error
        return cls(root if isinstance(system, LocalFileSystem) else str(store).rstrip("/"))

    @property
    def is_local(self) -> bool:
        """Whether this is a folder on a disk."""
        return "://" not in self.url

    def _open(self) -> tuple[fsspec.AbstractFileSystem, str]:
        if self.is_local:  # fsspec would take "::" in a folder's name for a chain of file systems.
            return LocalFileSystem(), Path(self.url).expanduser().absolute().as_posix()
        # Otherwise s3fs asks for each file's size before it reads it, which doubles the requests.
        options = {"max_concurrency": 1} | s3_options() if self.url.startswith(("s3://", "s3a://")) else {}
        # A cached listing would deny that another process's new files exist.
        return fsspec.url_to_fs(self.url, use_listings_cache=False, **options)

    def read(self, name: str) -> bytes | None:
        """A file's content, or None if it is missing."""
        return self.read_many([name])[0]

    @_retried
    def read_many(self, names: Sequence[str]) -> list[bytes | None]:
        """Each file's content, or None where it is missing."""
        system, root = self._open()
        paths = [f"{root}/{name}" for name in names]
        if self.is_local:  # fsspec would take longer to open a small file than to read it.
            return list(map(_content, paths))
        # Unlike cat, cat_ranges does not take brackets in a path for a pattern.
        contents = system.cat_ranges(paths, [None] * len(paths), [None] * len(paths), on_error="return")
        for content in contents:
            if isinstance(content, Exception) and not isinstance(content, MISSING):
                raise content
        return [None if isinstance(content, Exception) else content for content in contents]

    def write(self, name: str, content: bytes) -> None:
        """Writes a file atomically: readers see the old content or the new, never a part."""
        if self.is_local:
            self._replace(name, content)
        else:
            self.write_many({name: content})

    @_retried
    def _replace(self, name: str, content: bytes) -> None:
        draft = f"{name}.{secrets.token_hex(4)}{PARTIAL}"
        self.write_many({draft: content})
        root = self._open()[1]
        Path(root, draft).replace(Path(root, name))

    @_retried
    def write_many(self, files: Mapping[str, bytes]) -> None:
        """Writes several files, given by name. On a disk, a reader may see a part of one."""
        system, root = self._open()
        if not self.is_local:
            system.pipe({f"{root}/{name}": content for name, content in files.items()})
            return
        try:
            for name, content in files.items():
                Path(root, name).parent.mkdir(parents=True, exist_ok=True)
                Path(root, name).write_bytes(content)
        except OSError:
            with suppress(GdaskError):
                self.remove(list(files))  # On a full disk, they would only be in the way.
            raise

    @_retried
    def remove(self, names: Sequence[str]) -> None:
        """Removes those of the files that exist, and any folders that this leaves empty."""
        system, root = self._open()

        def remove_one(name: str) -> None:
            with suppress(FileNotFoundError):
                system.rm_file(f"{root}/{name}")

        with ThreadPoolExecutor(REMOVALS_AT_ONCE) as threads:
            for start in range(0, len(names), 16 * REMOVALS_AT_ONCE):
                list(threads.map(remove_one, names[start : start + 16 * REMOVALS_AT_ONCE]))
        if self.is_local:
            folders = {folder for name in names for folder in Path(name).parents[:-1]}
            for folder in sorted(folders, reverse=True):
                with suppress(OSError):  # It is not empty.
                    Path(root, folder).rmdir()

    @_retried
    def children(self) -> dict[str, Entry]:
        """The files and folders directly below, by name. A plain file is its own only child."""
        system, root = self._open()
        try:
            found = system.ls(root, detail=True)
        except FileNotFoundError:
            return {}
        # A console's "create folder" makes an empty object named like the prefix, with a slash.
        found = [info for info in found if info["name"] != f"{root}/"]
        return {info["name"].rstrip("/").rpartition("/")[2]: _entry(info) for info in found}

    @_retried
    def listing(self) -> dict[str, Entry]:
        """Every file, by its name relative to this location."""
        system, root = self._open()
        return {
            path.removeprefix(root).lstrip("/"): _entry(info)
            for path, info in system.find(root, detail=True).items()
        }


def _content(path: str) -> bytes | None:
    with suppress(*MISSING):
        return Path(path).read_bytes()
    return None


def _entry(info: Mapping[str, Any]) -> Entry:
    # On a disk, "created" is the inode's change time, which no program can set back.
    times = [info[key] for key in ("LastModified", "mtime", "created") if info.get(key)]
    seconds = [each.timestamp() if isinstance(each, datetime) else each for each in times]
    return Entry(info["size"], max(seconds, default=0))
