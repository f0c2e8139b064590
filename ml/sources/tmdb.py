"""A catalogue from TMDB has TMDB's ids, which are not the ids of the ratings beside it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ml.data.records import Movie
from ml.errors import DataError
from ml.sources.layout import plain_heading
from ml.sources.movie_ids import MovieIds
from ml.sources.movies import read_fields
from ml.sources.table import Table

_OWN_HEADINGS = {"voteaverage", "originallanguage", "posterpath"}


def is_keyed_by_tmdb(table: Table) -> bool:
    heading = plain_heading(table.heading("movie_id"))
    if heading != "id" or "tmdb_id" in table:
        return heading == "tmdbid"
    has_its_genres = table.text("genres").str.match(r"\[\{.id.:").any()
    return bool(has_its_genres or _OWN_HEADINGS & set(map(plain_heading, table.layout.header)))


def renumbered(
    movies: Sequence[Movie], tables: Mapping[str, Table], ids: Mapping[str, MovieIds]
) -> list[Movie]:
    """Give the movies the ids that the links have for them, and leave out those with none."""
    links = read_fields(tables["links"]) if "links" in tables else {}
    by_tmdb_id = {str(movie.movie_id): movie for movie in movies}
    linked = {}
    for row, tmdb_id in enumerate(links.get("tmdb_id", ())):
        if movie := by_tmdb_id.get(str(tmdb_id)):
            own = ids["links"].item(row)
            linked[own] = replace(movie, movie_id=own, **{
                field: values[row] for field, values in links.items() if values[row]
            })  # fmt: skip
    if not linked:
        table = tables["movies"]
        raise DataError(
            f"{table.name} has TMDB's ids, which may be other films in your data. Put a links.csv "
            "beside it that gives each tmdbId its movieId. If your data has TMDB's ids too, "
            f"rename the column {table.heading('movie_id')!r} to 'movieId'."
        )
    return list(linked.values())
