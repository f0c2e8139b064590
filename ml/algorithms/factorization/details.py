"""What a movie's details add to its genres and year, in predicting its factors and bias.

It is kernel ridge regression (Saunders, Gammerman and Vovk, 1998) over the head's movies. With X
their terms times those terms' rarity, C their content features, and R what content left over:

    A = (X X' + C C' / content_penalty + diag(penalty (1 + half_trusted / ratings)))^-1 R
    correction(i) = X[i] X' A + C[i] C' A / content_penalty

A name that the head's movies gain only after training has no weight from that solve. It gets a
ridge regression of its own on E, their leave-one-out errors, which needs none:

    weight[t] = sum_j x[j, t] E[j] / (late_penalty + sum_j x[j, t]^2)
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from ml.algorithms.base import TrainingData
from ml.algorithms.factorization.settings import Settings
from ml.algorithms.head import HeadIndex
from ml.algorithms.terms import Terms
from ml.data.catalogue import Catalogue
from ml.numerics.arrays import Floats, Indices
from ml.numerics.linear_algebra import cross_products, ridge_solve_with_diagonal


@dataclass(frozen=True, eq=False)
class Details:
    terms: Terms
    solved: HeadIndex  # Of terms: those that the head's movies had in training.
    weights: Floats  # (solved + 1, factors and bias), and zero for the rest.
    head_movies: Indices
    errors: Floats
    late_penalty: float

    @classmethod
    def fit(
        cls, data: TrainingData, settings: Settings, content: Floats, left_over: Floats
    ) -> tuple["Details", Floats]:
        """From C and R. Also return the correction to the weights of the content features."""
        terms, movies = Terms.of(data.catalogue), data.head.movies
        solved = HeadIndex(np.unique(terms.matrix[movies].indices))
        rarity = sparse.diags_array(terms.rarity[solved.movies])
        by_term = (terms.matrix[movies][:, solved.movies] @ rarity).T
        doubt = 1 + settings.details_half_trusted / data.counts.ratings[movies]
        scaled = content / settings.prior_penalty**0.5
        duals, diagonal = _duals(
            by_term.tocsr(), scaled, settings.details_penalty * doubt, left_over
        )
        weights = np.pad(rarity @ (by_term @ duals), ((0, 1), (0, 0)))
        errors = duals / diagonal[:, None]
        details = cls(terms, solved, weights, movies, errors, settings.late_name_penalty)
        return details, content.T @ duals / settings.prior_penalty

    def with_catalogue(self, catalogue: Catalogue, changed: Indices) -> tuple["Details", Indices]:
        """Also return the movies whose correction may have changed."""
        after = replace(self, terms=self.terms.with_catalogue(catalogue, changed))
        teachers = np.intersect1d(changed, self.head_movies)
        lost, gained = (one._late(one.terms.matrix[teachers].indices) for one in (self, after))
        return after, np.union1d(changed, after.terms.movies_with(np.union1d(lost, gained)))

    def corrections(self, movies: Indices) -> Floats:
        """The terms' part of each movie's correction."""
        rows = self.terms.matrix[movies]
        layout = rows.data, self.solved(rows.indices), rows.indptr
        known = sparse.csr_array(layout, (len(movies), len(self.weights))) @ self.weights
        teachers = self.terms.matrix[self.head_movies]
        late = np.intersect1d(self._late(teachers.indices), rows.indices)
        by_name = teachers[:, late].T
        totals = self.late_penalty + by_name.power(2).sum(axis=1)
        return known + rows[:, late] @ (by_name @ self.errors / totals[:, None])

    def _late(self, terms: Indices) -> Indices:
        return terms[self.terms.is_name[terms] & (self.solved(terms) == len(self.solved))]


def _duals(
    by_term: sparse.csr_array, content: Floats, penalties: Floats, left_over: Floats
) -> tuple[Floats, Floats]:
    """With K = X X' + C C' + diag(penalties), return K^-1 R and the diagonal of K^-1.

    Woodbury's identity adds C afterwards, so only movies that share a term need solving together.
    """
    linked = np.unique(by_term[np.diff(by_term.indptr) > 1].indices)
    diagonal = 1 / (by_term.power(2).sum(axis=0) + penalties)
    sides = np.hstack([content, left_over])
    solved, shared = sides * diagonal[:, None], by_term[:, linked]
    solved[linked], diagonal[linked] = ridge_solve_with_diagonal(
        cross_products(shared, shared), sides[linked].astype(np.float32), penalties[linked]
    )
    of_content, duals = np.hsplit(solved, [content.shape[1]])
    gain = of_content @ np.linalg.inv(np.eye(content.shape[1]) + content.T @ of_content)
    duals, diagonal = duals - gain @ (content.T @ duals), diagonal - np.vecdot(gain, of_content)
    return duals.astype(np.float32), diagonal.astype(np.float32)
