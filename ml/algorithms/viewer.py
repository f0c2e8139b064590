"""A history, together with what a model's components have worked out from it."""

from collections.abc import Iterable, Mapping
from typing import Any

from ml.data.catalogue import Catalogue
from ml.data.history import History, is_verdict
from ml.numerics.compiled import Integer, Integers, compiled


class Viewer:
    """Keep one to ask many questions about the same history: it is folded in only once."""

    __slots__ = (
        "_states",
        "activity",
        "catalogue",
        "components",
        "history",
        "last_ranking",
        "sums",
    )

    def __init__(
        self, activity: History, catalogue: Catalogue, components: Mapping[str, Any]
    ) -> None:
        """`activity` is settled, and so sorted: even its rounding errors are always the same."""
        self.activity, self.catalogue, self.components = activity, catalogue, components
        # The verdicts, which alone say what the viewer likes.
        self.history = activity[is_verdict(activity.kinds)] if activity.has_events else activity
        self._states: dict[str, Any] = {}
        # What ItemItem summed for this history, or for one much like it, by the id of its table.
        self.sums: dict[int, Any] = {}
        self.last_ranking: tuple[object, Any] = (None, None)  # The question, and its answer.

    def state(self, component: str) -> Any:
        if (state := self._states.get(component)) is None:
            state = self._states[component] = self.components[component].fold_in(self)
        return state

    def verdict_on(self, movie: int) -> int | None:
        """Where it stands in the history."""
        at = _position(self.history.movies, movie)
        return None if at < 0 else at

    def rating_at(self, at: int) -> float | None:
        """A like or a dislike has no stars to show."""
        return None if self.history.kinds[at] else float(self.history.stars[at])

    def among_more(self, catalogue: Catalogue, components: Mapping[str, Any]) -> "Viewer":
        """The same, and still folded in, for a model that has only gained movies."""
        other = Viewer.__new__(Viewer)
        other.activity, other.history, other._states = self.activity, self.history, self._states
        other.catalogue, other.components, other.last_ranking = catalogue, components, (None, None)
        other.sums = self.sums
        return other

    def without(self, movie: int) -> "Viewer":
        other = Viewer(self.activity.without(movie), self.catalogue, self.components)
        other.carry_on_from(self)
        return other

    def carry_on_from(self, other: "Viewer") -> None:
        """Save work by starting from a similar viewer of the same model. No answer changes."""
        self.sums = other.sums.copy()


def states_of(viewers: Iterable[Viewer], component: str) -> list[Any]:
    return [viewer.state(component) for viewer in viewers]


@compiled
def _position(movies: Integers, wanted: Integer) -> Integer:
    """Where the movie stands, or -1. With no early exit, the loop runs in vector registers."""
    found = -1
    for at in range(len(movies)):
        found = max(found, at if movies[at] == wanted else -1)
    return found
