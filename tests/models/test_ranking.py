"""Stopping early gives the same list as scoring every movie."""

import numpy as np
import pytest

from ml.data.records import Movie
from ml.recommender.ranking import appeal
from tests.helpers import ALIEN, GODFATHER, STAR_WARS, TOY_STORY

HISTORIES = [{ALIEN: 5, TOY_STORY: 2}, {GODFATHER: 5}, {STAR_WARS: 1, 900_000: 5}]


@pytest.mark.parametrize("members", [1, 3])
@pytest.mark.parametrize(("limit", "least"), [(5, 0), (45, 0), (1000, 0), (20, 0.55)])
def test_the_list_is_exactly_the_best(model, members, limit, least):
    model = model.with_movies(Movie(900_000 + n, "New", 1950 + n, ("Drama",)) for n in range(60))
    viewers = [model.viewer(history) for history in HISTORIES[:members]]
    rated = {movie_id for history in HISTORIES[:members] for movie_id in history}
    unrated = np.array(sorted(set(model.catalogue.index_of) - rated))
    interests, cautions = zip(*map(model.interest, viewers), strict=True)
    interest = sum(one / one.max() for one in interests)[model.catalogue.indices(unrated.tolist())]
    chances = np.array(
        [[model.predict(v, m).probability for v in viewers] for m in unrated.tolist()]
    )
    scores = interest * appeal(chances.min(axis=1), cautions[0] if members == 1 else 4)
    order = np.argsort(-scores, kind="stable")
    best = order[chances.min(axis=1)[order] >= least][:limit]

    picks = model.recommend_for_group(viewers, limit=limit, min_probability=least)

    assert len(best) >= 5
    assert [pick.movie.movie_id for pick in picks] == unrated[best].tolist()
    assert np.array([pick.members for pick in picks]) == pytest.approx(chances[best])
