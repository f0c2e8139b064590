"""Joins the database, which alone holds users, to the active model, which holds none."""

import threading
from collections.abc import Sequence

from app.access import OPERATOR, Access
from app.errors import unknown_user
from app.serving.registry import Registry
from app.serving.state import State
from app.settings import Settings
from app.store import histories, lookups, movies, sources
from app.store.database import Database
from ml.model import Model
from ml.viewer import Viewer

Found = tuple[State, dict[str, Viewer]]


class Service:
    def __init__(self, settings: Settings, database: Database) -> None:
        self.settings, self.database = settings, database
        self.registry = Registry(settings.models_folder)
        self._version: str | None = None
        self.trained: Model | None = None
        self._state: State | None = None
        self._rebuilding = threading.Lock()

    def follow_active_model(self) -> bool:
        """Switch to the active model if it has changed. If it fails to load, the last one stays."""
        version = self.registry.active_version()
        if version is None or version == self._version:
            return False
        self.trained = self.registry.load(version, self.data_fingerprint())
        self._version = version
        return True

    def data_fingerprint(self) -> str | None:
        with self.database.reading() as connection:
            return sources.read_home(connection).fingerprint

    def state(self) -> State:
        return self.viewers([], OPERATOR)[0]

    def viewer(self, user_id: str) -> tuple[State, Viewer]:
        """For the command line, which may see every user."""
        state, found = self.viewers([user_id], OPERATOR)
        if user_id not in found:
            raise unknown_user(user_id)
        return state, found[user_id]

    def viewers(self, user_ids: Sequence[str], access: Access) -> Found:
        """Return the current state, and those of the users who exist and may be seen.

        When all is cached, this costs one indexed lookup, and otherwise two.
        """
        revision, stamps = lookups.revisions(self.database, user_ids)
        state, found, missed = self._state_at(revision), {}, {}
        for user_id, user_revision, reference in stamps:
            if access.sees(reference=reference):
                if viewer := state.viewers.get(user_id, user_revision):
                    found[user_id] = viewer
                else:
                    missed[user_id] = user_revision
        if missed:
            found |= self._load(state, missed)
        return state, found

    def _load(self, state: State, revisions: dict[str, str]) -> dict[str, Viewer]:
        # Ratings of movies that were added since `state` was built wait for the next request.
        packed = lookups.packed_histories(self.database, list(revisions))
        loaded = {
            user_id: Viewer.of_checked(histories.unpack(packed.get(user_id)), state.catalogue)
            for user_id in revisions
        }
        for user_id, viewer in loaded.items():
            if state.trained:  # Fold-ins are quicker back to back than each amid its request.
                viewer.folded(state.model.classifier(self.settings.model).source)
            state.viewers.put(user_id, revisions[user_id], viewer)
        return loaded

    def _state_at(self, revision: str) -> State:
        def is_current(state: State) -> bool:
            return state.revision == revision and state.trained is self.trained

        if (state := self._state) and is_current(state):
            return state
        with self._rebuilding, self.database.reading() as connection:
            if not ((state := self._state) and is_current(state)):
                state = self._state = State(self.trained, revision, movies.every(connection))
            return state
