"""A synthetic data set: real, well-known films, rated by generated viewers.

In sample_films.csv, genres, `fame` (1 to 3) and `acclaim` (0 to 5) are model-labelled. The films
that the docs use as examples have their MovieLens ids; the other ids are the sample's own.
"""

from importlib import resources

import numpy as np
import pandas as pd

from ml.data.dataset import Dataset
from ml.data.records import Movie, User
from ml.numerics.arrays import Floats, Indices
from ml.sources.editions import SAMPLE

# What each kind of viewer seeks out (+) and avoids (-).
TASTES = (
    {"Action": 1, "Adventure": 0.6, "Thriller": 0.4, "Romance": -0.7, "Musical": -1},
    {"Sci-Fi": 1.3, "Fantasy": 0.7, "Adventure": 0.3, "Romance": -0.5, "Western": -0.5},
    {"Horror": 1.6, "Thriller": 0.4, "Children's": -1, "Musical": -0.7, "Romance": -0.5},
    {"Children's": 1, "Animation": 0.8, "Musical": 0.4, "Horror": -1.5, "Crime": -0.8},
    {"Romance": 1.2, "Musical": 0.7, "Comedy": 0.3, "Horror": -1, "Action": -0.6},
    {"Crime": 0.9, "Film-Noir": 1, "Mystery": 0.7, "Children's": -0.8, "Fantasy": -0.5},
    {"Drama": 0.9, "Documentary": 1.2, "Action": -0.8, "Horror": -0.5},
    {"Comedy": 1.2, "Drama": -0.5, "War": -0.6, "Film-Noir": -0.5},
    {"War": 1.2, "Western": 1.4, "Animation": -0.6, "Sci-Fi": -0.5},
)
FIRST_RATING_TIME = 1_577_836_800  # 2020-01-01


def sample_dataset(viewers: int = 1500, seed: int = 0) -> Dataset:
    """Generate viewers who each mix a few tastes, favour an era, and rate what they would watch."""
    audience = _Audience(_films(), viewers, seed)
    rng, films = audience.rng, audience.films
    affinity = audience.affinity(*np.indices((viewers, len(films))))
    # Adding Gumbel noise and sorting draws films without replacement, likeliest first.
    draw = 0.6 * films["fame"].to_numpy() + 1.5 * affinity + rng.gumbel(size=affinity.shape)
    place = np.argsort(np.argsort(-draw))
    watched = np.clip(rng.lognormal(3.7, 0.5, (viewers, 1)), 12, 150)
    viewer, movie = np.nonzero(place < watched)
    return audience.rate(viewer, movie, place[viewer, movie])


def long_tailed_dataset(viewers: int, movies: int, ratings: int, seed: int = 0) -> Dataset:
    """Generate data as large and as lopsided as a big MovieLens edition, for trying out scale."""
    films = _films().sample(movies, replace=True, random_state=seed).reset_index(drop=True)
    films = films.assign(id=films.index + 1, title=films["title"] + " " + films.index.astype(str))
    audience = _Audience(films, viewers, seed)
    rng = audience.rng
    activity = rng.lognormal(0, 1.1, viewers)
    # Twice as many as are needed, since a viewer's draws repeat.
    draws = 20 + (activity / activity.sum() * 2 * ratings).astype(int)
    draws_by_taste = rng.multinomial(draws, audience.mix)
    fame = (np.arange(movies) + 600.0) ** -2.3
    pairs = []
    for appeal, counts in zip(audience.appeal, draws_by_taste.T, strict=True):
        chances = fame * np.exp(appeal)
        drawn = rng.permutation(
            np.arange(movies).repeat(rng.multinomial(counts.sum(), chances / chances.sum()))
        )
        pairs.append(np.arange(viewers).repeat(counts) * movies + drawn)
    ordered = np.sort(np.concatenate(pairs))
    distinct = ordered[np.diff(ordered, prepend=-1) > 0]
    viewer, movie = np.divmod(distinct[rng.random(len(distinct)) < ratings / len(distinct)], movies)
    return audience.rate(viewer, movie, np.arange(len(viewer)) - np.searchsorted(viewer, viewer))


def _films() -> pd.DataFrame:
    with resources.files(__package__).joinpath("sample_films.csv").open("rb") as file:
        return pd.read_csv(file, sep=";")


class _Audience:
    def __init__(self, films: pd.DataFrame, viewers: int, seed: int) -> None:
        self.films, self.rng = films, np.random.default_rng(seed)
        genres = films["genres"].str.get_dummies("|")
        self.appeal = (
            pd.DataFrame(TASTES, columns=genres.columns).fillna(0).to_numpy() @ genres.to_numpy().T
        )
        self.modernity = ((films["year"] - films["year"].mean()) / films["year"].std()).to_numpy()
        self.mix = self.rng.dirichlet(np.full(len(TASTES), 0.2), viewers)
        self.era = self.rng.normal(0, 0.25, viewers)
        self.kindness = self.rng.normal(0, 0.35, viewers)

    def affinity(self, viewer: Indices, movie: Indices) -> Floats:
        affinity = self.era[viewer] * self.modernity[movie]
        for share, appeal in zip(self.mix.T, self.appeal, strict=True):
            affinity += share[viewer] * appeal[movie]
        return affinity

    def rate(self, viewer: Indices, movie: Indices, place: Indices) -> Dataset:
        """`place` is roughly where each movie comes in its viewer's order of watching."""
        opinion = 2.0 + 0.35 * self.films["acclaim"].to_numpy()[movie] + self.kindness[viewer]
        opinion += self.affinity(viewer, movie) + self.rng.normal(0, 0.6, len(movie))
        days = (
            self.rng.integers(0, 1000, len(self.mix))[viewer]
            + place
            + self.rng.random(len(movie)) * 30
        )
        user_ids = [str(number + 1) for number in range(len(self.mix))]
        ratings = pd.DataFrame(
            {
                "user_id": pd.Categorical.from_codes(viewer, user_ids),
                "movie_id": self.films["id"].to_numpy()[movie],
                "rating": np.clip(np.round(opinion), 1, 5),
                "rated_at": np.round(FIRST_RATING_TIME + days * 86_400),
            }
        )
        movies = [
            Movie(film.id, f"{film.title} ({film.year})", film.year, tuple(film.genres.split("|")))
            for film in self.films.itertuples()
        ]
        users = [User(user_id) for user_id in user_ids]
        return Dataset(
            SAMPLE,
            ratings,
            movies,
            users,
            SAMPLE,
            reference=True,
            synthetic=True,
            movie_fields=("title", "year", "genres"),
        )
