"""The totals of live quality, by model and by day, in a file that all workers share."""

import logging
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock
from pydantic import TypeAdapter, ValidationError

from app.files import replacing
from ml.evaluation.tally import Tally

MODELS_KEPT, DAYS_KEPT = 100, 90
_FILE = "live-quality.json"


@dataclass
class Account:
    """What one model has been judged on."""

    trained_at: str
    since: float  # What was stored between these two times is dealt with.
    until: float
    arrived: int = 0
    judged: int = 0
    tally: Tally = field(default_factory=Tally)


@dataclass
class Ledger:
    models: dict[str, Account] = field(default_factory=dict)  # The last to be judged comes last.
    days: dict[str, Tally] = field(default_factory=dict)
    rests_until: float = 0


_FORMAT = TypeAdapter(Ledger)


def one_writer(folder: Path, wait_seconds: float) -> FileLock:
    """Hold this from `read` to `write`. A reader alone needs no lock."""
    return FileLock(folder / ".live-quality.lock", timeout=wait_seconds)


def read(folder: Path) -> Ledger:
    try:
        return _FORMAT.validate_json((folder / _FILE).read_bytes())
    except FileNotFoundError:
        return Ledger()
    except ValidationError:
        logging.getLogger("matinee").warning("%s is damaged: measuring anew.", folder / _FILE)
        return Ledger()


def write(folder: Path, ledger: Ledger) -> None:
    models, days = list(ledger.models.items()), sorted(ledger.days.items())
    kept = Ledger(dict(models[-MODELS_KEPT:]), dict(days[-DAYS_KEPT:]), ledger.rests_until)
    with replacing(folder / _FILE) as draft:
        draft.write_bytes(_FORMAT.dump_json(kept))
