"""Joins the database, which alone holds users, to the models, which hold none."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from app.access import OPERATOR, Access
from app.service.state import State
from app.settings import Settings
from app.store import arrivals, histories, movies, sources, users
from app.store.database import Database
from app.store.registry import ACTIVE, PUBLISHED, Registry
from app.store.revisions import Step
from app.store.tables import Record
from ml.algorithms.viewer import Viewer
from ml.data.dataset import Dataset
from ml.errors import ArtifactError, NotFoundError
from ml.recommender.model import Model

Found = tuple[State, dict[str, Viewer]]


class Service:
    """Callers with the key get the active model. Nothing that others get rests on private data."""

    def __init__(self, settings: Settings, *, create: bool = True) -> None:
        self.settings, self.database = settings, Database.open(settings, create=create)
        self.registry = Registry(settings.models_folder)
        self._loaded: dict[str, tuple[str, Model]] = {}  # By pointer: its version and model.
        self._states: dict[bool, State] = {}  # By whether the caller has the key.
        self._rebuilding = threading.Lock()
        self._unacknowledged: set[Step] = set()  # See `taking_in`.

    def model_for(self, *, has_key: bool) -> Model | None:
        pointer = self._pointer(has_key)
        return self._loaded[pointer][1] if pointer in self._loaded else None

    def _pointer(self, has_key: bool) -> str:
        return ACTIVE if has_key or self.settings.public else PUBLISHED

    def follow(self, pointer: str = ACTIVE) -> bool:
        """Switch to the pointer's model if it has changed. If it fails to load, the last stays."""
        version = self.registry.version(pointer)
        if version is None or version == self._loaded.get(pointer, (None,))[0]:
            return False
        self._hold(pointer, version)
        return True

    def follow_trend(self) -> None:
        """For callers with the key, count what has arrived since training, if that has changed."""
        if not self.model_for(has_key=True):
            return
        home = self.home()
        state = self._state_at(home.catalogue_revision, has_key=True)
        if not state.trend or state.trend.users_revision != home.users_revision:
            read_at = state.model.report["dataset"].get("read_at", 0)
            state.count_arrivals(home.users_revision, self.database.read(arrivals.latest, read_at))

    def _hold(self, pointer: str, version: str) -> None:
        model = dict(self._loaded.values()).get(version)  # Both pointers often name one model.
        model = model or self.load(version)
        # Got ready beforehand, while the last model still answers.
        in_use = [has_key for has_key in list(self._states) if self._pointer(has_key) == pointer]
        states = {
            one: self._new_state(model, self.home().catalogue_revision, one) for one in in_use
        }
        for state in states.values():
            state.model.recommend()
        with self._rebuilding:
            self._loaded[pointer] = version, model
            self._states |= states

    def activate(self, version: str) -> Model:
        """Point every worker at this version, once it has proved to load."""
        if version not in [path.name for path in self.registry.folder.glob("*/")]:
            raise NotFoundError(f"There is no model {version!r} in {self.registry.folder}.")
        model = self.load(version)
        if self._is_published(version):
            self.registry.point(PUBLISHED, version)
        self.registry.activate(version)
        return model

    def lacks_published_model(self) -> bool:
        """Whether one must be trained. A saved one that will do is put to use."""
        if not self.home().public or self.settings.public is not None:
            return False
        named = (self.registry.version(pointer) for pointer in (PUBLISHED, ACTIVE))
        for version in (*named, *reversed(self.registry.versions())):
            if version and self._is_published(version):
                with suppress(ArtifactError):
                    self._hold(PUBLISHED, version)
                    if version != self.registry.version(PUBLISHED):
                        self.registry.point(PUBLISHED, version)
                    return False
        return True

    def _is_published(self, version: str) -> bool:
        """Whether the model learned from published data alone. Such users are never removed."""
        try:
            report = self.registry.describe(version)["report"]
            learned = report["dataset"]["name"], report["dataset"]["users"]
            if report.get("borrowed") or learned != self.database.read(sources.published):
                return False
            private = self.database.read(movies.private_ids)  # They outlive their deleted users.
            return not (private and len(self.load(version).catalogue.known(private)))
        except ArtifactError:
            return False

    def home(self) -> Record:
        return self.database.read(sources.read_home)

    def is_public(self) -> bool:
        return self.home().public if self.settings.public is None else self.settings.public

    def is_empty(self) -> bool:
        return not self.database.read(sources.every)

    def load(self, version: str) -> Model:
        return self.registry.load(version, self.home().fingerprint)

    def dataset(self) -> Dataset:
        from app.store import datasets  # Loads pandas, which serving does without.

        with self.database.snapshot() as connection:
            return datasets.load(connection)

    def state(self, access: Access) -> State:
        return self.viewers([], access)[0]

    def viewer(self, user_id: str) -> tuple[State, Viewer]:
        """For the command line, which may see every user."""
        state, found = self.viewers([user_id], OPERATOR)
        if user_id not in found:
            raise OPERATOR.no_such_user(user_id)
        return state, found[user_id]

    def viewers(self, user_ids: Sequence[str], access: Access) -> Found:
        """Return the caller's current state, and those of the users who exist and may be seen.

        When all is cached, this costs one indexed lookup, and otherwise two.
        """
        rows = self.database.fetch(users.REVISIONS, user_ids)
        state, found, missed = self._state_at(rows[-1][0], access.has_key, may_lag=True), {}, {}
        for _, user_id, user_revision, reference in rows:
            if user_id is not None and access.sees(reference=reference):
                if viewer := state.viewers.get(user_id, user_revision):
                    found[user_id] = viewer
                else:
                    missed[user_id] = user_revision
        if missed:
            found |= self._fold_in(state, missed)
        return state, found

    def _fold_in(self, state: State, revisions: dict[str, str]) -> dict[str, Viewer]:
        model, packed = state.model, dict(self.database.fetch(histories.PACKED, list(revisions)))
        loaded = {one: state.viewer(packed.get(one)) for one in revisions}
        for user_id, viewer in loaded.items():
            if model.stackers:  # Fold-ins are quicker back to back than each amid its request.
                model.classifier(self.settings.model).fold_in(viewer)
            state.viewers.put(user_id, revisions[user_id], viewer)
        return loaded

    @contextmanager
    def taking_in(self) -> Iterator[Callable[[Step], None]]:
        """Hold this round writes, and announce each change of the catalogue before its commit.

        Nobody can expect a change before a write of it, or one that rests on it, is answered. So
        the last states go on serving while the next are built here. Any later revision ends that.
        """
        own: set[Step] = set()

        def announce(step: Step) -> None:
            own.add(step)
            self._unacknowledged.add(step)

        try:
            yield announce
            for has_key in list(self._states) if own else ():
                with suppress(Exception):  # They are stored. The next reader will meet the fault.
                    self._state_at(self.home().catalogue_revision, has_key)
        finally:
            self._unacknowledged -= own

    def _state_at(self, revision: str, has_key: bool, *, may_lag: bool = False) -> State:
        trained, state = self.model_for(has_key=has_key), self._states.get(has_key)
        if state and state.trained is trained:
            is_excused = may_lag and (state.revision, revision) in self._unacknowledged
            if state.revision == revision or is_excused:
                return state
        with self._rebuilding:
            trained, state = self.model_for(has_key=has_key), self._states.get(has_key)
            if not state or state.trained is not trained:
                state = None
            elif state.revision != revision:
                changed = self.database.read(movies.changed_since, state.revision)
                state = None if changed is None else state.updated(revision, changed)
            state = self._states[has_key] = state or self._new_state(trained, revision, has_key)
            return state

    def _new_state(self, trained: Model | None, revision: str, has_key: bool) -> State:
        stored = self.database.read(movies.every)
        return State(trained, revision, stored, self.database if has_key else None)
