"""Say why each pick ranks where it does."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from ml.algorithms.popularity import Popularity
from ml.algorithms.viewer import Viewer
from ml.data.records import Kind, Movie
from ml.numerics.arrays import Floats, Indices
from ml.recommender.ranking import Scorer

SHORTLIST, MAX_MEASURED = 4, 60  # Each entry that is measured costs a fold-in.
RIVALS = 20  # The movies below the picks, past which one can be seen to fall.
EVERYONES = 50  # So high in a stranger's list, a movie needs no history to explain it.


class PickedBecause(NamedTuple):
    kind: Literal["movie", "trending", "popular", "watchlist"]
    movie: Movie | None = None  # One of the viewer's, without which the pick would drop.


def picked_because(
    scorer: Scorer, viewers: Sequence[Viewer], ranked: Indices, picks: Indices, like_above: float
) -> list[PickedBecause]:
    """`ranked` is the list round the picks, in order. A movie is named by ranking without it."""
    at, scores = (
        np.array([ranked.tolist().index(pick) for pick in picks]),
        scorer.scores(viewers, ranked),
    )
    shortlist = _shortlist(scorer, viewers, picks, like_above)
    falls, losses = np.zeros((2, len(shortlist) + 1, len(picks)))
    for row, (member, movie) in enumerate(shortlist):
        group = [one.without(movie) if n == member else one for n, one in enumerate(viewers)]
        without = scorer.scores(group, ranked)
        falls[row] = (without > without[at, None]).sum(axis=1) - (scores > scores[at, None]).sum(
            axis=1
        )
        losses[row] = np.log(scores[at] / scores.sum()) - np.log(without[at] / without.sum())
    strongest = np.argmax(falls + np.tanh(losses) / 2, axis=0)

    stranger = Viewer(viewers[0].activity[:0], viewers[0].catalogue, viewers[0].components)
    everyones = np.argsort(-scorer.interest(stranger)[0])[:EVERYONES]
    wanted = {
        m for one in viewers for m in one.activity.movies[one.activity.kinds == Kind.WATCHLIST]
    }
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
            return PickedBecause("movie", stranger.catalogue.movies[shortlist[row][1]])
        return PickedBecause("trending" if trending[column] else "popular")

    return [reason(*cell) for cell in enumerate(strongest)]


def _shortlist(
    scorer: Scorer, viewers: Sequence[Viewer], picks: Indices, like_above: float
) -> list[tuple[int, int]]:
    """The (member, movie) of those entries that seem to pull hardest. None is of a dislike."""
    entries, pulls = [], []
    for member, viewer in enumerate(viewers):
        liked = (viewer.activity.stars > like_above) | (viewer.activity.kinds == Kind.CLICK)
        pulls.append(scorer.interest.signals.influence(viewer, picks)[:, liked])
        entries += [(member, movie) for movie in viewer.activity.movies[liked].tolist()]
    by_turn = np.argsort(-np.hstack(pulls))[:, :SHORTLIST].T.ravel().tolist()
    return [entries[at] for at in list(dict.fromkeys(by_turn))[:MAX_MEASURED]]


def _is_trending(popularity: Any, movies: Indices) -> Floats:
    """Whether a movie's share of what is current is well above its share of all time."""
    current, ever = (row[movies] / (row.sum() + 1e-9) for row in popularity.trend[[1, -1]])
    return current > 1.5 * ever
