"""Convert a model of release 0.1.0, which saved neither its settings nor its features' names.

Both are written out here as they were then, so that no later default can reach such a model.
"""

from typing import Any

import numpy as np

from ml.algorithms.detail_taste import DetailTaste
from ml.algorithms.genre_taste import GenreTaste
from ml.algorithms.popularity import Popularity
from ml.algorithms.ranker_prior import prior_ranker
from ml.algorithms.terms import Terms
from ml.data.catalogue import Catalogue
from ml.data.history import EVENT_OFFSETS
from ml.data.records import Movie

_NAIVE_BAYES = ["naive_bayes.like_rate", "naive_bayes.evidence_mean", "naive_bayes.evidence_total"]
_BLEND = [
    "factors.score", "factors.level", "factors.extremity", "factors.implicit_score",
    "factors.score*rating_style.log_length", "factors.score*factors.log_popularity",
    "factors.score*rating_style.log_variance", "factors.score*factors.consensus",
    "factors.score*factors.unlearned", "factors.score*rating_style.newcomer",
    "factors.implicit_score*rating_style.newcomer", "factors.score*rating_style.share_of_1",
    "factors.score*rating_style.share_of_3", "factors.score*rating_style.share_of_5",
    "factors.tendency_to_1", "factors.tendency_to_3", "factors.tendency_to_4",
    "item_knn.factor_cosine", "item_knn.partial_correlation", "item_knn.residual_covariance",
    "item_knn.residual_overlap", "item_knn.factor_cosine_mass", "item_knn.partial_correlation_mass",
    "item_knn.residual_covariance_mass", "item_knn.residual_overlap_mass",
    "item_knn.factor_cosine*rating_style.newcomer", "naive_bayes.like_rate",
    "naive_bayes.evidence_mean", "naive_bayes.evidence_total",
    "naive_bayes.like_rate*rating_style.newcomer", "rating_style.recent_residual_0.7",
    "rating_style.recent_residual_0.9", "rating_style.recent_residual_0.97",
    "rating_style.share_of_2", "rating_style.share_of_3", "rating_style.share_of_4",
    "rating_style.share_of_5", "rating_style.log_variance", "rating_style.log_length",
    "rating_style.newcomer", "factors.item_bias", "factors.item_bias*rating_style.log_length",
    "factors.item_bias_to_1", "factors.item_bias_to_3", "factors.item_bias_to_4",
    "factors.log_popularity", "factors.consensus", "factors.unlearned", "factors.unseen",
    "factors.unlearned*rating_style.log_length", "factors.log_popularity*rating_style.newcomer",
]  # fmt: skip

# Only the settings that answers depend on. Those of training alone are of no more use.
_SETTINGS: dict[str, dict[str, Any]] = {
    "naive_bayes": {"damping": 5},
    "factors": {"like_bonus": 1, "star_levels": (1, 3, 4)},
    "item_knn": {"prior_mass": 0.5},
    "rating_style": {
        "decays": (0.7, 0.9, 0.97),
        "prior_ratings": 5,
        "ordinary_shares": (0.05, 0.1, 0.25, 0.35, 0.25),
    },
    "ease": {"pulls": (-0.4, -0.1, 0.3, 0.8, 1.2)},
    "sequence": {"pulls": (0, 0.5, 1.3, 1.3, 1.3), "decay": 0.9, "smallest_weight": 0.01},
}
_RENAMED = {
    "audience": "implicit_factors",
    "closeness": "similarities",
    "leanings": "item_biases",
    "prior_lines": "length_lines",
    "signal_range": "feature_range",
    "slots": "head",
    "typical_fame": "typical_popularity",
}


def convert(saved: dict[str, Any]) -> dict[str, Any]:
    model = _renamed(saved)
    classifiers, interest = model.pop("classifiers"), model.pop("next_watch")
    blend, follows, _ = (
        classifiers["blend"]["source"],
        interest.pop("follows"),
        interest.pop("popularity"),
    )
    factors, naive_bayes = blend["factors"], blend["naive_bayes"]
    lines = np.hstack([[[1], [factors.pop("mean_liking")]], factors.pop("habit_lines")])
    catalogue = Catalogue(Movie(**movie) for movie in model["catalogue"]["$movies"])
    components = {
        "naive_bayes": naive_bayes,
        "factors": factors | {"target_lines": lines},
        "item_knn": blend["neighbours"],
        "rating_style": {},
        "ease": interest | {"weights": follows[0], "movie_count": len(catalogue)},
        "sequence": interest | {"weights": follows[1], "movie_count": len(catalogue)},
    }
    for name, component in components.items():
        component["settings"] = dict(_SETTINGS[name])
    naive_bayes["settings"]["encoding"] = naive_bayes.pop("encoding")

    # It had a fixed formula for a ranker. Today's prior takes its place, with no trend so far.
    counts = model["rating_counts"]
    rates = np.full(len(counts), naive_bayes["like_rate"][-1])
    rates[naive_bayes["rated"]["movies"]] = naive_bayes["like_rate"][:-1]
    likes = np.rint(counts / (1 + np.exp(-rates))).astype(int)
    described = {
        "popularity": Popularity.without_times(catalogue, counts, likes),
        "genre_taste": GenreTaste.of(
            catalogue, counts, interest["like_above"], GenreTaste.defaults
        ),
        # It knew no details. Each movie gets its terms when it is next changed.
        "detail_taste": DetailTaste(
            DetailTaste.defaults, interest["like_above"], Terms.blank(len(catalogue)), counts
        ),
    }
    report = model["report"] | {"borrowed": None}
    report["dataset"] = {"read_at": 0, "events": 0} | report["dataset"]
    report["ranking"]["future"] = None
    return model | {
        "report": report,
        "catalogue": catalogue.movies,
        "components": components | described,
        "stackers": {
            name: classifiers[name]["layer"] | {"features": features}
            for name, features in (("blend", _BLEND), ("naive_bayes", _NAIVE_BAYES))
        },
        "ranker": prior_ranker(described),
        "event_offsets": EVENT_OFFSETS,
        "knows_stars": True,
    }


def _renamed(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    kept = (key for key in node if key not in ("$part", "of_movie"))
    return {_RENAMED.get(key, key): _renamed(node[key]) for key in kept}
