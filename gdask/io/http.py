"""Polite HTTP: a limited number of requests a host, retries, and Retry-After."""

import time
import urllib.request
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from email.utils import mktime_tz, parsedate_tz
from functools import cache
from http.client import HTTPException, HTTPResponse, InvalidURL
from importlib.metadata import version
from string import punctuation
from typing import IO
from urllib.parse import quote, urldefrag, urljoin, urlsplit

from gdask.errors import UnreadableImageError
from gdask.io.locations import is_http
from gdask.wording import first_line

Gate = Callable[[str], AbstractContextManager[object]]

ATTEMPTS = 4
FIRST_PAUSE_SECONDS = 0.25
# A host that asks for a longer wait is left alone, and its images wait for the next run.
MAX_WAIT_SECONDS = 120
# An image service may have to decode a whole master before it sends a byte.
SILENCE_SECONDS = 60
MAX_DOWNLOAD_SECONDS = 1800
MAX_REDIRECTS = 10
BLOCK_BYTES = 1 << 20

REDIRECTS = frozenset({301, 302, 303, 307, 308})
BUSY = frozenset({408, 425, 429, 500, 502, 503, 504})
# Asking again at once would not help, but a later run may have been given access.
FORBIDDEN = frozenset({401, 403, 407})

# When each host that sent a Retry-After may next be asked by this process.
_not_before: dict[str, float] = {}
# Hosts that left every attempt unanswered. Each further image gets one attempt, until one is answered.
_silent: set[str] = set()


def open_gate(host: str) -> AbstractContextManager[object]:
    """The gate for a process that makes one request at a time."""
    return nullcontext()


def download(url: str, into: IO[bytes], gate: Gate, max_bytes: int) -> str:
    """Writes the body into an empty file, and returns the URL that it came from in the end."""
    for _ in range(MAX_REDIRECTS + 1):
        if not is_http(url):
            raise UnreadableImageError("the address leads away from http(s)")
        try:
            host = urlsplit(url).netloc.lower()
            address = quote(urldefrag(url).url, safe="%/:?=&@!$'()*+,;[]~")
            with gate(host):
                moved_to = _get_patiently(address, host, into, max_bytes)
            if not moved_to:
                return url
            url = urljoin(url, moved_to)
        except (ValueError, InvalidURL) as error:
            raise UnreadableImageError(f"not a valid address: {first_line(error)}") from error
    raise UnreadableImageError(f"more than {MAX_REDIRECTS} redirects")


def _get_patiently(url: str, host: str, into: IO[bytes], max_bytes: int) -> str:
    """Returns where a redirect points, or "" once the body is written. The caller holds the gate."""
    answered = False
    for attempt in range(ATTEMPTS):
        _wait_for(host)
        try:
            with _opener().open(url, timeout=SILENCE_SECONDS) as response:
                answered = True
                _silent.discard(host)
                if response.status == 200:
                    _copy(response, into, max_bytes)
                    return ""
                if response.status in REDIRECTS and response.headers["Location"]:
                    # Headers are read as Latin-1, whatever their bytes meant.
                    return quote(response.headers["Location"], safe=punctuation, encoding="latin-1")
                reason = f"HTTP {response.status} {response.reason}".strip()
                if response.status not in BUSY:
                    transient = response.status in FORBIDDEN or response.status > max(BUSY)
                    raise UnreadableImageError(reason, transient)
                asked = time.monotonic() + _seconds(response.headers["Retry-After"] or "")
                _not_before[host] = max(asked, _not_before.get(host, 0))
        except InvalidURL:
            raise
        except (OSError, HTTPException) as error:
            reason = f"no answer from {host}: {first_line(getattr(error, 'reason', None) or error)}"
        if host in _silent:
            break
        if attempt + 1 < ATTEMPTS and _not_before.get(host, 0) <= time.monotonic():
            time.sleep(FIRST_PAUSE_SECONDS * 2**attempt)
    if not answered:
        _silent.add(host)
    _wait_for(host)
    raise UnreadableImageError(reason, transient=True)


def _wait_for(host: str) -> None:
    wait = _not_before.get(host, 0) - time.monotonic()
    if wait > MAX_WAIT_SECONDS:
        raise UnreadableImageError(
            f"{host} asks not to be called for {wait / 60:.0f} minutes", transient=True
        )
    time.sleep(max(wait, 0))


def _seconds(retry_after: str) -> float:
    """The header holds either seconds or a date."""
    if retry_after.strip().replace(".", "", 1).isdecimal():
        return float(retry_after)
    date = parsedate_tz(retry_after)
    return mktime_tz(date) - time.time() if date else 0


def _copy(response: HTTPResponse, into: IO[bytes], max_bytes: int) -> None:
    into.seek(0)
    into.truncate()
    promised, deadline = response.length or 0, time.monotonic() + MAX_DOWNLOAD_SECONDS
    while max(promised, into.tell()) <= max_bytes and (block := response.read1(BLOCK_BYTES)):
        into.write(block)
        if time.monotonic() > deadline:
            raise UnreadableImageError(
                f"not sent within {MAX_DOWNLOAD_SECONDS // 60} minutes", transient=True
            )
    if max(promised, into.tell()) > max_bytes:
        raise UnreadableImageError(f"larger than the limit of {max_bytes >> 20:,} MB")
    if into.tell() < promised:
        raise ConnectionError("the connection closed in mid-file")
    if not into.tell():
        raise ConnectionError("the reply was empty")
    into.seek(0)


@cache
def _opener() -> urllib.request.OpenerDirector:
    """Knows http(s) only, and follows no redirect by itself, which would go round the next host's gate."""
    opener = urllib.request.OpenerDirector()
    for handler in (urllib.request.ProxyHandler, urllib.request.HTTPHandler, urllib.request.HTTPSHandler):
        opener.add_handler(handler())
    opener.addheaders = [("User-Agent", f"gdask/{version('gdask')}")]
    return opener
