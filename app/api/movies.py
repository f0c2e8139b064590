"""The catalogue."""

from typing import Annotated

from fastapi import Query, Response
from pydantic import BaseModel, ConfigDict, Field, StrictBool, StringConstraints

from app.api.fields import MAX_PAGE, Body, Items, Limit, MovieIdInPath, Offset, Page, Text, Year
from app.api.responses import READS, WRITES, json_response
from app.api.routing import Call, guarded_router
from app.serving.movies import describe, find
from app.store import movies
from ml.data.filters import Filters
from ml.data.records import Movie
from ml.titles.normalising import year_of

router = guarded_router("movies")

Genres = Annotated[list[str], Query(description="Repeat it to allow any of several.")]
# Files separate genres with these characters, so a name cannot hold them.
GenreName = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=100, pattern=r"^[^|,;\x00-\x1f]+$")
]


class MovieIn(Body):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"title": "Arrival (2016)", "genres": ["Drama", "Sci-Fi"]}]}
    )

    title: Text
    year: Annotated[Year, Field(strict=True)] | None = Field(
        None, description="If absent, the year that ends the title."
    )
    genres: Annotated[list[GenreName], Field(max_length=50)] = []
    available: StrictBool = Field(True, description="If false, it is never recommended.")


class MovieOut(BaseModel):
    movie_id: int
    title: str
    display_title: str = Field(description='As people say it: "The Matrix".')
    year: int | None
    genres: list[str]
    rating_count: int
    available: bool


class SimilarOut(MovieOut):
    similarity: float = Field(description="From 0 to 1.")


@router.get("/genres", **READS)
async def list_genres(call: Call, limit: Limit = MAX_PAGE, offset: Offset = 0) -> Page[str]:
    genres = list((await call.run.read(call.current)).catalogue.by_genre)
    return Page[str](items=genres[offset : offset + limit], total=len(genres))


@router.get("/movies", response_model=Page[MovieOut], **READS)
async def list_movies(
    call: Call,
    q: Annotated[str, Query(max_length=200, description="A title, or the start of one.")] = "",
    genre: Genres = [],
    year_from: Year | None = None,
    year_to: Year | None = None,
    limit: Limit = 50,
    offset: Offset = 0,
) -> Response:
    """Search forgives case, accents, typos and moved articles, and puts the best-known first."""

    def answer() -> Response:
        state = call.current()
        found = find(state, q, Filters(genre, year_from, year_to))
        items = describe(state, found[offset : offset + limit])
        return json_response({"items": items, "total": len(found)})

    return await call.run.compute(answer)


@router.get("/movies/starters", response_model=Items[MovieOut], **READS)
async def list_starters(call: Call, limit: Limit = 20, offset: Offset = 0) -> Response:
    """Well-known movies whose ratings say most about a newcomer's taste."""

    def answer() -> Response:
        state = call.current()
        listed = state.model.starters[offset : offset + limit]
        return json_response({"items": describe(state, listed)})

    return await call.run.read(answer)


@router.get("/movies/{movie_id}/similar", response_model=Items[SimilarOut], **READS)
async def list_similar(
    movie_id: MovieIdInPath, call: Call, limit: Limit = 10, offset: Offset = 0
) -> Response:
    """Movies with the same fans, the same appeal and the same genres."""

    def answer() -> Response:
        state = call.current()
        similar = state.model.similar(movie_id, limit, offset)
        items = describe(state, [movie for movie, _ in similar])
        for item, (_, similarity) in zip(items, similar, strict=True):
            item["similarity"] = similarity
        return json_response({"items": items})

    return await call.run.read(answer)


@router.get("/movies/{movie_id}", response_model=MovieOut, **READS)
async def get_movie(movie_id: MovieIdInPath, call: Call) -> Response:
    def answer() -> Response:
        state = call.current()
        return json_response(describe(state, [state.catalogue.movie(movie_id)])[0])

    return await call.run.read(answer)


@router.put("/movies/{movie_id}", response_model=MovieOut, **WRITES)
async def put_movie(movie_id: MovieIdInPath, body: MovieIn, call: Call) -> Response:
    """Adds or replaces a movie. It can be rated and predicted at once, with no retraining."""
    year = year_of(body.title) if body.year is None else body.year
    genres = tuple(dict.fromkeys(body.genres))
    movie = Movie(movie_id, body.title, year, genres, available=body.available)
    await call.run.write(
        lambda connection: movies.put_one(connection, movie, tuple(MovieIn.model_fields))
    )
    return json_response((await call.run.read(lambda: describe(call.current(), [movie])))[0])
