"""A synthetic data set: real, well-known films, rated by generated viewers.

In sample_films.csv, genres, `fame` (1 to 3) and `acclaim` (0 to 5) are model-labelled. The films
that the docs use as examples have their MovieLens ids; the other ids are the sample's own.
"""

from importlib import resources

import numpy as np
import pandas as pd

from ml.dataset import Dataset
from ml.records import Movie, User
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
    with resources.files(__package__).joinpath("sample_films.csv").open("rb") as file:
        films = pd.read_csv(file, sep=";")
    movies = [
        Movie(film.id, f"{film.title} ({film.year})", film.year, tuple(film.genres.split("|")))
        for film in films.itertuples()
    ]
    appeal = np.array(
        [[sum(taste.get(genre, 0) for genre in m.genres) for m in movies] for taste in TASTES]
    )
    modernity = ((films["year"] - films["year"].mean()) / films["year"].std()).to_numpy()

    rng = np.random.default_rng(seed)
    shape = (viewers, len(movies))
    affinity = rng.dirichlet(np.full(len(TASTES), 0.2), viewers) @ appeal
    affinity += rng.normal(0, 0.25, (viewers, 1)) * modernity
    kindness = rng.normal(0, 0.35, (viewers, 1))
    opinion = 2.0 + 0.35 * films["acclaim"].to_numpy() + affinity + kindness
    stars = np.clip(np.round(opinion + rng.normal(0, 0.6, shape)), 1, 5)

    # Adding Gumbel noise and sorting draws films without replacement, likeliest first.
    draw = 0.6 * films["fame"].to_numpy() + 1.5 * affinity + rng.gumbel(size=shape)
    place = np.argsort(np.argsort(-draw))
    watched = np.clip(rng.lognormal(3.7, 0.5, (viewers, 1)), 12, 150)
    viewer, movie = np.nonzero(place < watched)
    days = (
        rng.integers(0, 1000, viewers)[viewer] + place[viewer, movie] + rng.random(len(movie)) * 30
    )

    user_ids = [str(number) for number in range(1, viewers + 1)]
    ratings = pd.DataFrame(
        {
            "user_id": pd.Categorical.from_codes(viewer, user_ids),
            "movie_id": films["id"].to_numpy()[movie],
            "rating": stars[viewer, movie],
            "rated_at": np.round(FIRST_RATING_TIME + days * 86_400),
        }
    )
    users = [User(user_id) for user_id in user_ids]
    return Dataset(SAMPLE, ratings, movies, users, SAMPLE, reference=True, synthetic=True)
