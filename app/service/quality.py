"""Live quality: judge the model in use on what arrives, in rounds and off the write path."""

import time
from contextlib import suppress
from datetime import UTC, datetime

import numpy as np
from filelock import Timeout

from app.access import OPERATOR
from app.service.answers import LiveModelOut, LiveOut
from app.service.service import Service
from app.service.state import State
from app.store import arrivals, histories, ledger
from app.store.ledger import Account, Ledger
from ml.errors import DataError, MatineeError
from ml.evaluation.prequential import Arrivals, can_be_judged, replay
from ml.evaluation.tally import Tally
from ml.recommender.model import Model

MAX_JUDGED = 500  # In one round. Of more, a random sample is taken.
TIME_SHARE = 0.05  # Of one thread, among all workers and replicas.
SAVED_SECONDS = 60  # The share of so long a quiet spell may be spent at once, when asked.
WAIT_SECONDS, LAST_WAIT_SECONDS = 2, 30  # For another worker's round: a request, and a last round.


class Rounds:
    """A worker's regular rounds. A model that has been replaced gets a last one."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._state: State | None = None
        with suppress(MatineeError):  # The first model may be replaced before the first round.
            self._state = service.state(OPERATOR)

    def next(self) -> None:
        last, now = self._state, time.time()
        self._state = state = self._service.state(OPERATOR)
        if last and last.trained and last.trained is not state.trained:
            _last_round(self._service, last, now)
        if state.trained:
            measure(self._service, state, now, asked=False)


def live(service: Service) -> LiveOut:
    """The figures, brought up to date if there is time to spare."""
    now, state = time.time(), service.state(OPERATOR)
    model = state.model
    with suppress(OSError, DataError):  # With a full disk, what was measured still stands.
        measure(service, state, now, asked=True)
    book = ledger.read(service.registry.folder)
    accounts = sorted(book.models.items(), key=lambda pair: pair[1].trained_at, reverse=True)
    days = sorted(book.days.items(), reverse=True)
    return {
        **_described(model.version, _account(book, model)),
        "by_model": [_described(*pair) for pair in accounts],
        "by_day": [{"day": day, **tally.figures()} for day, tally in days],
    }


def recorded(service: Service, model: Model) -> LiveModelOut:
    """One model's figures as they stand. It needs no database."""
    return _described(model.version, _account(ledger.read(service.registry.folder), model))


def measure(service: Service, state: State, until: float, *, asked: bool) -> None:
    """Judge the state's model on what was stored by then, unless it is time to rest."""
    if not _has_news(service, state, until):
        return
    # Unasked, the savings stay whole: spending them would slow the start of every rush.
    wait_seconds, reserve = (WAIT_SECONDS, 0) if asked else (0, SAVED_SECONDS)
    with suppress(Timeout), ledger.one_writer(folder := service.registry.folder, wait_seconds):
        book, started = ledger.read(folder), time.time()
        if book.rests_until + reserve <= started:
            try:
                _judge(service, state, book, until)
            finally:  # A round that fails has taken its time too.
                earned_from = max(book.rests_until, started - SAVED_SECONDS)
                book.rests_until = earned_from + (time.time() - started) / TIME_SHARE
                ledger.write(folder, book)


def _last_round(service: Service, state: State, replaced_at: float) -> None:
    """It waits for no rest, which a model's whole life can be shorter than."""
    if _has_news(service, state, replaced_at):
        with ledger.one_writer(folder := service.registry.folder, LAST_WAIT_SECONDS):
            _judge(service, state, book := ledger.read(folder), replaced_at)
            ledger.write(folder, book)


def _has_news(service: Service, state: State, until: float) -> bool:
    since = _account(ledger.read(service.registry.folder), state.model).until
    return service.database.read(arrivals.exist, since, until)


def _judge(service: Service, state: State, book: Ledger, until: float) -> None:
    model = state.without_arrivals
    account = _account(book, model)
    with service.database.snapshot() as connection:
        stored = arrivals.latest(connection, account.since, until)
        arrived = arrivals.count(connection, account.until, until)
        entries = state.indexed(histories.as_entries(stored))
        known = entries.movies >= 0  # All but those of a movie that is newer than the state.
        recent = Arrivals(stored["user_key"][known], entries[known], stored["stored_at"][known])
        new = np.flatnonzero(can_be_judged(recent.entries) & (recent.stored_at > account.until))
        rows = np.random.default_rng(0).permutation(new)[:MAX_JUDGED]
        packed = histories.of(connection, np.unique(recent.users[rows]).tolist())
    own = {user: state.history(entries) for user, entries in packed}
    outcomes = list(replay(model, recent, rows, own, service.settings.model))

    # A sampled entry stands for those passed over, or quiet spells would outweigh busy ones.
    read = np.count_nonzero(stored["stored_at"] > account.until)
    weight = float(len(new) / len(rows) * arrived / read) if len(rows) else 0
    for row, outcome in outcomes:
        account.tally.add(outcome, weight)
        # What arrives during a training is judged by two models, but its day has it once.
        at = recent.stored_at[row]
        if not any(one.since < at <= one.until for one in book.models.values()):
            day = f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d}"
            book.days.setdefault(day, Tally()).add(outcome, weight)
    account.arrived += arrived
    account.judged += sum(len(one.liked) > 0 or one.ndcg is not None for _, one in outcomes)
    # Not the present time, or a write that has yet to commit would be passed over.
    account.until = float(stored["stored_at"].max(initial=account.until))
    book.models.pop(model.version, None)
    book.models[model.version] = account


def _account(book: Ledger, model: Model) -> Account:
    read_at = model.report["dataset"].get("read_at", 0)
    return book.models.get(model.version) or Account(model.report["trained_at"], read_at, read_at)


def _described(version: str, account: Account) -> LiveModelOut:
    return {
        "model_version": version,
        "trained_at": account.trained_at,
        "arrived": account.arrived,
        "judged": account.judged,
        **account.tally.figures(),
    }
