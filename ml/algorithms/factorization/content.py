"""What can be said of a movie before anyone has rated it: its genres and its year."""

from dataclasses import dataclass

import numpy as np

from ml.data.catalogue import Catalogue
from ml.numerics.arrays import Floats, Indices

MAX_GENRES = 50
MIN_MOVIES_PER_GENRE = 5
ERAS = 9


@dataclass(frozen=True, eq=False)
class Content:
    genres: list[str]
    era_years: Floats  # Each era's middle.
    era_widths: Floats
    typical_popularity: float  # The log of the rating count of the movie behind an average rating.

    @classmethod
    def fit(cls, catalogue: Catalogue, rating_counts: Indices) -> "Content":
        sizes = {genre: len(members) for genre, members in catalogue.by_genre.items()}
        common = [genre for genre, size in sizes.items() if size >= MIN_MOVIES_PER_GENRE]
        years = catalogue.years[~np.isnan(catalogue.years)]
        # Quantiles make eras short where movies are many.
        edges = np.quantile(years, np.linspace(0, 1, ERAS + 1)) if len(years) else np.zeros(1)
        return cls(
            sorted(common, key=lambda genre: -sizes[genre])[:MAX_GENRES],
            (edges[1:] + edges[:-1]) / 2,
            np.maximum(np.diff(edges), 2),
            float(np.average(np.log(np.maximum(rating_counts, 1)), weights=rating_counts)),
        )

    def log_popularity(self, rating_counts: Indices) -> Floats:
        """A movie with no rating is taken to be new, which is not the same as obscure."""
        return np.where(
            rating_counts > 0, np.log(np.maximum(rating_counts, 1)), self.typical_popularity
        )

    def features(self, catalogue: Catalogue, rating_counts: Indices, movies: Indices) -> Floats:
        """Shape (movies, features). The last is a constant."""
        genres = np.zeros((len(movies), len(self.genres)))
        for column, genre in enumerate(self.genres):
            genres[:, column] = catalogue.marked([catalogue.tags("genres")[genre]])[movies]
        distance = (catalogue.years[movies, None] - self.era_years) / self.era_widths
        eras = np.nan_to_num(np.exp(-(distance**2) / 2))
        # Flags are tripled to vary about as much as the standardised features beside them.
        popularity = self.log_popularity(rating_counts[movies]) - self.typical_popularity
        return np.column_stack([3 * genres, 3 * eras, popularity, np.ones(len(movies))])
