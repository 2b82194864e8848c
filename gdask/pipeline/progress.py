"""Reports a run's progress to the user, and saves it for `gdask status`."""

import logging
import time
from typing import Protocol

from gdask.store.location import Location
from gdask.store.manifest import StageProgress
from gdask.store.root import PROGRESS, JsonFile

STAGES = ("catalogue", "prepare", "fit", "describe", "compare", "edges", "group")
SAVE_SECONDS = 1

logger = logging.getLogger("gdask")


class Listener(Protocol):
    """Whoever is told of a run's progress."""

    def note(self, text: str) -> None: ...

    def stage(self, name: str, done: int, total: int) -> None: ...


class Log:
    """The listener of a run that was started from Python."""

    def note(self, text: str) -> None:
        logger.info(text)

    def stage(self, name: str, done: int, total: int) -> None:
        logger.debug("%s: %d of %d", name, done, total)


class Progress:
    """Counts each stage's work. With no location nothing is saved: the work is not the store's next run."""

    def __init__(self, listener: Listener, location: Location | None) -> None:
        self.listener, self._location = listener, location
        self.stages = {name: StageProgress() for name in STAGES}
        self.images: dict[str, int] = {}
        self._saved = 0.0

    def begin(self, name: str, total: int) -> None:
        self.stages[name] = StageProgress(total=total)
        self._saved = 0
        self.advance(name, 0, 0)

    def advance(self, name: str, done: int, cpu_seconds: float) -> None:
        stage = self.stages[name]
        stage.done = min(stage.done + done, stage.total)
        stage.cpu_seconds = round(stage.cpu_seconds + cpu_seconds, 3)
        self.listener.stage(name, stage.done, stage.total)
        if time.monotonic() - self._saved > SAVE_SECONDS:
            self.save(complete=False)

    def finish(self, name: str, cpu_seconds: float) -> None:
        self.stages[name].cpu_seconds = 0
        self.advance(name, self.stages[name].total, cpu_seconds)

    def save(self, complete: bool) -> None:
        if self._location:
            stages = {name: stage.model_dump() for name, stage in self.stages.items()}
            JsonFile(self._location, PROGRESS).write(
                {"complete": complete, "images": self.images, "stages": stages}
            )
        self._saved = time.monotonic()
