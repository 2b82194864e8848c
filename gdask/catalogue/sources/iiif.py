"""Reads a IIIF manifest, or a collection of manifests and further collections, into a catalogue."""

import json
import threading
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from math import nan
from typing import Any

import pandas as pd

from gdask.catalogue.catalogue import Catalogue, metadata_name
from gdask.catalogue.iiif import presentation
from gdask.catalogue.iiif.json_ld import Node, address, kind, nodes
from gdask.catalogue.iiif.physical_dimensions import canvas_millimetres
from gdask.catalogue.names.file_names import name_in_label, skip_rule
from gdask.catalogue.names.shelfmarks import aliasing
from gdask.catalogue.settings import CollectionSettings
from gdask.errors import GdaskError, InputError
from gdask.io.access import ONLY_HTTP, Access
from gdask.io.documents import read_document
from gdask.io.locations import beside, file_of, is_http, without_password
from gdask.io.lookalikes import locate
from gdask.wording import counted, first_line, some

# Twice one manifest for each leaf of the Genizah. It ends a collection that never does.
MAX_DOCUMENTS = 500_000
# Manifests fetched before any is read; it bounds the memory.
FETCHED_AT_A_TIME = 64
MAX_FETCHERS = 8
METADATA = ("credit", "rights", "link")


@dataclass(frozen=True)
class _Document:
    """A manifest or a collection."""

    url: str
    # Only a reference, until it is fetched.
    node: Node
    # What the collections above it say of credit and rights.
    inherited: dict[str, str] = field(default_factory=dict)
    problem: str = ""
    is_fetched: bool = False


@dataclass(frozen=True)
class Trial:
    """How much of a collection a trial needs."""

    images: int
    held: frozenset[str] = frozenset()  # the URLs of the store's images, which a trial never removes


def is_json(data: bytes) -> bool:
    """Whether a document starts as JSON does, and not as a table."""
    return (
        data[:1024]
        .lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")
        .startswith((b"{", b'["', b"[{", b"[]", b"[\n", b"[\r"))
    )


def read_iiif(
    data: bytes, url: str, name: str, access: Access, settings: CollectionSettings, trial: Trial | None = None
) -> Catalogue:
    """Every image painted on a canvas of the document `data`, which came from `url`, and of its members.

    For a trial, only the first manifests are read.
    """
    rows: list[dict[str, Any]] = []
    uses: Counter[str] = Counter()
    empty, alias, skip = [], aliasing(settings.aliases), skip_rule(settings.skip)
    readable, unseen = 0, set(trial.held if trial else ())
    sideless: list[str] = []

    def needed() -> int:
        """How many further manifests a trial is likely to need, by those so far."""
        if not trial:
            return FETCHED_AT_A_TIME
        lacking = max(trial.images - readable, len(unseen))
        return min(lacking * uses.total() // max(readable, 1) or 1, FETCHED_AT_A_TIME)

    for document in _manifests(_Document(url, _parse(data, name), is_fetched=True), access, settings, needed):
        shelfmark = alias(presentation.shelfmark(document.node)) or document.url
        # Manifests of one name, such as "Fragment", must not pool their leaves.
        uses[shelfmark] += 1
        shelfmark += f" ({uses[shelfmark]})" if uses[shelfmark] > 1 else ""
        found = list(_rows(document, shelfmark, settings))
        for row in found:
            row["shelfmark"] = shelfmark if row["shelfmark"] == shelfmark else alias(row["shelfmark"])
            if not row["status"] and (reason := skip(row["label"].replace("/", " "))):
                row |= {"status": "skipped", "reason": reason}
        rows += found
        empty += [] if found else [shelfmark]
        labels = [row["label"] for row in found if not row["status"] and not row["side"]]
        sideless += [f'"{label}" in {shelfmark}' for label in labels] if len(found) > 1 else []
        readable += sum(not row["status"] for row in found)
        unseen -= {row["url"] for row in found}
        if trial and readable >= trial.images and not unseen:
            break

    accesses = tuple(access.model_copy(update={"http_only": http_only}) for http_only in (False, True))
    _stamp_files(
        [row for row in rows if not row["status"] and not is_http(row["url"])], access, settings.encoding
    )
    notes = [f"{name}: no image in {counted(len(empty), 'manifest')}: {some(empty)}."] if empty else []
    if shared := [shelfmark for shelfmark, count in uses.items() if count > 1]:
        notes.append(f"{name}: manifests of one name were numbered, as in (2): {some(shared)}.")
    if sideless:
        notes.append(
            f"{name}: no single side is named on {counted(len(sideless), 'canvas', 'canvases')}: "
            f"{some(sideless, 3)}. Each is a leaf of its own. To pair them, correct the table that --dry-run "
            "prints and run that."
        )
    if unread := [
        f"{row['shelfmark']}, {row['label']}" for row in rows if row.pop("is_selection_unread", False)
    ]:
        notes.append(
            f"{name}: the whole image is used where a canvas's selector cannot be read: {some(unread)}."
        )
    table = pd.DataFrame(rows)
    images = table.drop(columns=["label", "description", *METADATA], errors="ignore")
    metadata = table.reindex(columns=METADATA)
    for label, values in pd.DataFrame([row.get("description", {}) for row in rows]).items():
        metadata[metadata_name(str(label), set(metadata))] = values
    return Catalogue.of(images, metadata, accesses, notes)


def _parse(data: bytes, name: str) -> Node:
    try:
        node = json.loads(data)
    except (ValueError, RecursionError) as error:
        what = "an HTML page" if data.lstrip().startswith(b"<") else f"not valid JSON ({first_line(error)})"
        raise InputError(f"{name}: {what}, where a IIIF manifest was expected.") from error
    if not isinstance(node, dict) or kind(node) not in ("manifest", "collection"):
        raise InputError(f"{name}: this JSON is not a IIIF Presentation manifest or collection.")
    return node


def _manifests(
    top: _Document, access: Access, settings: CollectionSettings, at_a_time: Callable[[], int]
) -> Iterator[_Document]:
    """Every manifest once, in the collection's order. One that cannot be had comes with its problem."""
    gates: dict[str, threading.Semaphore] = defaultdict(
        lambda: threading.Semaphore(settings.requests_per_host)
    )
    lock = threading.Lock()

    def gate(host: str) -> threading.Semaphore:
        with lock:
            return gates[host]

    def fetched(document: _Document) -> _Document:
        if document.problem or document.is_fetched or _is_whole(document.node):
            return document
        try:
            data, url = read_document(document.url, access, gate)
            return _Document(url, _parse(data, document.url), document.inherited, is_fetched=True)
        except GdaskError as error:
            return _Document(document.url, document.node, problem=str(error))

    seen, waiting, count = {top.url, address(top.node)}, deque([top]), 0
    with ThreadPoolExecutor(MAX_FETCHERS) as pool:
        while waiting:
            if not waiting[0].is_fetched:
                batch = [waiting.popleft() for _ in range(min(at_a_time(), len(waiting)))]
                waiting.extendleft(
                    replace(each, is_fetched=True) for each in list(pool.map(fetched, batch))[::-1]
                )
            document = waiting.popleft()
            if document.problem or kind(document.node) != "collection":
                yield document
                continue
            members = []
            for key, member in _members(document):
                if key not in seen or not key:
                    seen.add(key)
                    members.append(member)
            waiting.extendleft(members[::-1])
            if (count := count + len(members)) > MAX_DOCUMENTS:
                raise InputError(f"{top.url}: past the limit of {MAX_DOCUMENTS:,} manifests and collections.")


def _is_whole(node: Node) -> bool:
    return any(node.get(key) for key in ("items", "sequences", "manifests", "collections", "members"))


def _members(collection: _Document) -> Iterator[tuple[str, _Document]]:
    node = collection.node
    stated = {"credit": presentation.credit(node), "rights": presentation.rights(node)}
    inherited = collection.inherited | {key: value for key, value in stated.items() if value}
    # Version 2 can spread a collection over pages, from "first" by "next".
    for key in ("items", "members", "manifests", "collections", "first", "next"):
        for member in nodes(node.get(key)):
            url, problem = _resolve(collection.url, address(member))
            if _is_whole(member):
                yield url if address(member) else "", _Document(collection.url, member, inherited)
            elif address(member):
                yield url, _Document(url, member, inherited, problem)


def _resolve(document_url: str, reference: str) -> tuple[str, str]:
    """The absolute URL, and why it must not be fetched, or ""."""
    url = beside(document_url, reference)
    if without_password(url) != url:
        return without_password(url), "the address holds a password, which would be stored"
    return url, ONLY_HTTP if is_http(document_url) and not is_http(url) else ""


def _rows(document: _Document, shelfmark: str, settings: CollectionSettings) -> Iterator[dict[str, Any]]:
    node = document.node
    if document.problem:
        # As a failed row it is counted and shown, and the next run asks for it again.
        row: dict[str, Any] = {
            "image": document.url,
            "shelfmark": shelfmark,
            "url": document.url,
            "access": 1,
        }
        yield row | {"status": "failed", "reason": f"manifest not read: {document.problem}"}
        return
    common: dict[str, Any] = {
        "library": presentation.library(node),
        "link": without_password(presentation.link(node)),
    }
    described = presentation.description(node, settings.evidence_columns)
    for picture in presentation.pictures(node):
        own = presentation.description(picture.canvas, settings.evidence_columns)
        url, problem = _resolve(document.url, picture.reference)
        # Some libraries label each canvas with its file's name.
        name = name_in_label(picture.label, settings)
        yield common | {
            "image": without_password(picture.name),
            "label": picture.label,
            "shelfmark": name.shelfmark if name else shelfmark,
            "leaf": name.leaf if name else picture.leaf,
            "side": name.side if name else picture.side,
            "credit": picture.credit or document.inherited.get("credit", ""),
            "rights": picture.rights or document.inherited.get("rights", ""),
            "description": described | own if own else described,
            "url": url,
            "canvas_mm": max(canvas_millimetres(picture.canvas, picture.node) or [nan]),
            "is_selection_unread": picture.is_selection_unread,
            "access": int(is_http(document.url)),
            "status": "failed" if problem else "",
            "reason": problem,
        }


def _stamp_files(rows: list[dict[str, Any]], access: Access, encoding: str) -> None:
    """A manifest that is not on the web may list plain files."""
    found = locate([file_of(row["url"]) for row in rows], access, encoding)
    for row in rows:
        if (file := file_of(row["url"])) in found:
            actual, row["stamp"] = found[file]
            row["url"] = actual + row["url"].removeprefix(file)
        else:
            row |= {"status": "failed", "reason": f'no file "{row["image"]}".'}
