"""Say which of a viewer's ratings moved a prediction most."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ml.algorithms.stacking import Classifier
from ml.algorithms.viewer import Viewer
from ml.classifier_names import NAIVE_BAYES
from ml.data.records import Kind, MovieId
from ml.numerics.arrays import Floats, Indices

REASONS = 5
SHORTLIST = 12  # Each costs a fold-in, so a cheap estimate picks the ratings worth measuring.
SMALLEST_EFFECT = 1e-6


class Reason(NamedTuple):
    movie_id: MovieId
    title: str
    rating: float | None  # None for a like or a dislike.
    effect: float  # The probability with this rating, less the probability without it.
    kind: str = "rating"


def explain(classifier: Classifier, viewer: Viewer, movies: Indices) -> list[list[Reason]]:
    """List the reasons for each of these unrated movies, the largest first.

    An effect is measured by predicting again without that rating. The movies share those fold-ins.
    """
    history = viewer.history
    shortlists = np.argsort(-_influence(classifier, viewer, movies))[:, :SHORTLIST]
    probabilities = classifier.score(viewer, movies)[0]
    effects = np.empty(shortlists.shape)
    for rating in np.unique(shortlists):
        listed = shortlists == rating
        concerned = listed.any(axis=1)
        without = viewer.without(history.movies[rating])
        effects[listed] = probabilities[concerned] - classifier.score(without, movies[concerned])[0]

    def largest(shortlist: Indices, effects: Floats) -> Iterator[Reason]:
        for at in np.argsort(-np.abs(effects))[:REASONS]:
            if abs(effects[at]) >= SMALLEST_EFFECT:
                rated = viewer.catalogue.movies[history.movies[shortlist[at]]]
                stars, kind = viewer.rating_at(shortlist[at]), Kind(history.kinds[shortlist[at]])
                yield Reason(
                    rated.movie_id, rated.title, stars, float(effects[at]), kind.name.lower()
                )

    return [list(largest(*row)) for row in zip(shortlists, effects, strict=True)]


def _influence(classifier: Classifier, viewer: Viewer, movies: Indices) -> Floats:
    """Each component has the same say. Naive Bayes weighs too little beside others to get one."""
    components = classifier.features.components
    heard = [one for one in components if one.name != NAIVE_BAYES] or components
    pulls = np.abs([one.influence(viewer, movies) for one in heard])
    return (pulls / pulls.max(axis=2, initial=1e-12, keepdims=True)).max(axis=0)
