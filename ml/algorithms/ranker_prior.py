"""The ranker that a home starts from, and is drawn toward while it has little past of its own."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ml.algorithms.base import BORROWED, InterestComponent
from ml.algorithms.popularity import Popularity
from ml.algorithms.ranker import Ranker, Settings

# Within a sitting, and on returning: about the middle of what four data sets' validation taught.
WEIGHTS = {
    "ease.standard": (1.1, 0.3),
    "ease.standard*log_length": (0.05, 0.15),
    "ease.relative": (-0.9, -0.3),
    "sequence.standard": (1.1, 0.15),
    "sequence.standard*log_length": (-0.1, 0),
    "genre_taste.lift": (0.65, 0.75),
    "detail_taste.likeness": (0.1, 0.15),
    "detail_taste.likeness_if_rare": (0.75, 0.65),
    "popularity.trend_0.3": (0, 0.2),
    "popularity.trend_1": (0.1, 0.4),
    "popularity.trend_4": (0, 0.3),
    "popularity.trend_16": (0, 0.15),
    "popularity.momentum_0.3": (0, 0.3),
    "popularity.momentum_1": (0.2, 1.0),
    "popularity.momentum_4": (0, 0.4),
    "popularity.trend_1*log_length": (-0.1, -0.05),
    "popularity.trend_1*no_history": (0, 0),
    "popularity.log_likes": (0.2, 0.1),
    "popularity.log_count": (0, 0.2),
    "popularity.log_count*log_length": (0, -0.05),
    "popularity.log_count*no_history": (0, -0.1),
    "popularity.log_count*popularity.to_popular": (0.25, 0.2),
    "popularity.rare": (-0.9, -0.8),
    "popularity.unseen": (0, -0.3),
    "popularity.new": (0, 0.5),
    "popularity.unseen_and_new": (0, 0.2),
    "popularity.age": (-0.05, -0.15),
    "popularity.age*popularity.to_old": (0.4, 0.35),
}
GATE_WEIGHTS = (1.0, -0.2, -0.5, 0.7, 1.0)
# A caution is the weight that the like probability earns in predicting choices, and this much more,
# since a pick that is disliked costs more than one that is passed over.
USUAL_LIKE_WEIGHT, AVERSIONS = 0.3, (4.7, 1.2)
HALF_OWN_ENTRIES = 10_000  # With this many, a site's own signals count as much as borrowed ones.
_OF_THE_SITE_ALONE = ("popularity.trend", "popularity.momentum")


def prior_ranker(components: Mapping[str, Any]) -> Ranker:
    """Every interest signal is a feature. One that is not listed above starts at no weight."""
    weights = {
        f"{name}.{signal}": np.zeros(2)
        for name, component in components.items()
        if isinstance(component, InterestComponent) and not name.startswith(BORROWED)
        for signal in component.signal_names
    } | {feature: np.array(pair) for feature, pair in WEIGHTS.items()}
    entries = components[Popularity.name].counts.sum()
    own_share = entries / (entries + HALF_OWN_ENTRIES)
    for feature, pair in list(weights.items()):
        is_lent = BORROWED + feature.partition(".")[0] in components
        if is_lent and not feature.startswith(_OF_THE_SITE_ALONE):
            borrowed = BORROWED + feature.replace("*popularity", f"*{BORROWED}popularity")
            weights[feature], weights[borrowed] = pair * own_share, pair * (1 - own_share)
    by_expert = np.array(list(weights.values())).T.copy()
    cautions = np.add(AVERSIONS, USUAL_LIKE_WEIGHT)
    return Ranker(Settings(), list(weights), by_expert, cautions, np.array(GATE_WEIGHTS))
