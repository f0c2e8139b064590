"""Whether a source's movie ids name the same films as a home's."""

from collections.abc import Collection, Mapping, Sequence

from ml.data.records import Movie
from ml.titles.normalising import same_film

# Catalogues retitle a film now and then. More differences than this mean that ids differ too.
# MovieLens's own editions differ in 0.4% of their films.
MAX_RETITLED_SHARE, MAX_RETITLED_SHARE_OF_EDITION = 0.1, 0.01
# A site may rate a few films beyond an edition. TMDB's and IMDb's ids mostly lie beyond it.
MAX_UNLISTED_SHARE = 0.2


def other_titles(
    name: str, listed: Sequence[Movie], stored: Mapping[int, Movie], of_edition: bool
) -> str | None:
    """Say so if ids that both sides have a title for are other films."""
    pairs = ((movie, stored.get(movie.movie_id)) for movie in listed if not movie.is_placeholder)
    shared = [(new, old) for new, old in pairs if old and not old.is_placeholder]
    different = [(new, old) for new, old in shared if not same_film(new, old)]
    share = MAX_RETITLED_SHARE_OF_EDITION if of_edition else MAX_RETITLED_SHARE
    if len(different) <= share * len(shared):
        return None
    new, old = different[0]
    return (
        f"{name} numbers its movies differently: movie {new.movie_id} is {new.title!r} there, "
        f"and {old.title!r} in this home."
    )


def other_ids(
    name: str, movies: Collection[Movie], edition: str, ids: Collection[int]
) -> str | None:
    """Say so if movies that come with no title do not seem to be numbered as an edition's are."""
    untitled = [movie.movie_id for movie in movies if movie.is_placeholder]
    lacking = [movie_id for movie_id in untitled if movie_id not in ids]
    if len(lacking) <= max(1, MAX_UNLISTED_SHARE * len(untitled)):
        return None
    return (
        f"{name} seems to number its movies differently, perhaps by TMDB's or IMDb's ids: "
        f"{len(lacking):,} of its {len(untitled):,} untitled movies, such as {lacking[0]}, are not "
        f"in {edition}, so the others would be taken for the wrong films. If the numbering is the "
        "same, import a catalogue of those movies with --movies."
    )
