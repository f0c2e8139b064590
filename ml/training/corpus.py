"""What a training reads."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ml.data.cluster import spread
from ml.data.dataset import Dataset
from ml.data.matrix import NO_OTHERS, RatingMatrix
from ml.data.partitions import Partitioned
from ml.numerics.arrays import Floats
from ml.recommender.report import DatasetFacts, facts_of


@dataclass(frozen=True, eq=False)
class Corpus:
    """Components learn from everyone. All that is tuned or measured is held out of the sample."""

    facts: DatasetFacts
    fingerprint: str
    sample: RatingMatrix  # Some users, in memory. Unless the data is large, that is all of them.
    stored_at: Floats  # When each entry of the sample arrived. 0 where that is long ago.
    others: Partitioned[RatingMatrix]

    @classmethod
    def of(cls, dataset: Dataset, like_above: float) -> Self:
        sample = RatingMatrix.of(dataset, like_above)
        long_ago = np.broadcast_to(0.0, len(sample))
        return cls(facts_of(dataset), dataset.fingerprint, sample, long_ago, NO_OTHERS)

    @contextmanager
    def on(self, cluster: str | None) -> Iterator[Self]:
        """Have every sum worked out by the Dask cluster at this address, if one is given."""
        with spread(self.others, cluster) as others:
            yield replace(self, others=others)

    def __len__(self) -> int:
        return self.facts["ratings"] + self.facts["events"]
