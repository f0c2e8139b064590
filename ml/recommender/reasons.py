"""Say which of a viewer's ratings moved a prediction most."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ml.algorithms.base import Classifier
from ml.algorithms.viewer import Viewer
from ml.data.catalogue import Catalogue
from ml.numerics.arrays import Floats, Indices

REASONS = 5
SHORTLIST = 12  # Each costs a fold-in, so a cheap estimate picks the ratings worth measuring.
SMALLEST_EFFECT = 1e-6


class Reason(NamedTuple):
    movie_id: int
    title: str
    rating: float
    effect: float  # The probability with this rating, less the probability without it.


def explain(
    classifier: Classifier, catalogue: Catalogue, viewer: Viewer, movies: Indices
) -> list[list[Reason]]:
    """List the reasons for each of these unrated movies, the largest first.

    An effect is measured by predicting again without that rating. The movies share those fold-ins.
    """
    source, history = classifier.source, viewer.history
    folded = viewer.folded(source)
    shortlists = np.argsort(-np.abs(source.influence(folded, movies)))[:, :SHORTLIST]
    probabilities = classifier.score(folded, movies)[0]
    effects = np.empty(shortlists.shape)
    for rating in np.unique(shortlists):
        listed = shortlists == rating
        concerned = listed.any(axis=1)
        without = source.fold_in(history.without(history.movies[rating]))
        effects[listed] = probabilities[concerned] - classifier.score(without, movies[concerned])[0]

    def largest(shortlist: Indices, effects: Floats) -> Iterator[Reason]:
        for at in np.argsort(-np.abs(effects))[:REASONS]:
            if abs(effects[at]) >= SMALLEST_EFFECT:
                rated = catalogue.movies[history.movies[shortlist[at]]]
                stars = float(history.stars[shortlist[at]])
                yield Reason(rated.movie_id, rated.title, stars, float(effects[at]))

    return [list(largest(*row)) for row in zip(shortlists, effects, strict=True)]
