"""A trained model: a pure function from what a viewer did to predictions and lists."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ml.algorithms.popularity import Popularity
from ml.algorithms.ranker import Interest, Ranker
from ml.algorithms.stacking import Classifier, Stacker
from ml.algorithms.viewer import Viewer
from ml.classifier_names import BLEND
from ml.data.catalogue import Catalogue
from ml.data.filters import Filters
from ml.data.history import Events, History, Ratings
from ml.data.matrix import RatingMatrix
from ml.data.records import NEEDED_FOR_LIKES, Movie, MovieId
from ml.errors import DataError, NotFoundError, NumericalError, TooFewVerdictsError
from ml.numerics.arrays import Floats, Indices
from ml.numerics.selection import greatest
from ml.recommender import artifact, browsing
from ml.recommender.picked_because import EVERYONES, RIVALS, PickedBecause, picked_because
from ml.recommender.prediction import Prediction, frame_of_predictions, predictions
from ml.recommender.ranking import Ranked, Scorer, rank
from ml.recommender.reasons import Reason, explain
from ml.recommender.report import Report

if TYPE_CHECKING:
    import pandas as pd

REMEMBERED = 50
FOCUS_POWER = 6  # Of the similarity to the movie that a list is `because_of`.


class Recommendation(NamedTuple):
    """The figures are None where the model has seen too few verdicts to give them."""

    movie: Movie
    probability: float | None  # For a group, its least keen member's.
    expected_rating: float | None  # Likewise.
    members: Sequence[float | None]  # Each viewer's probability.
    picked_because: PickedBecause | None = None  # With `explain`.


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    version: str
    data_fingerprint: str
    settings: dict[str, Any]
    report: Report
    catalogue: Catalogue
    rating_counts: Indices  # The home's own, in training, by movie index.
    components: dict[str, Any]
    stackers: dict[str, Stacker]  # None at all, if there were too few verdicts.
    ranker: Ranker
    event_offsets: dict[str, float]
    knows_stars: bool

    def __repr__(self) -> str:
        return f"<Model {self.version}: {', '.join(self.stackers) or 'lists only'}>"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as a new folder, whole or not at all."""
        contents = {field.name: getattr(self, field.name) for field in fields(self)}
        artifact.write(Path(path), contents | {"catalogue": self.catalogue.movies})

    def with_movies(self, movies: Iterable[Movie]) -> Model:
        """Return a model that also knows movies that were added or changed after training."""
        return self.with_catalogue(*self.catalogue.updated(movies))

    def with_catalogue(self, catalogue: Catalogue, changed: Indices) -> Model:
        """The same, from what `self.catalogue.updated` returned."""
        counts = np.pad(self.rating_counts, (0, len(catalogue) - len(self.catalogue)))
        components = {
            name: component.with_catalogue(catalogue, changed) if len(changed) else component
            for name, component in self.components.items()
        }
        return replace(self, catalogue=catalogue, rating_counts=counts, components=components)

    def with_arrivals(self, users: Indices, entries: History) -> Model:
        """Return a model whose trend also counts all that has arrived since training.

        `users` numbers whose each entry is. Viewers of this model serve for that one too.
        """
        like_above = self.settings["like_above"]
        arrivals = RatingMatrix.of_entries(
            self.catalogue, users, entries, like_above, self.event_offsets
        )
        popularity = self.components[Popularity.name].with_arrivals(arrivals)
        return replace(self, components=self.components | {Popularity.name: popularity})

    def warm_up(self) -> None:
        """Work out now the tables that the first answer would wait for."""
        with suppress(NumericalError):  # It is for that answer to report.
            self.recommend()

    def viewer(self, ratings: Ratings | Viewer = (), events: Events = ()) -> Viewer:
        """Check and index a history: {movie_id: rating}, or rows of (movie_id, rating, time).

        `events` is the same, with a kind in place of each rating.
        """
        if not isinstance(ratings, Viewer):
            return self.viewer_of(History.of(ratings, self.catalogue, events))
        # What a viewer has folded in holds for a model that differs only in its trend or ranker.
        if ratings.components is self.components or all(
            ratings.components.get(name) is component or name == Popularity.name
            for name, component in self.components.items()
        ):
            return ratings
        movie_ids = (ratings.catalogue.movies[movie].movie_id for movie in ratings.activity.movies)
        return self.viewer_of(replace(ratings.activity, movies=self.catalogue.indices(movie_ids)))

    def viewer_of(self, history: History) -> Viewer:
        """Take a sound history, in any order, whose movies are indices of this catalogue."""
        settled = history.settled(self.settings["like_above"], self.event_offsets)
        return Viewer(settled, self.catalogue, self.components)

    def predict(
        self, ratings: Ratings | Viewer, movie_id: MovieId, model: str = BLEND
    ) -> Prediction:
        return predictions(self, model, [self.viewer(ratings)], [self.catalogue.index(movie_id)])[0]

    def predict_many(
        self, pairs: Sequence[tuple[Viewer, MovieId]], model: str = BLEND
    ) -> list[Prediction]:
        """Answer (viewer, movie_id) pairs in order, scoring many at a time."""
        self.classifier(model)  # Fails even for no pairs.
        movies = self.catalogue.indices([movie_id for _, movie_id in pairs]).tolist()
        return predictions(self, model, [viewer for viewer, _ in pairs], movies)

    def predict_pairs(
        self,
        pairs: pd.DataFrame,
        ratings: pd.DataFrame,
        model: str = BLEND,
        events: pd.DataFrame | None = None,
    ) -> pd.DataFrame:
        """Return `pairs` (user_id, movie_id) with a column for each field of Prediction.

        A model holds no users, so their histories come from `ratings`, such as `dataset.ratings`,
        and from `events`.
        """
        return frame_of_predictions(self, model, pairs, ratings, events)

    def explain(
        self, ratings: Ratings | Viewer, movie_id: MovieId, model: str = BLEND
    ) -> list[Reason]:
        """List the verdicts that moved this prediction most."""
        viewer, movie = self.viewer(ratings), self.catalogue.index(movie_id)
        if viewer.verdict_on(movie) is not None:
            viewer = viewer.without(movie)
        return explain(self.classifier(model), viewer, np.array([movie]))[0]

    def explain_picks(
        self, viewer: Viewer, picks: Sequence[Recommendation], model: str = BLEND
    ) -> list[list[Reason]]:
        """Explain the probabilities of all these picks, with less work than one by one."""
        if not self.stackers:
            return [[] for _ in picks]
        movies = self.catalogue.indices(pick.movie.movie_id for pick in picks)
        return explain(self.classifier(model), self.viewer(viewer), movies)

    def recommend(self, ratings: Ratings | Viewer = (), **options: Any) -> list[Recommendation]:
        """List unseen movies that the viewer is likely to watch and like. Options as below."""
        return self.recommend_for_group([ratings], **options)

    def recommend_for_group(
        self,
        group: Sequence[Ratings | Viewer],
        *,
        limit: int = 10,
        offset: int = 0,
        filters: Filters | None = None,
        min_probability: float = 0,
        model: str = BLEND,
        because_of: MovieId | None = None,
        watchlist: bool = False,
        explain: bool = False,
    ) -> list[Recommendation]:
        """List movies that no member has seen and all are likely to enjoy.

        `because_of` keeps to movies like that one, and `watchlist` to those on any member's.
        """
        if not group or limit < 1 or offset < 0:
            raise DataError("Give at least one viewer, a limit from 1 and an offset from 0.")
        if min_probability:
            self.classifier(model)  # Fails if there are no probabilities.
        viewers, scorer = [self.viewer(ratings) for ratings in group], self.scorer(model)
        count = offset + limit + RIVALS * explain
        # Most requests are for the same plain first page, so a viewer remembers it.
        is_plain = not (filters or min_probability or watchlist) and because_of is None
        is_plain &= len(viewers) == 1 and count <= REMEMBERED
        question, ranked = viewers[0].last_ranking
        if not (is_plain and question == (scorer, count)):
            allowed = self._allowed(filters)
            if watchlist:
                wanted = [one.activity.watchlist for one in viewers]
                allowed &= self.catalogue.marked(wanted)
            if because_of is not None:
                focus = self._likeness(because_of).astype(float) ** FOCUS_POWER
                scorer = scorer._replace(focus=focus)
                allowed[self.catalogue.index(because_of)] = False
            ranked = rank(scorer, viewers, allowed, count, min_probability)
            if is_plain:
                viewers[0].last_ranking = (scorer, count), ranked

        page = Ranked(*(column[..., offset : offset + limit] for column in ranked))
        reasons: Sequence[PickedBecause | None] = [None] * len(page.movies)
        if explain and because_of is not None:
            reasons = [PickedBecause("movie", self.catalogue.movie(because_of))] * len(reasons)
        elif explain and reasons:
            around, like_above = ranked.movies[offset:], self.settings["like_above"]
            reasons = picked_because(
                scorer, viewers, around, page.movies, like_above, self._everyones
            )
        return self._recommendations(page, reasons)

    def _recommendations(
        self, page: Ranked, reasons: Sequence[PickedBecause | None]
    ) -> list[Recommendation]:
        listed = map(self.catalogue.movies.__getitem__, page.movies.tolist())
        members, unknown = page.probabilities.T.tolist(), repeat(None)
        chances = map(min, members) if self.stackers else unknown
        stars = map(min, page.stars.T.tolist()) if self.stackers and self.knows_stars else unknown
        if not self.stackers:
            members = [[None] * len(one) for one in members]
        return list(map(Recommendation, listed, chances, stars, members, reasons))

    def similar(
        self, movie_id: MovieId, limit: int = 10, offset: int = 0, filters: Filters | None = None
    ) -> list[tuple[Movie, float]]:
        """List the movies most like this one, each with its similarity from 0 to 1."""
        likeness, allowed = self._likeness(movie_id), self._allowed(filters)
        allowed[self.catalogue.index(movie_id)] = False
        page = browsing.best(likeness, allowed, offset + limit)[offset:]
        return [(self.catalogue.movies[index], float(likeness[index])) for index in page]

    def trending(
        self, limit: int = 10, offset: int = 0, filters: Filters | None = None
    ) -> list[Movie]:
        """List what is being watched and liked now, and then the home's other favourites."""
        scores = browsing.trending(self.components)
        page = browsing.best(scores, self._allowed(filters), offset + limit)[offset:]
        return [self.catalogue.movies[index] for index in page]

    @cached_property
    def starters(self) -> list[Movie]:
        """Well-known movies whose ratings say most about a newcomer's taste, best first."""
        order = browsing.starters(self.components, self.catalogue.available)
        return [self.catalogue.movies[index] for index in order]

    def _allowed(self, filters: Filters | None) -> Any:
        available = self.catalogue.available
        return available & filters.mask(self.catalogue) if filters else available.copy()

    def _likeness(self, movie_id: MovieId) -> Floats:
        return self._similarities(self.catalogue.index(movie_id))

    @cached_property
    def _similarities(self) -> browsing.Similarities:
        return browsing.Similarities(self.catalogue, self.components)

    @cached_property
    def _everyones(self) -> Indices:
        """The movies that interest a stranger most."""
        return greatest(self.interest(self.viewer())[0], EVERYONES, -1)

    @cached_property
    def classifiers(self) -> dict[str, Classifier]:
        return {name: Classifier(one, self.components) for name, one in self.stackers.items()}

    @cached_property
    def interest(self) -> Interest:
        return Interest(self.ranker, self.components, self.settings["like_above"])

    def classifier(self, name: str) -> Classifier:
        if not self.stackers:
            raise TooFewVerdictsError(f"This model cannot predict likes. {NEEDED_FOR_LIKES}")
        if name not in self.classifiers:
            raise NotFoundError(f"There is no model {name!r}: use {' or '.join(self.classifiers)}.")
        return self.classifiers[name]

    def scorer(self, name: str = BLEND) -> Scorer:
        return Scorer(self.interest, self.classifier(name) if self.stackers else None)
