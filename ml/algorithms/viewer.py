"""A history, together with what a model's components have worked out from it."""

from collections.abc import Mapping
from typing import Any

from ml.data.catalogue import Catalogue
from ml.data.history import History
from ml.numerics.compiled import Integer, Integers, compiled


class Viewer:
    """Keep one to ask many questions about the same history: it is folded in only once."""

    __slots__ = ("_states", "catalogue", "components", "history", "last_ranking")

    def __init__(
        self, history: History, catalogue: Catalogue, components: Mapping[str, Any]
    ) -> None:
        """`history` is sorted by movie, so that even its rounding errors are always the same."""
        self.history, self.catalogue, self.components = history, catalogue, components
        self._states: dict[str, Any] = {}
        self.last_ranking: tuple[object, Any] = (None, None)  # The question, and its answer.

    def state(self, component: str) -> Any:
        if component not in self._states:
            self._states[component] = self.components[component].fold_in(self)
        return self._states[component]

    def rating_of(self, movie: int) -> float | None:
        at = _position(self.history.movies, movie)
        return None if at < 0 else float(self.history.stars[at])

    def without(self, movie: int) -> "Viewer":
        return Viewer(self.history.without(movie), self.catalogue, self.components)


@compiled
def _position(movies: Integers, wanted: Integer) -> Integer:
    """Where the movie stands, or -1. With no early exit, the loop runs in vector registers."""
    found = -1
    for at in range(len(movies)):
        found = max(found, at if movies[at] == wanted else -1)
    return found
