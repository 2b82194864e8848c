"""Lists the photographs in a folder or a ZIP archive, and counts the files that are left out."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple
from zipfile import BadZipFile

from gdask.catalogue.names.file_names import is_image_name
from gdask.io.access import Access
from gdask.io.archives import is_archive_name, member_paths, member_stamps
from gdask.io.listing import files_below, is_hidden
from gdask.io.locations import is_local, local_path, local_url, printable
from gdask.wording import some

# Files that lie beside photographs and hold none. Any other kind may be a picture, and is worth a word.
SIDECARS = frozenset(
    {"xmp", "md5", "sha1", "sha256", "sha512", "xml", "json", "txt", "md", "html", "log", "db", "ini", "icc"}
    | {"csv", "tsv", "xlsx", "xls", "toml", "yaml", "sqlite"}
)


class File(NamedTuple):
    """A photograph's file, or a PDF."""

    path: str  # from the folder, and through an archive as if that were a folder
    url: str
    stamp: str


@dataclass
class Contents:
    """What a source holds."""

    files: list[File] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)  # by kind
    tables: list[str] = field(default_factory=list)  # the catalogues at its top

    def add(self, file: File) -> None:
        """Takes in a file of any kind."""
        _, dot, suffix = file.path.rpartition("/")[2].rpartition(".")
        if is_image_name(file.path):
            self.files.append(file)
        elif file.path in ("catalogue.csv", "catalogue.tsv", "catalogue.xlsx"):
            self.tables.append(file.path)
        elif suffix.lower() not in SIDECARS:
            self.left_out[f".{suffix.lower()}" if dot else "without a suffix"] += 1

    def add_archive(self, url: str, prefix: str, access: Access, encoding: str) -> None:
        """Takes in an archive's members. Raises BadZipFile."""
        paths = member_paths(url, access, encoding)
        for member, stamp in member_stamps(url, access).items():
            path = paths[member].removeprefix("./")
            if not any(map(is_hidden, path.split("/"))):
                self.add(File(prefix + path, f"{url}#member={member}", stamp))

    def unread(self) -> str:
        """The files that were left out, counted by kind."""
        return some([f"{count:,} {kind}" for kind, count in self.left_out.most_common()], 10)


def folder_contents(url: str, access: Access, encoding: str) -> Contents:
    """The files below a folder, and in its ZIP archives."""
    contents, root = Contents(), local_path(url).rstrip("/")
    for path, stamp in sorted(files_below(url, access).items()):
        file = File(
            printable(path), local_url(f"{root}/{path}") if is_local(url) else f"{root}/{path}", stamp
        )
        if not (is_archive_name(path) and stamp):
            contents.add(file)
            continue
        try:
            contents.add_archive(file.url, f"{file.path}/", access, encoding)
        except BadZipFile:
            contents.left_out[".zip (damaged)"] += 1
    return contents
