"""The whole single-movie experiment, as a report with the same keys as a model's."""

import numpy as np

from ml.classifier_names import NAIVE_BAYES
from ml.data.dataset import Dataset
from ml.data.matrix import RatingMatrix
from ml.data.records import MovieId
from ml.data.splits import TEST_SHARE
from ml.errors import TooFewRatingsError
from ml.evaluation import reporting
from ml.numerics.parallel import blas_within_cores
from ml.progress import Progress, quiet
from ml.recommender.report import Measured, ReportView, facts_of, report_head, view
from ml.training.enough import check_like_above, lack_for_likes
from ml.training.single_movie import RANDOM_STATE, SingleMovie
from ml.training.stacking import Stacking
from ml.training.tuning import cross_validate


@blas_within_cores()
def single_movie(
    dataset: Dataset,
    movie_id: MovieId,
    like_above: float = 3,
    *,
    seed: int = 0,
    progress: Progress = quiet,
) -> ReportView:
    """Run the textbook's experiment. Its figures stand at the top level, and the blend's beside."""
    check_like_above(like_above)
    ratings = RatingMatrix.of(dataset, like_above).verdicts.compacted()
    if lack := lack_for_likes(ratings):
        raise TooFewRatingsError(f"The experiment predicts likes. {lack}")
    experiment = SingleMovie(ratings, ratings.catalogue.index(movie_id))
    liked = experiment.liked[experiment.test]
    like_rate = np.full(len(liked), experiment.liked[experiment.training].mean())

    progress("Cross-validating the textbook model", 0.05)
    grid = experiment.cross_validate(np.arange(len(experiment.liked)))
    refit = experiment.refit()
    probability = experiment.predict(alpha=1, fit_prior=True)
    textbook = reporting.model_figures(liked, probability, users=np.arange(len(liked)), losses=[])

    progress("Fitting the blend without the test users' ratings of this movie", 0.2)
    held_out = np.isin(np.arange(len(ratings)), experiment.rows[experiment.test])
    training, test = ratings[~held_out], ratings[held_out]
    stacking = Stacking.fit(training, {NAIVE_BAYES: cross_validate(training, seed)[0]}, seed)
    title = experiment.movie.title
    description = f"A random {TEST_SHARE:.0%} of the users who rated {title} are held out."
    measured = Measured(
        protocol={
            "split": "single_movie",
            "description": description,
            "training_ratings": len(experiment.training),
            "test_ratings": len(liked),
            "test_users": len(liked),
            "threshold": 0.5,
            "seed": RANDOM_STATE,
        },
        models=stacking.measure(*stacking.parts(training), training, training.movie_counts, test)
        | {NAIVE_BAYES: textbook},
        baselines=reporting.baselines(liked, like_rate),
        cross_validation=grid,
        single_movie=experiment.summary() | {"refit": refit},
        ranking=None,
        borrowed=None,
    )
    head = report_head(None, facts_of(dataset), like_above)
    return view({**head, **measured}, NAIVE_BAYES, curves=True)
