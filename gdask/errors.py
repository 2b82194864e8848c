"""The errors that gdask explains to its user."""


class GdaskError(Exception):
    """A job could not be done. The message says what, where and what to do."""


class InputError(GdaskError):
    """The user's input is at fault. The command line prints the message and exits with status 2."""


class DamagedStoreError(GdaskError):
    """Stored data is missing or fails its checksum."""

    def __init__(self, message: str, segment: str = "") -> None:
        super().__init__(message)
        self.segment = segment


class UnreadableImageError(GdaskError):
    """One photograph cannot be fetched or decoded; a run records the message and goes on."""

    def __init__(self, reason: str, transient: bool = False) -> None:
        super().__init__(reason)
        # A transient cause (a timeout, a 503) is tried again by the next run.
        self.transient = transient
