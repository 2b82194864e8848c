"""The retry policy for HTTP and storage: which failures are tried again, and with what back-off.

A refusal is never tried again. A single request gets a few attempts, with pauses that double. Storage that a
run cannot do without is waited for, until the run's patience ends.
"""

import logging
import time
from collections.abc import Callable
from typing import TypeVar

import tenacity

from gdask.errors import GdaskError, InputError
from gdask.io.locations import is_local, without_password
from gdask.wording import first_line

ATTEMPTS = 4
FIRST_PAUSE_SECONDS = 0.25
# Between two calls to storage that is away.
PAUSE_SECONDS = 2
# botocore's errors are told by name, so that a local run need not import it.
_BAD_CREDENTIALS = ("NoCredentials", "PartialCredentials", "ProfileNotFound", "ParamValidation")

Result = TypeVar("Result")

logger = logging.getLogger("gdask")


def is_refusal(error: BaseException) -> bool:
    """Whether the storage has said no, so that waiting would not help."""
    wrong_path = FileNotFoundError | NotADirectoryError | FileExistsError | IsADirectoryError
    return isinstance(error, wrong_path) or _is_denial(error)


def _is_denial(error: BaseException) -> bool:
    return isinstance(error, PermissionError) or type(error).__name__.startswith(_BAD_CREDENTIALS)


def _is_outage(error: BaseException) -> bool:
    """Each file system has errors of its own, so any that is neither a refusal nor gdask's counts."""
    return isinstance(error, Exception) and not isinstance(error, GdaskError) and not is_refusal(error)


def with_attempts(
    action: Callable[[], Result],
    is_transient: Callable[[BaseException], bool],
    attempts: int = ATTEMPTS,
    before_retry: Callable[[], None] = lambda: None,
) -> Result:
    """Calls `action` until it succeeds, fails for good or has had its attempts. Raises its last error."""
    return tenacity.Retrying(
        retry=tenacity.retry_if_exception(is_transient),
        stop=tenacity.stop_after_attempt(attempts),
        wait=tenacity.wait_exponential(multiplier=FIRST_PAUSE_SECONDS),
        before_sleep=lambda _: before_retry(),
        reraise=True,
    )(action)


def with_patience(action: Callable[[], Result], url: str, patience: float) -> Result:
    """Calls `action` until the storage at `url` answers, or `patience` seconds have passed.

    Raises InputError for a refusal, and GdaskError for an outage that lasts. Both name the URL.
    """

    def warn_once(state: tenacity.RetryCallState) -> None:
        if state.attempt_number == 1 and state.outcome and (error := state.outcome.exception()):
            logger.warning("%s Trying again for %d seconds.", _message(url, error), patience)

    try:
        return tenacity.Retrying(
            retry=tenacity.retry_if_exception(_is_outage),
            stop=tenacity.stop_after_delay(patience),
            wait=tenacity.wait_fixed(PAUSE_SECONDS),
            before_sleep=warn_once,
            reraise=True,
        )(action)
    except GdaskError:
        raise
    except Exception as error:
        if is_refusal(error):
            raise InputError(_message(url, error)) from error
        raise GdaskError(f"{_message(url, error)} Mend that, and repeat the command.") from error


def outlasting_outages(listing: Callable[[], Result], patience: float) -> Result:
    """Calls `listing` afresh while its source is away, for `patience` seconds from the first failure."""
    deadline = None
    while True:
        try:
            return listing()
        except GdaskError as error:
            if isinstance(error, InputError) or not _is_outage(error.__cause__ or error):
                raise
            if deadline is None:
                deadline = time.monotonic() + patience
                if patience:
                    logger.warning("%s Trying again for %d seconds.", error, patience)
            if time.monotonic() >= deadline:
                raise
        time.sleep(PAUSE_SECONDS)


def source_error(url: str, error: BaseException) -> GdaskError:
    """The error for a source that cannot be listed or read: an InputError, unless it is an outage."""
    message = _message(url, error)
    if isinstance(error, FileNotFoundError):
        return InputError(f"{without_password(url)}: no such file or folder.")
    if _is_denial(error) and not is_local(url):
        return InputError(
            f"{message} Check the credentials, or set collection.anonymous for a public bucket."
        )
    # fsspec raises the last two for a protocol that it does not know, or lacks the package for.
    if is_local(url) or is_refusal(error) or isinstance(error, ValueError | ImportError):
        return InputError(message)
    return GdaskError(message)


def _message(url: str, error: BaseException) -> str:
    return f"{without_password(url)}: {first_line(error).rstrip('.')}."
