"""What each route's example holds, made from the movies and users that the caller may see.

No example that writes touches real data: it goes to a user of its own, or restates a movie.
"""

import csv
import io
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from pydantic import TypeAdapter, ValidationError

from app.access import Access
from app.api.movies import MovieIn
from app.errors import KeyNeededError, UnavailableError
from app.service import users
from app.service.service import Service
from ml.data.records import Movie
from ml.titles.normalising import display_title, year_of

EXAMPLE_USER = "matinee-docs-example"
_MOVIE_IN = TypeAdapter(MovieIn)


class Examples(NamedTuple):
    movies: Sequence[Movie] = ()  # Up to two: one to ask about, and one for a history.
    user_id: str = EXAMPLE_USER  # Only ever read.
    lacks_likes: bool = False

    @classmethod
    def of(cls, service: Service, access: Access) -> "Examples":
        """Where the caller may see nothing, or the database is down, they name nothing real."""
        with suppress(KeyNeededError, UnavailableError):
            access.require_reader()
            state = service.state(access)
            best_known = (state.catalogue.movies[at] for at in np.argsort(-state.popularity))
            first = users.page(service, access, limit=1, offset=0)["items"]
            return cls(
                list(islice(filter(_can_be_restated, best_known), 2)),
                first[0]["user_id"] if first else EXAMPLE_USER,
                lacks_likes=bool(state.trained and not state.trained.stackers),
            )
        return cls()

    def parameters(self, *, writes: bool) -> dict[str, str]:
        """By name. A movie is never made up, since writing to its id would add or replace one."""
        values = {"user_id": EXAMPLE_USER if writes else self.user_id}
        if writes:
            values["kind"] = "click"
        for movie in self.movies[:1]:
            values |= {"movie_id": str(movie.movie_id), "q": display_title(movie.title)[:50]}
        return values

    def bodies(self) -> dict[str, dict[str, Any]]:
        """By route, and then by the example's name. With no movies, batches are empty."""
        asked = [{"movie_id": movie.movie_id} for movie in self.movies[:1]]
        seen = [{"movie_id": movie.movie_id} for movie in self.movies[1:]]
        stored, own = {"user_id": self.user_id}, {"user_id": EXAMPLE_USER}
        inline = {"ratings": [one | {"rating": 5} for one in seen]}
        if self.lacks_likes:
            inline = {"events": [one | {"kind": "watch"} for one in seen]}
        movie_id = asked[0] if asked else {"movie_id": 1}
        movie = _as_stored(self.movies[0]) if asked else {"title": "Arrival (2016)"}
        return {
            "predict": {
                "An inline history": inline | movie_id | {"explain": True},
                "A stored user": stored | movie_id,
            },
            "predict_batch": {"One pair": {"pairs": [stored | one for one in asked]}},
            "recommend_to_viewers": {
                "An inline history": inline | {"limit": 5, "explain": True},
                "A group": {"group": [stored, inline]},
            },
            "put_movies": {"A movie as it is stored": {"movies": [one | movie for one in asked]}},
            "put_movie": {"A movie as it is stored": movie},
            "create_user": {"The example user": own | {"age": 36}},
            "put_rating": {"A rating": {"rating": 4.5}},
            "put_ratings": {"A rating": {"ratings": [own | one | {"rating": 5} for one in asked]}},
            "put_events": {"A click": {"events": [own | one | {"kind": "click"} for one in asked]}},
        }

    def export(self) -> str:
        """A ratings.csv in Letterboxd's form."""
        rows = [(display_title(movie.title), movie.year, 4.5) for movie in self.movies]
        file = io.StringIO()
        csv.writer(file).writerows([("Name", "Year", "Rating"), *(rows or [("Arrival", 2016, 4)])])
        return file.getvalue()


def _as_stored(movie: Movie) -> dict[str, Any]:
    return {"title": movie.title, "year": movie.year, "genres": movie.genres}


def _can_be_restated(movie: Movie) -> bool:
    """Whether PUT would leave it as it is. A file can hold what a request cannot."""
    if not movie.available or (movie.year is None and year_of(movie.title)):
        return False
    try:
        return _MOVIE_IN.validate_python(_as_stored(movie)) == _as_stored(movie)
    except ValidationError:
        return False
