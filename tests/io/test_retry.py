import pytest
from botocore.exceptions import EndpointConnectionError, NoCredentialsError

from gdask.errors import DamagedStoreError, GdaskError, InputError
from gdask.io import retry
from gdask.io.retry import source_error, with_attempts, with_patience

URL = "s3://bucket/store"
OUTAGES = [ConnectionError("reset"), TimeoutError(), EndpointConnectionError(endpoint_url="here")]
REFUSALS = [PermissionError("denied"), FileNotFoundError("gone"), NoCredentialsError()]


class Flaky:
    """Raises each of its errors in turn, and then answers."""

    def __init__(self, *errors):
        self.errors = list(errors)

    def __call__(self):
        if self.errors:
            raise self.errors.pop(0)
        return "answer"


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    monkeypatch.setattr("time.sleep", (slept := []).append)
    return slept


def test_attempts_are_counted_and_their_pauses_double(pauses):
    action = Flaky(*map(OSError, "abcde"))
    with pytest.raises(OSError, match="d"):
        with_attempts(action, lambda error: True)
    assert (len(action.errors), pauses) == (1, [0.25, 0.5, 1])


def test_an_outage_is_waited_for_with_one_warning(pauses, caplog):
    caplog.set_level("WARNING", "gdask")
    assert with_patience(Flaky(*OUTAGES), URL, 600) == "answer"
    assert pauses == [retry.PAUSE_SECONDS] * 3
    assert caplog.messages == [f"{URL}: reset. Trying again for 600 seconds."]


@pytest.mark.parametrize("error", OUTAGES)
def test_an_outage_that_lasts_is_not_the_users_fault(error):
    with pytest.raises(GdaskError, match=f"^{URL}: .* repeat the command") as failure:
        with_patience(Flaky(error), URL, 0)
    assert type(failure.value) is type(source_error(URL, error)) is GdaskError


@pytest.mark.parametrize("error", REFUSALS)
def test_a_refusal_is_the_users_fault_and_never_retried(error):
    with pytest.raises(InputError, match=f"^{URL}: "):
        with_patience(Flaky(error), URL, 600)
    assert isinstance(source_error(URL, error), InputError)


@pytest.mark.parametrize("error", [DamagedStoreError("bad checksum"), KeyboardInterrupt()])
def test_an_interrupt_or_an_error_of_gdasks_own_passes_through(error):
    with pytest.raises(type(error)):
        with_patience(Flaky(error), URL, 600)
