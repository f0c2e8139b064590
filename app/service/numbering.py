"""Whether a source's movie ids name the same films as a home's."""

from collections.abc import Collection, Mapping, Sequence

from ml.data.records import Movie, MovieId, canonical_id
from ml.titles.normalising import same_film

# Catalogues retitle a film now and then. More differences than this mean that ids differ too.
# MovieLens's own editions differ in nearly 1% of their films.
MAX_RETITLED_SHARE, MAX_RETITLED_SHARE_OF_EDITION = 0.1, 0.02
# Ratings may be of some films beyond a catalogue, above all a site's own, which keeps growing.
# TMDB's and IMDb's ids mostly lie beyond it. Each limit is a count and a share.
MAX_UNLISTED, MAX_UNLISTED_OF_EDITION = (20, 0.5), (1, 0.2)
MAX_RETITLED_ALONE = 5  # A movies file on its own may hold nothing but a few new titles.


def other_titles(
    name: str,
    listed: Sequence[Movie],
    stored: Mapping[MovieId, Movie],
    of_edition: bool,
    tolerated: int = 0,
) -> str | None:
    """Say so if ids that both sides have a title for are other films."""
    pairs = (
        (movie, stored.get(canonical_id(movie.movie_id)))
        for movie in listed
        if not movie.is_placeholder
    )
    shared = [(new, old) for new, old in pairs if old and not old.is_placeholder]
    different = [(new, old) for new, old in shared if not same_film(new, old)]
    share = MAX_RETITLED_SHARE_OF_EDITION if of_edition else MAX_RETITLED_SHARE
    if len(different) <= max(tolerated, share * len(shared)):
        return None
    new, old = different[0]
    return (
        f"{name} numbers its movies differently: movie {new.movie_id} is {new.title!r} there, "
        f"and {old.title!r} in this home."
    )


def other_ids(
    name: str, movies: Collection[Movie], catalogue: str, ids: Collection[MovieId], of_edition: bool
) -> str | None:
    """Say so if movies that come with no title do not seem to be numbered as a catalogue's are."""
    placeholders = (canonical_id(movie.movie_id) for movie in movies if movie.is_placeholder)
    untitled = [one for one in placeholders if isinstance(one, int)]  # Text is no numbering.
    lacking = [movie_id for movie_id in untitled if movie_id not in ids]
    count, share = MAX_UNLISTED_OF_EDITION if of_edition else MAX_UNLISTED
    is_harmless = len(lacking) == len(untitled) and not of_edition  # None lands on a known film.
    if is_harmless or len(lacking) <= max(count, share * len(untitled)):
        return None
    return (
        f"{name} seems to number its movies differently, perhaps by TMDB's or IMDb's ids: "
        f"{len(lacking):,} of its {len(untitled):,} untitled movies, such as {lacking[0]}, are not "
        f"in {catalogue}, so the others would be taken for the wrong films. If the numbering is "
        "the same, import a catalogue of those movies with --movies."
    )
