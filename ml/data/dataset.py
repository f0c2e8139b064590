"""Everything that a model is trained on."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ml.data.records import EVENT_KINDS, Movie, User

if TYPE_CHECKING:
    import pandas as pd

OWN_DATA = "own data"  # The name of what came from no file.
PLACEHOLDERS = "Rated movies in no catalogue, given placeholder titles"


@dataclass(frozen=True, eq=False)
class Dataset:
    """Checked ratings, with every movie and user that they mention.

    `ratings` has one row for each user and movie, with the columns `user_id` (categorical text),
    `movie_id`, `rating` and `rated_at` (seconds since 1970, NaN if unknown). `events` has one for
    each user, movie and kind, with `user_id`, `movie_id`, `kind` (categorical, of EVENT_KINDS) and
    `at`. Movie ids are integers while all are, and otherwise all text.
    """

    name: str
    ratings: pd.DataFrame
    movies: list[Movie]
    users: list[User]
    # Tells this data from other data whose ids mean other movies.
    fingerprint: str = ""
    # A published MovieLens edition or the sample, whose users are public.
    reference: bool = False
    synthetic: bool = False
    # What the reader merged, skipped or assumed, for the import's summary.
    notes: tuple[str, ...] = ()
    # When it was read from a database. Ratings that arrived later are not in it.
    read_at: float = 0
    events: pd.DataFrame = field(default_factory=lambda: no_events())
    # The fields of Movie that its catalogue states. The others hold only their defaults.
    movie_fields: tuple[str, ...] = ()

    @staticmethod
    def from_frame(
        ratings: pd.DataFrame | None,
        movies: pd.DataFrame | None = None,
        events: pd.DataFrame | None = None,
    ) -> Dataset:
        """Take DataFrames with the columns that files have, and check them as files are."""
        from ml.sources.reader import read_frames

        return read_frames(ratings=ratings, events=events, movies=movies)

    @property
    def sizes(self) -> str:
        counts = {
            "ratings": self.ratings,
            "events": self.events,
            "users": self.users,
            "movies": self.movies,
        }
        shown = (name for name, rows in counts.items() if len(rows) or name != "events")
        return ", ".join(f"{len(counts[name]):,} {name}" for name in shown)

    def __repr__(self) -> str:
        return f"<Dataset {self.name}: {self.sizes}>"


def no_ratings() -> pd.DataFrame:
    import pandas as pd

    types = {"user_id": "category", "movie_id": "int64", "rating": float, "rated_at": float}
    return pd.DataFrame(columns=list(types)).astype(types)


def no_events() -> pd.DataFrame:
    import pandas as pd

    kinds = pd.CategoricalDtype(list(EVENT_KINDS))
    types = {"user_id": "category", "movie_id": "int64", "kind": kinds, "at": float}
    return pd.DataFrame(columns=list(types)).astype(types)
