"""Say which of a viewer's ratings moved a prediction most."""

from typing import NamedTuple

import numpy as np

from ml.catalogue import Catalogue
from ml.models.base import Classifier
from ml.viewer import Viewer

REASONS = 5
SHORTLIST = 12  # Each costs a fold-in, so a cheap estimate picks the ratings worth measuring.
SMALLEST_EFFECT = 1e-6


class Reason(NamedTuple):
    movie_id: int
    title: str
    rating: float
    effect: float  # The probability with this rating, less the probability without it.


def explain(
    classifier: Classifier, catalogue: Catalogue, viewer: Viewer, movie: int
) -> list[Reason]:
    """Measure each effect by predicting again without that rating. The largest comes first."""
    if viewer.rating_of(movie) is not None:
        viewer = viewer.without(movie)
    source, history = classifier.source, viewer.history
    folded = viewer.folded(source)
    shortlist = history[np.argsort(-np.abs(source.influence(folded, movie)))[:SHORTLIST]]
    versions = [folded, *(source.fold_in(history.without(rated)) for rated in shortlist.movies)]
    asked = np.array([movie])
    probabilities = np.array([classifier.score(version, asked)[0, 0] for version in versions])
    effects = probabilities[0] - probabilities[1:]

    reasons = []
    for at in np.argsort(-np.abs(effects))[:REASONS]:
        if abs(effects[at]) >= SMALLEST_EFFECT:
            rated = catalogue.movies[shortlist.movies[at]]
            stars = float(shortlist.stars[at])
            reasons.append(Reason(rated.movie_id, rated.title, stars, float(effects[at])))
    return reasons
