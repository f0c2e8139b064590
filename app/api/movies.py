"""The catalogue."""

from collections.abc import Mapping
from typing import Annotated, Any, NotRequired

from fastapi import Query, Response
from pydantic import AfterValidator, Field, StrictBool, StringConstraints, with_config
from typing_extensions import TypedDict

from app.api import fields
from app.api.call import Call
from app.api.fields import EXACT, MAX_BATCH, MAX_PAGE, Body, Limit, MovieIdInPath, Offset
from app.api.filters import Narrowing
from app.api.routing import READS, WRITES, guarded_router
from app.api.runtime import Cost
from app.service import movies
from app.service.answers import Items, MovieOut, Page, SimilarOut, SyncOut
from ml.data.records import MAX_NAMES, MAX_OVERVIEW_LENGTH, MAX_RUNTIME, Movie
from ml.titles.normalising import year_of

router = guarded_router("movies")

MAX_GENRES = 50
_BLANK = Movie(0, "")  # What null stands for in each field.

_DISTINCT = AfterValidator(lambda names: tuple(dict.fromkeys(names)))
_STRICT = Field(strict=True)
# Files separate genres with these characters, so a name cannot hold them.
GenreName = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=100, pattern=r"^[^|,;\x00-\x1f]+$")
]
Genres = Annotated[list[GenreName], Field(max_length=MAX_GENRES, fail_fast=True), _DISTINCT]
Names = Annotated[list[fields.Name], Field(max_length=MAX_NAMES, fail_fast=True), _DISTINCT]
# TMDB gives an unknown overview as "" and an unknown runtime as 0.
_OR_UNKNOWN = AfterValidator(lambda value: value or None)
Overview = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=MAX_OVERVIEW_LENGTH, pattern=r"^[^\x00]*$"),
    _OR_UNKNOWN,
]
Minutes = Annotated[int, Field(strict=True, ge=0, le=MAX_RUNTIME), _OR_UNKNOWN]


class _Fields(TypedDict, total=False):
    year: Annotated[fields.Year, _STRICT] | None
    genres: Genres | None
    available: Annotated[StrictBool | None, Field(description="If false, it is never recommended.")]
    imdb_id: fields.ImdbId | None
    tmdb_id: Annotated[fields.TmdbId, _STRICT] | None
    directors: Names | None
    cast: Names | None
    keywords: Names | None
    overview: Overview | None
    runtime: Annotated[Minutes | None, Field(description="In minutes.")]


@with_config(EXACT)
class MovieIn(_Fields):
    title: fields.Text


@with_config(EXACT)
class MovieChange(_Fields):
    """A field that is left out keeps its stored value, and null clears it."""

    movie_id: fields.MovieId
    title: NotRequired[Annotated[fields.Text, Field(description="A new movie needs one.")]]


class MoviesIn(Body):
    movies: Annotated[list[MovieChange], Field(max_length=MAX_BATCH, fail_fast=True)]


class Search(Narrowing):
    q: str = Field("", max_length=200, description="A title, a person or a keyword, or its start.")
    imdb_id: fields.ImdbId | None = None
    tmdb_id: fields.TmdbId | None = None
    limit: int = Field(50, ge=1, le=MAX_PAGE)


@router.get("/genres", **READS)
async def list_genres(call: Call, limit: Limit = MAX_PAGE, offset: Offset = 0) -> Page[str]:
    genres = list((await call.run(call.current)).catalogue.by_genre)
    return {"items": genres[offset : offset + limit], "total": len(genres)}


@router.get("/movies", response_model=Page[MovieOut], **READS)
async def list_movies(search: Annotated[Search, Query()], call: Call) -> Response:
    """Search forgives case, accents, typos and moved articles, and puts the best-known first."""
    asked = search.q, search.filters, search.limit, search.offset
    ids: dict[str, Any] = {"imdb_id": search.imdb_id, "tmdb_id": search.tmdb_id}
    return await call.answer(lambda: movies.page(call.current(), *asked, **ids), Cost.MODEST)


@router.post("/movies", **WRITES)
async def put_movies(body: MoviesIn, call: Call) -> SyncOut:
    """Adds or updates all of the movies or none. Each can be recommended at once."""
    return await call.write(movies.putting(list(map(_change, body.movies))))


@router.get("/trending", response_model=Items[MovieOut], **READS)
async def list_trending(asked: Annotated[Narrowing, Query()], call: Call) -> Response:
    """What is being watched and liked now. With the key, it follows what arrives within seconds."""
    return await call.answer(
        lambda: movies.trending(call.current(), asked.filters, asked.limit, asked.offset),
        asked.cost,
    )


@router.get("/movies/starters", response_model=Items[MovieOut], **READS)
async def list_starters(call: Call, limit: Limit = 20, offset: Offset = 0) -> Response:
    """Well-known movies whose ratings say most about a newcomer's taste."""
    return await call.answer(lambda: movies.starters(call.current(), limit, offset))


@router.get("/movies/{movie_id}/similar", response_model=Items[SimilarOut], **READS)
async def list_similar(
    movie_id: MovieIdInPath, asked: Annotated[Narrowing, Query()], call: Call
) -> Response:
    """Movies with the same fans, the same appeal and the same genres."""
    page = asked.filters, asked.limit, asked.offset
    return await call.answer(lambda: movies.similar(call.current(), movie_id, *page), asked.cost)


@router.get("/movies/{movie_id}", response_model=MovieOut, **READS)
async def get_movie(movie_id: MovieIdInPath, call: Call) -> Response:
    return await call.answer(lambda: movies.one(call.current(), movie_id))


@router.put("/movies/{movie_id}", response_model=MovieOut, **WRITES)
async def put_movie(movie_id: MovieIdInPath, body: MovieIn, call: Call) -> Response:
    """Adds or replaces a movie. It can be rated and predicted at once, with no retraining.

    If absent, `year` is the one that ends the title, `genres` is empty and `available` is true.
    The other fields keep their stored values unless they are given.
    """
    change = _change({"genres": None, "available": None, **body, "movie_id": movie_id})
    if change.get("year") is None:
        change["year"] = year_of(body["title"])
    await call.write(movies.putting([change]))
    return await call.answer(lambda: movies.one(call.current(), movie_id))


def _change(given: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: getattr(_BLANK, name) if value is None else value for name, value in given.items()
    }
