"""Start the sweeps from a saved model, which keeps less of their posterior than they do."""

import numpy as np

from ml.algorithms.factorization.factors import Factors
from ml.algorithms.factorization.learning import Posterior
from ml.algorithms.factorization.variational import Beliefs
from ml.data.catalogue import Catalogue
from ml.numerics.linear_algebra import packing


def resumed(factors: Factors, old: Catalogue, new: Catalogue) -> Posterior:
    """By the indices of the `new` catalogue. The first sweep restores the full covariances."""
    both, changed = old.updated(new.movies)
    if len(changed):
        factors = factors.with_catalogue(both, changed)
    rows, size = both.indices(new.ids), factors.vectors.shape[1]
    means = np.column_stack([factors.vectors[rows, :-1], factors.item_biases[rows, 0]])
    covariances = np.zeros((len(rows), size * (size + 1) // 2), dtype=np.float32)
    covariances[:, packing(size).diagonal()] = factors.variances[rows]
    return Posterior(
        Beliefs(means.astype(np.float32), covariances),
        factors.precision[rows].astype(np.float32),
        None,
        factors.implicit_factors[rows].astype(np.float32),
        factors.length_lines,
        np.linalg.inv(factors.prior_precision),
    )
