"""Make a model of any part of a site's data: the report needs several beside the final one."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ml.algorithms.base import BORROWED, InterestComponent, TrainingData
from ml.algorithms.components import fit_components
from ml.algorithms.ranker_prior import prior_ranker
from ml.classifier_names import NAIVE_BAYES
from ml.data.history import EVENT_OFFSETS
from ml.data.matrix import RatingMatrix
from ml.data.partitions import Partitioned
from ml.data.records import Kind
from ml.numerics.arrays import Indices
from ml.recommender.model import Model
from ml.training.enough import lack_for_likes

if TYPE_CHECKING:
    from ml.training.stacking import Stacking

LENT = ("ease", "sequence", "popularity")  # The interest components that borrowed data has too.


@dataclass(frozen=True)
class Learner:
    """Its methods take what is `known` of the sample, and add the other users themselves."""

    seed: int
    others: Partitioned[RatingMatrix]
    lent: RatingMatrix | None  # Borrowed ratings, of the site's movies.
    lent_components: dict[str, Any]
    stacking: Stacking | None = None  # None where there are too few verdicts.
    cross_validation: dict[str, Any] | None = None

    @classmethod
    def of(cls, others: Partitioned[RatingMatrix], lent: RatingMatrix | None, seed: int) -> Self:
        fitted = {}
        if lent:
            fitted = fit_components(TrainingData.of(lent, seed), {}, InterestComponent, only=LENT)
        return cls(seed, others, lent, {BORROWED + name: one for name, one in fitted.items()})

    def with_stacking(self, known: RatingMatrix) -> Self:
        # These load scikit-learn, which a routine retraining does without.
        from ml.training.stacking import Stacking
        from ml.training.tuning import cross_validate

        verdicts, own_users = self.pooled(known)
        best, grid = cross_validate(verdicts, self.seed)
        settings, others = {NAIVE_BAYES: best}, self.others_verdicts()
        stacking = Stacking.fit(verdicts, settings, self.seed, own_users, others)
        return replace(self, stacking=stacking, cross_validation=grid)

    def before(self, seconds: float) -> Self:
        return replace(self, others=self.others.map(RatingMatrix.before, seconds))

    def model(self, known: RatingMatrix, *, likes: bool = True, afresh: bool = False) -> Model:
        """A model with the prior ranker, and no version or report yet.

        Unless `afresh`, the factors start from the last fit, so `known` must hold what that saw.
        """
        return self.assembled(known, *self.like_parts(known, afresh) if likes else ({}, {}))

    def like_parts(
        self, known: RatingMatrix, afresh: bool = False
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """The like components and the stackers, if there are verdicts enough."""
        if not self.stacking:
            return {}, {}
        return self.stacking.parts(self.pooled(known)[0], afresh, self.others_verdicts())

    def assembled(
        self, known: RatingMatrix, like_components: dict[str, Any], stackers: dict[str, Any]
    ) -> Model:
        """Fit the interest components, and put them with these."""
        data = TrainingData.of(known.choices, self.seed, self.others.map(lambda one: one.choices))
        components = like_components | fit_components(data, {}, InterestComponent)
        components |= self.lent_components
        rating_counts = data.partitions.sum(_rating_counts)
        report: Any = {}
        return Model(
            version="",
            data_fingerprint="",
            settings={"like_above": known.like_above, "seed": self.seed},
            report=report,
            catalogue=known.catalogue,
            rating_counts=rating_counts,
            components=components,
            stackers=stackers,
            ranker=prior_ranker(components),
            event_offsets=EVENT_OFFSETS,
            knows_stars=bool(
                rating_counts.any() or (self.lent and _rating_counts(self.lent).any())
            ),
        )

    def can_fit_likes(self, known: RatingMatrix) -> bool:
        return not lack_for_likes(self.pooled(known)[0])

    def pooled(self, known: RatingMatrix) -> tuple[RatingMatrix, int]:
        """The site's verdicts and then the borrowed ones, and how many users are the site's."""
        own = _verdicts(known)
        return own.joined(self.lent.verdicts) if self.lent else own, own.user_count

    def others_verdicts(self) -> Partitioned[RatingMatrix]:
        return self.others.map(_verdicts)


def _verdicts(ratings: RatingMatrix) -> RatingMatrix:
    return ratings.verdicts.compacted()


def _rating_counts(ratings: RatingMatrix) -> Indices:
    return np.bincount(ratings.movies[ratings.kinds == Kind.RATING], None, len(ratings.catalogue))
