"""Joins the database, which alone holds users, to the models, which hold none."""

import threading
from collections.abc import Sequence
from contextlib import suppress

from app.access import OPERATOR, Access
from app.errors import unknown_user
from app.serving.registry import ACTIVE, PUBLISHED, Registry
from app.serving.state import State
from app.settings import Settings
from app.store import histories, lookups, movies, sources
from app.store.database import Database
from ml.algorithms.viewer import Viewer
from ml.errors import ArtifactError, NotFoundError
from ml.recommender.model import Model

Found = tuple[State, dict[str, Viewer]]


class Service:
    """Callers with the key get the active model. Nothing that others get rests on private data."""

    def __init__(self, settings: Settings, database: Database) -> None:
        self.settings, self.database = settings, database
        self.registry = Registry(settings.models_folder)
        self._loaded: dict[str, tuple[str, Model]] = {}  # By pointer: its version and model.
        self._states: dict[bool, State] = {}  # By whether the caller has the key.
        self._rebuilding = threading.Lock()

    def model_for(self, access: Access) -> Model | None:
        pointer = ACTIVE if access.has_key or self.settings.public else PUBLISHED
        return self._loaded[pointer][1] if pointer in self._loaded else None

    def follow(self, pointer: str = ACTIVE) -> bool:
        """Switch to the pointer's model if it has changed. If it fails to load, the last stays."""
        version = self.registry.version(pointer)
        if version is None or version == self._loaded.get(pointer, (None,))[0]:
            return False
        self._hold(pointer, version)
        return True

    def _hold(self, pointer: str, version: str) -> None:
        model = dict(self._loaded.values()).get(version)  # Both pointers often name one model.
        model = model or self.registry.load(version, self.data_fingerprint())
        self._loaded[pointer] = version, model

    def activate(self, version: str) -> None:
        """Point every worker at this version, once it has proved to load."""
        if version not in [path.name for path in self.registry.folder.glob("*/")]:
            raise NotFoundError(f"There is no model {version!r} in {self.registry.folder}.")
        self.registry.load(version, self.data_fingerprint())
        if self._is_published(version):
            self.registry.point(PUBLISHED, version)
        self.registry.point(ACTIVE, version)

    def lacks_published_model(self) -> bool:
        """Whether one must be trained. A saved one that will do is put to use."""
        with self.database.reading() as connection:
            if not sources.read_home(connection).public or self.settings.public is not None:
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
            learned = self.registry.describe(version)["report"]["dataset"]
        except ArtifactError:
            return False
        with self.database.reading() as connection:
            return (learned["name"], learned["users"]) == sources.published(connection)

    def data_fingerprint(self) -> str | None:
        with self.database.reading() as connection:
            return sources.read_home(connection).fingerprint

    def state(self, access: Access) -> State:
        return self.viewers([], access)[0]

    def viewer(self, user_id: str) -> tuple[State, Viewer]:
        """For the command line, which may see every user."""
        state, found = self.viewers([user_id], OPERATOR)
        if user_id not in found:
            raise unknown_user(user_id)
        return state, found[user_id]

    def viewers(self, user_ids: Sequence[str], access: Access) -> Found:
        """Return the caller's current state, and those of the users who exist and may be seen.

        When all is cached, this costs one indexed lookup, and otherwise two.
        """
        revision, stamps = lookups.revisions(self.database, user_ids)
        state, found, missed = self._state_at(revision, access), {}, {}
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

    def _state_at(self, revision: str, access: Access) -> State:
        trained = self.model_for(access)

        def current() -> State | None:
            state = self._states.get(access.has_key)
            return (
                state if state and (state.revision, state.trained) == (revision, trained) else None
            )

        if state := current():
            return state
        with self._rebuilding, self.database.reading() as connection:
            live = self.database if access.has_key else None
            state = current() or State(trained, revision, movies.every(connection), live)
            self._states[access.has_key] = state
            return state
