"""On ml-1m, a better rating of a film never lowers the like probability of its sequel."""

import numpy as np
import pytest

# Psycho, The Godfather, Star Wars, Toy Story, Alien, The Terminator, Jaws, Grease and others.
SEQUELS = {
    1219: 2902, 858: 1221, 260: 1196, 1: 3114, 1214: 1200, 1240: 589, 1270: 2011, 1036: 1370,
    2000: 2001, 1954: 2409, 1387: 1388, 1982: 1983, 1974: 1975, 592: 1377, 2640: 2641, 2716: 2717,
    480: 1544, 377: 1556, 586: 2953, 2420: 2421, 2378: 2379, 1517: 2683, 344: 19, 34: 2384,
    2003: 2004, 1994: 1995, 1997: 1998, 2985: 2986, 1380: 1381, 2791: 2792, 2470: 2471, 1371: 1374,
    1198: 2115, 3702: 3703, 1407: 1717,
}  # fmt: skip


@pytest.mark.parametrize("others", [0, 5, 20, 100])
def test_a_sequel_rises_with_the_first_films_rating(ml_1m, ml_1m_model, others):
    ratings, rng = ml_1m.ratings, np.random.default_rng(0)
    counts, curves = ratings["user_id"].value_counts(), []
    for first, sequel in SEQUELS.items():
        own = ratings[ratings["user_id"] == rng.choice(counts.index[counts > others + 1])]
        own = own[~own["movie_id"].isin([first, sequel])].sort_values("rated_at")[:others]
        history = list(own[["movie_id", "rating", "rated_at"]].itertuples(index=False, name=None))
        when = rng.choice(own["rated_at"]) if others else None
        varied = ([*history, (first, stars, when)] for stars in range(1, 6))
        curves.append([ml_1m_model.predict(one, sequel).probability for one in varied])
    rises = np.diff(curves)
    assert rises.min() > -0.002  # Hints are no proof: a step may be flat.
    assert rises.sum(axis=1).min() > 0
