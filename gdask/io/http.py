"""HTTP downloads, with a limit on the requests to each host. They follow the retry policy."""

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
from gdask.io import retry
from gdask.io.compression import gunzip
from gdask.io.locations import is_http
from gdask.wording import first_line

# Given a host, a context manager that admits a limited number of requests at once.
Gate = Callable[[str], AbstractContextManager[object]]

# A host that asks for a longer wait is left alone, and its images wait for the next run.
MAX_WAIT_SECONDS = 120
# An image service may have to decode a whole master before it sends a byte.
SILENCE_SECONDS = 60
MAX_DOWNLOAD_SECONDS = 1800
MAX_REDIRECTS = 10
BLOCK_BYTES = 1 << 20

REDIRECTS = frozenset({301, 302, 303, 307, 308})
# 202 and 204 are how servers say that a picture is still being made, or brought from tape.
BUSY = frozenset({202, 204, 408, 425, 429, 500, 502, 503, 504})
TOO_MANY_REQUESTS = 429
# A host that says "later" will answer, so it is given more time than one that fails.
LATER, PATIENT_ATTEMPTS = frozenset({202, TOO_MANY_REQUESTS}), 7
# Each 429 doubles the pause before every request to its host, and each success takes a tenth off.
MAX_SPACING_SECONDS, RECOVERY = 4, 0.9
# Asking again at once would not help, but a later run may have been given access.
FORBIDDEN = frozenset({401, 403, 407})

# When each host that sent a Retry-After may next be asked by this process.
_not_before: dict[str, float] = {}
_spacing: dict[str, float] = {}
# Hosts that left every attempt unanswered. Each further image gets one attempt, until one is answered.
_silent: set[str] = set()
# Hosts that said "later" to every attempt. They get no more than others, until one succeeds.
_stalling: set[str] = set()


class RefusedError(UnreadableImageError):
    """The host answered with a status that asking again at once would not change."""

    def __init__(self, reason: str, transient: bool = False, status: int = 0) -> None:
        super().__init__(reason, transient)
        self.status = status


class _BusyError(Exception):
    """The host answered that it cannot serve the request now."""

    status = 0


def open_gate(host: str) -> AbstractContextManager[object]:
    """The gate that limits nothing, for a process that makes one request at a time."""
    return nullcontext()


def download(url: str, into: IO[bytes], gate: Gate, max_bytes: int) -> str:
    """Downloads into an empty file, and returns the URL after redirects.

    Each request is made inside `gate(host)`. Raises UnreadableImageError.
    """
    for _ in range(MAX_REDIRECTS + 1):
        if not is_http(url):
            raise UnreadableImageError("the address leads away from http(s)")
        try:
            host = urlsplit(url).netloc.lower()
            address = quote(urldefrag(url).url, safe="%/:?=&@!$'()*+,;[]~")
            with gate(host):
                moved_to = _get_with_retries(address, host, into, max_bytes)
            if not moved_to:
                return url
            url = urljoin(url, moved_to)
        except (ValueError, InvalidURL) as error:
            raise UnreadableImageError(f"not a valid address: {first_line(error)}") from error
    raise UnreadableImageError(f"more than {MAX_REDIRECTS} redirects")


def _get_with_retries(url: str, host: str, into: IO[bytes], max_bytes: int) -> str:
    """Writes the body and returns "", or returns where a redirect points. The caller holds the gate."""
    answered, attempts = False, 0

    def attempt() -> str:
        nonlocal answered, attempts
        attempts += 1
        _wait_for(host)
        time.sleep(_spacing.get(host, 0))  # Inside the gate, so that it holds back the other workers too.
        with _opener().open(url, timeout=SILENCE_SECONDS) as response:
            answered = True
            _silent.discard(host)
            return _receive(response, host, into, max_bytes)

    def is_worth_another(error: BaseException) -> bool:
        is_patient = isinstance(error, _BusyError) and error.status in LATER and host not in _stalling
        return _is_transient(error) and host not in _silent and (is_patient or attempts < retry.ATTEMPTS)

    try:
        return retry.with_attempts(attempt, is_worth_another, PATIENT_ATTEMPTS)
    except Exception as error:
        if not _is_transient(error):
            raise
        if not answered:
            _silent.add(host)
        if attempts == PATIENT_ATTEMPTS:
            _stalling.add(host)
        _wait_for(host)
        reason = first_line(getattr(error, "reason", None) or error)
        reason = reason if isinstance(error, _BusyError) else f"no answer from {host}: {reason}"
        raise UnreadableImageError(reason, transient=True) from error


def _is_transient(error: BaseException) -> bool:
    return isinstance(error, _BusyError | OSError | HTTPException) and not isinstance(error, InvalidURL)


def _receive(response: HTTPResponse, host: str, into: IO[bytes], max_bytes: int) -> str:
    """Writes a response's body and returns "", returns where it redirects, or raises for its status."""
    if response.status == 200:
        _copy(response, into, max_bytes)
        gunzip(into, max_bytes)
        _spacing[host] = RECOVERY * _spacing.get(host, 0)
        _stalling.discard(host)
        return ""
    if response.status in REDIRECTS and response.headers["Location"]:
        # Headers are read as Latin-1, whatever their bytes meant.
        return quote(response.headers["Location"], safe=punctuation, encoding="latin-1")
    reason = f"HTTP {response.status} {response.reason}".strip()
    if response.status not in BUSY:
        raise RefusedError(
            reason, response.status in FORBIDDEN or response.status > max(BUSY), response.status
        )
    if response.status == TOO_MANY_REQUESTS:
        _spacing[host] = min(max(2 * _spacing.get(host, 0), retry.FIRST_PAUSE_SECONDS), MAX_SPACING_SECONDS)
    asked = time.monotonic() + _seconds(response.headers["Retry-After"] or "")
    _not_before[host] = max(asked, _not_before.get(host, 0))
    busy = _BusyError(reason)
    busy.status = response.status
    raise busy


def _wait_for(host: str) -> None:
    """Sleeps until the host's Retry-After has passed, or raises if that would take too long."""
    wait = _not_before.get(host, 0) - time.monotonic()
    if wait > MAX_WAIT_SECONDS:
        raise UnreadableImageError(
            f"{host} asks not to be called for {wait / 60:.0f} minutes", transient=True
        )
    time.sleep(max(wait, 0))


def _seconds(retry_after: str) -> float:
    """The wait that a Retry-After header asks for, in seconds or as a date."""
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
    """An opener for http(s) only. It follows no redirect, which would bypass the next host's gate."""
    opener = urllib.request.OpenerDirector()
    for handler in (urllib.request.ProxyHandler, urllib.request.HTTPHandler, urllib.request.HTTPSHandler):
        opener.add_handler(handler())
    # Some servers redirect until a session's cookie comes back. The cookies last as long as the process.
    opener.add_handler(urllib.request.HTTPCookieProcessor())
    opener.addheaders = [("User-Agent", f"gdask/{version('gdask')}")]
    return opener
