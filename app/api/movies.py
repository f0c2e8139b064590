"""The catalogue."""

from typing import Annotated

from fastapi import Query, Response
from pydantic import Field, StrictBool, StringConstraints

from app.api.call import Call
from app.api.fields import MAX_PAGE, Body, Limit, MovieIdInPath, Offset, Text, Year, examples
from app.api.routing import READS, WRITES, guarded_router
from app.api.runtime import Cost
from app.service import movies
from app.service.answers import Items, MovieOut, Page, SimilarOut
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
    model_config = examples({"title": "Arrival (2016)", "genres": ["Drama", "Sci-Fi"]})

    title: Text
    year: Annotated[Year, Field(strict=True)] | None = Field(
        None, description="If absent, the year that ends the title."
    )
    genres: Annotated[list[GenreName], Field(max_length=50)] = []
    available: StrictBool = Field(True, description="If false, it is never recommended.")


@router.get("/genres", **READS)
async def list_genres(call: Call, limit: Limit = MAX_PAGE, offset: Offset = 0) -> Page[str]:
    genres = list((await call.run(call.current)).catalogue.by_genre)
    return {"items": genres[offset : offset + limit], "total": len(genres)}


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
    filters = Filters(genre, year_from, year_to)
    return await call.answer(
        lambda: movies.page(call.current(), q, filters, limit, offset), Cost.MODEST
    )


@router.get("/movies/starters", response_model=Items[MovieOut], **READS)
async def list_starters(call: Call, limit: Limit = 20, offset: Offset = 0) -> Response:
    """Well-known movies whose ratings say most about a newcomer's taste."""
    return await call.answer(lambda: movies.starters(call.current(), limit, offset))


@router.get("/movies/{movie_id}/similar", response_model=Items[SimilarOut], **READS)
async def list_similar(
    movie_id: MovieIdInPath, call: Call, limit: Limit = 10, offset: Offset = 0
) -> Response:
    """Movies with the same fans, the same appeal and the same genres."""
    return await call.answer(lambda: movies.similar(call.current(), movie_id, limit, offset))


@router.get("/movies/{movie_id}", response_model=MovieOut, **READS)
async def get_movie(movie_id: MovieIdInPath, call: Call) -> Response:
    return await call.answer(lambda: movies.one(call.current(), movie_id))


@router.put("/movies/{movie_id}", response_model=MovieOut, **WRITES)
async def put_movie(movie_id: MovieIdInPath, body: MovieIn, call: Call) -> Response:
    """Adds or replaces a movie. It can be rated and predicted at once, with no retraining."""
    year = year_of(body.title) if body.year is None else body.year
    genres = tuple(dict.fromkeys(body.genres))
    movie = Movie(movie_id, body.title, year, genres, available=body.available)
    await call.run(lambda: movies.put(call.service, movie, tuple(MovieIn.model_fields)), Cost.WRITE)
    return await call.answer(lambda: movies.describe(call.current(), [movie])[0])
