"""The record of the latest training. It is in the models folder, so every replica shares it."""

import time
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ValidationError

from app.files import replacing

Outcome = Literal["running", "activated", "held_back", "too_little_data", "failed"]


class Stock(NamedTuple):
    """What a home held at one moment."""

    at: float
    revision: str  # Any change to users or movies changes it.
    movies: int
    borrowed: str | None


class Run(BaseModel):
    outcome: Outcome | None = None  # None before the first training.
    detail: str | None = None  # The stage while it runs, and then why it activated no model.
    done: float = 0
    started_at: float = 0
    updated_at: float = 0
    failures: int = 0  # In a row. A run counts as one until it ends well: it may be killed.
    learned: Stock | None = None  # What the last run that did not fail began with.


class RunLog:
    def __init__(self, folder: Path) -> None:
        self._file, self._request = folder / "training.json", folder / ".train.request"

    def latest(self) -> Run:
        try:
            return Run.model_validate_json(self._file.read_bytes())
        except (FileNotFoundError, ValidationError):  # It costs at most one needless training.
            return Run()

    def note(self, **changes: Any) -> None:
        run = self.latest().model_copy(update={"updated_at": time.time()} | changes)
        with replacing(self._file) as draft:
            draft.write_text(run.model_dump_json(), "utf-8")

    def require_room(self) -> None:
        """Raise OSError if no run could be recorded, as on a full disk."""
        with TemporaryFile(dir=self._file.parent) as probe:
            probe.write(self.latest().model_dump_json().encode())

    def begin(self) -> bool:
        """Return whether someone had asked for a training, which this one then is."""
        failures, requested = self.latest().failures + 1, self.is_requested()
        self.note(
            outcome="running", detail="Starting", done=0, started_at=time.time(), failures=failures
        )
        self._request.unlink(missing_ok=True)
        return requested

    def request(self) -> None:
        with replacing(self._request) as draft:
            draft.touch()

    def is_requested(self) -> bool:
        return self._request.exists()
