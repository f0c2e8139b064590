"""Let a site learn from another data set's ratings of the same films."""

from dataclasses import replace

import numpy as np

from ml.data.catalogue import Catalogue
from ml.data.dataset import Dataset
from ml.data.matrix import RatingMatrix
from ml.titles.linking import link

# More would add little but time, and a growing site's own data soon outweighs this many.
MAX_LENT_RATINGS = 2_000_000


def lent_ratings(
    borrowed: Dataset, catalogue: Catalogue, like_above: float, seed: int
) -> RatingMatrix:
    """The borrowed ratings of the linked movies, under the site's indices. The rest are dropped."""
    ratings, links = RatingMatrix.of(borrowed, like_above), link(catalogue.movies, borrowed.movies)
    site_index = np.full(len(ratings.catalogue), -1, dtype=np.int32)
    site_index[ratings.catalogue.indices(links.values())] = catalogue.indices(links)
    linked = replace(ratings, catalogue=catalogue, movies=site_index[ratings.movies])
    linked = linked[linked.movies >= 0]
    draws = np.random.default_rng(seed).random(linked.user_count)
    kept = linked[draws[linked.users] * len(linked) < MAX_LENT_RATINGS]
    return kept[np.lexsort((kept.movies, kept.users))].compacted()
