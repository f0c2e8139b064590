"""Make a model of any part of a site's data: the report needs several beside the final one."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ml.algorithms.base import BORROWED, InterestComponent, TrainingData
from ml.algorithms.ranker_prior import prior_ranker
from ml.classifier_names import NAIVE_BAYES
from ml.data.history import EVENT_OFFSETS
from ml.data.matrix import RatingMatrix
from ml.data.records import Kind
from ml.recommender.model import Model
from ml.training.enough import lack_for_likes
from ml.training.stacking import Stacking, fit_components
from ml.training.tuning import cross_validate

LENT = ("ease", "sequence", "popularity")  # The interest components that borrowed data has too.


@dataclass(frozen=True)
class Learner:
    seed: int
    lent: RatingMatrix | None  # Borrowed ratings, of the site's movies.
    lent_components: dict[str, Any]
    stacking: Stacking | None  # None where there are too few verdicts.
    cross_validation: dict[str, Any] | None

    @classmethod
    def fit(
        cls, known: RatingMatrix, lent: RatingMatrix | None, seed: int, likes: bool
    ) -> "Learner":
        learner = cls(seed, lent, {}, None, None)
        if lent:
            fitted = fit_components(TrainingData.of(lent, seed), {}, InterestComponent, only=LENT)
            learner = replace(learner, lent_components={BORROWED + k: v for k, v in fitted.items()})
        if not likes:
            return learner
        verdicts, own_users = learner._pooled(known)
        best, grid = cross_validate(verdicts, seed)
        stacking = Stacking.fit(verdicts, {NAIVE_BAYES: best}, seed, own_users)
        return replace(learner, stacking=stacking, cross_validation=grid)

    def model(self, known: RatingMatrix, *, likes: bool = True, afresh: bool = False) -> Model:
        """A model with the prior ranker, and no version or report yet.

        Unless `afresh`, the factors start from the last fit, so `known` must hold what that saw.
        """
        components: dict[str, Any] = {}
        stackers: dict[str, Any] = {}
        verdicts = self._pooled(known)[0]
        if self.stacking and likes:
            components, stackers = self.stacking.parts(verdicts, afresh)
        # What people turn down is no guide to what they choose.
        data = TrainingData.of(
            known[known.kinds != Kind.DISMISS] if known.kinds.any() else known, self.seed
        )
        components |= fit_components(data, {}, InterestComponent) | self.lent_components
        report: Any = {}
        return Model(
            version="",
            data_fingerprint="",
            settings={"like_above": known.like_above, "seed": self.seed},
            report=report,
            catalogue=known.catalogue,
            rating_counts=np.bincount(
                known.movies[known.kinds == Kind.RATING], minlength=len(known.catalogue)
            ),
            components=components,
            stackers=stackers,
            ranker=prior_ranker(components),
            event_offsets=EVENT_OFFSETS,
            knows_stars=bool((verdicts.kinds == Kind.RATING).any()),
        )

    def can_fit_likes(self, known: RatingMatrix) -> bool:
        return not lack_for_likes(self._pooled(known)[0])

    def _pooled(self, known: RatingMatrix) -> tuple[RatingMatrix, int]:
        """The site's verdicts and then the borrowed ones, and how many users are the site's."""
        own = known.verdicts.compacted()
        return own.joined(self.lent.verdicts) if self.lent else own, own.user_count
