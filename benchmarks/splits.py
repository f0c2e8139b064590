"""The splits that every accuracy table uses. docs/benchmarks.md defines them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ml.data.dataset import Dataset
from ml.numerics.arrays import Indices, Mask


class Split(NamedTuple):
    training: Dataset
    test: pd.DataFrame


def _draws(dataset: Dataset) -> np.ndarray:
    return np.random.default_rng(0).random(len(dataset.ratings))


def _split(dataset: Dataset, held_out: Mask) -> Split:
    return Split(replace(dataset, ratings=dataset.ratings[~held_out]), dataset.ratings[held_out])


def places(dataset: Dataset) -> Indices:
    """Each rating's position among its user's, oldest first."""
    ordered = dataset.ratings.assign(draw=_draws(dataset)).sort_values(["rated_at", "draw"])
    return ordered.groupby("user_id").cumcount().sort_index().to_numpy()


def next_ratings(dataset: Dataset) -> Split:
    counts = dataset.ratings.groupby("user_id")["rating"].transform("size").to_numpy()
    return _split(dataset, places(dataset) >= np.ceil(0.8 * counts))


def future_ratings(dataset: Dataset) -> Split:
    times = dataset.ratings["rated_at"].to_numpy()
    return _split(dataset, times >= np.quantile(times, 0.9))


def random_ratings(dataset: Dataset) -> Split:
    return _split(dataset, _draws(dataset) < 0.1)


def a_tenth_of(dataset: Dataset, column: str) -> Split:
    """Hold out every rating of a tenth of the users, or of the movies."""
    values = np.asarray(dataset.ratings[column].unique())
    chosen = np.random.default_rng(0).permutation(values)[: len(values) // 10]
    return _split(dataset, dataset.ratings[column].isin(chosen).to_numpy())
