"""Say why each pick ranks where it does."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from ml.algorithms.popularity import Popularity
from ml.algorithms.viewer import Viewer
from ml.data.records import Movie
from ml.numerics.arrays import Floats, Indices, Mask
from ml.recommender.ranking import Scorer

SHORTLIST, MAX_MEASURED = 4, 60  # Each entry that is measured costs a fold-in.
RIVALS = 20  # The movies below the picks, past which one can be seen to fall.
EVERYONES = 50  # So high in a stranger's list, a movie needs no history to explain it.


class PickedBecause(NamedTuple):
    kind: Literal["movie", "trending", "popular", "watchlist"]
    movie: Movie | None = None  # One of the viewer's, without which the pick would drop.


def picked_because(
    scorer: Scorer,
    viewers: Sequence[Viewer],
    ranked: Indices,
    picks: Indices,
    like_above: float,
    everyones: Indices,
) -> list[PickedBecause]:
    """`ranked` is the list round the picks, in order. A movie is named by ranking without it."""
    at = np.array([ranked.tolist().index(pick) for pick in picks])
    scores = scorer.scores(viewers, ranked)
    places = (scores > scores[at, None]).sum(axis=1)
    shortlist, pulls_hard = _shortlist(scorer, viewers, picks, like_above)
    falls, losses = np.zeros((2, len(shortlist) + 1, len(picks)))
    for row, (member, movie) in enumerate(shortlist):
        group = [one.without(movie) if n == member else one for n, one in enumerate(viewers)]
        without = scorer.scores(group, ranked)
        falls[row] = (without > without[at, None]).sum(axis=1) - places
        losses[row] = np.log(scores[at] / without[at])
    # A pick also falls when its rivals rise, so an entry that draws it in itself comes first.
    is_direct = np.pad(pulls_hard, ((0, 1), (0, 0))) & (falls > 0)
    strongest = np.argmax(len(ranked) * is_direct + falls + np.tanh(losses) / 2, axis=0)

    wanted = {movie for one in viewers for movie in one.activity.watchlist}
    popularity: Any = scorer.interest.signals.components[Popularity.name]
    trending, surging = _is_trending(popularity, picks), popularity.surges[picks] > 0

    def reason(column: int, row: int) -> PickedBecause:
        if picks[column] in wanted:
            return PickedBecause("watchlist")
        is_personal = picks[column] not in everyones
        if surging[column] and not is_personal:
            return PickedBecause("trending")
        # A pick with a long lead may lose score and still keep its place.
        if falls[row, column] > 0 or (is_personal and losses[row, column] > 0):
            return PickedBecause("movie", viewers[0].catalogue.movies[shortlist[row][1]])
        return PickedBecause("trending" if trending[column] else "popular")

    return [reason(*cell) for cell in enumerate(strongest)]


def _shortlist(
    scorer: Scorer, viewers: Sequence[Viewer], picks: Indices, like_above: float
) -> tuple[list[tuple[int, int]], Mask]:
    """The (member, movie) of the entries that seem to pull hardest, and which picks each pulls.

    They are of what the member liked or, failing any, was lukewarm about.
    """
    entries, by_member = [], []
    for member, viewer in enumerate(viewers):
        stars = viewer.activity.stars
        may_name = stars > like_above if (stars > like_above).any() else stars == like_above
        by_member.append(scorer.interest.signals.influence(viewer, picks)[:, may_name])
        entries += [(member, movie) for movie in viewer.activity.movies[may_name].tolist()]
    pulls = np.hstack(by_member)
    by_turn = np.argsort(-pulls)[:, :SHORTLIST].T.ravel().tolist()
    kept = list(dict.fromkeys(by_turn))[:MAX_MEASURED]
    return [entries[at] for at in kept], pulls.max(axis=1, initial=0) * 0.6 <= pulls[:, kept].T


def _is_trending(popularity: Any, movies: Indices) -> Floats:
    """Whether a movie's share of what is current is well above its share of all time."""
    current, ever = (row[movies] / (row.sum() + 1e-9) for row in popularity.trend[[1, -1]])
    return current > 1.5 * ever
