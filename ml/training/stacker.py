"""Train a stacker: logistic regression by mini-batch gradient descent, stopped early."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

from ml.algorithms.stacking import Classifier, Stacker, sigmoid
from ml.algorithms.viewer import Viewer
from ml.data.matrix import RatingMatrix
from ml.evaluation.classification import auc
from ml.numerics.arrays import Floats, Indices, Mask
from ml.numerics.parallel import in_blocks, one_blas_thread
from ml.recommender.report import Table

MAX_EPOCHS = 200
PATIENCE = 3  # Epochs with no better validation loss before training stops.
MIN_IMPROVEMENT = 2e-5
MAX_BATCH_SIZE = 512
# Directions in which the features vary less than this are not blown up to full size.
WHITENING_FLOOR = 0.002
PENALTY = 30  # Holds small data back from bold weights, and is nothing beside large data.
MAX_ODDS = 10_000
ENOUGH_USERS = 500  # To do without `anchored`.
BORROWED_RATINGS_WORTH = 200  # In `recalibrated`, against the site's own.
MAX_REFIT_EXAMPLES = 40_000


class Examples(NamedTuple):
    features: Floats
    liked: Mask
    stars: Floats
    users: Indices

    def thinned(self) -> "Examples":
        """Enough of them for `contributions`, as a copy that lets the rest be freed."""
        step = len(self.liked) // MAX_REFIT_EXAMPLES + 1
        return Examples(*(column[::step].copy() for column in self))


@one_blas_thread()
def fit_stacker(
    features: list[str], training: Examples, validation: Examples, seed: int
) -> tuple[Stacker, Table]:
    """Return the stacker of the epoch with the best validation loss, and every epoch's loss."""
    mean, covariance = moments(training.features)
    scale = np.sqrt(covariance.diagonal())
    scale[scale < 1e-9] = 1  # A constant.
    # Features overlap a good deal, and gradient descent crawls unless they are decorrelated too.
    variances, axes = np.linalg.eigh(covariance / np.outer(scale, scale))
    floor = max(WHITENING_FLOOR, PENALTY / len(training.liked))
    whitening = axes / np.sqrt(variances + floor) / scale[:, None]

    def whitened(features: Floats) -> Floats:
        def block(rows: slice) -> Floats:
            return ((features[rows] - mean) @ whitening).astype(np.float32)

        return np.concatenate(in_blocks(block, len(features), block_size=4096))

    inputs, held_out = whitened(training.features), whitened(validation.features)
    log_odds, losses = _descend(inputs, training.liked, held_out, validation.liked, seed)
    # Whitened inputs are centred and uncorrelated, so each has a ridge regression of its own.
    typical = training.stars.mean()
    slopes = (training.stars - typical).astype(np.float32) @ inputs
    slopes = slopes / (len(inputs) * variances / (variances + floor) + PENALTY)

    weights = np.array([log_odds[:-1], slopes]) @ whitening.T
    intercepts = np.array([log_odds[-1], typical]) - weights @ mean
    feature_range = np.array([training.features.min(axis=0), training.features.max(axis=0)])
    surest = np.log(min(len(inputs) + 1, MAX_ODDS))  # n examples cannot prove longer odds than n.
    output_range = np.array([[-surest, training.stars.min()], [surest, training.stars.max()]])
    return Stacker(features, weights, intercepts, feature_range, output_range), losses


def moments(features: Floats) -> tuple[Floats, Floats]:
    """Their mean and covariance, without a copy of them all."""
    mean = features.mean(axis=0)

    def scatter(rows: slice) -> Floats:
        centred = features[rows] - mean
        return centred.T @ centred

    return mean, np.sum(in_blocks(scatter, len(features), block_size=4096), axis=0) / len(features)


def _descend(
    inputs: Floats, liked: Mask, held_out: Floats, held_out_liked: Mask, seed: int
) -> tuple[Floats, Table]:
    """Return the weights followed by the intercept, and the losses."""
    batch_size = int(np.clip(len(inputs) // 20, 1, MAX_BATCH_SIZE))
    # With no hidden layer, this network is one sigmoid trained on binary cross-entropy.
    network = MLPClassifier(
        hidden_layer_sizes=(),
        solver="sgd",
        learning_rate_init=0.005,
        batch_size=batch_size,
        alpha=PENALTY * batch_size / len(inputs),  # It is charged once for each batch.
        random_state=(rng := np.random.RandomState(seed)),
    )
    first = slice(batch_size)
    network.partial_fit(inputs[first], liked[first], classes=[False, True])  # Makes the weights.
    network.set_params(shuffle=False)  # Its own shuffling costs more than its sums.
    # Start from "no signal matters", so that stopping early errs on the cautious side.
    weights, intercept = network.coefs_[0][:, 0], network.intercepts_[0]
    weights[:], intercept[:] = 0, np.log((liked.sum() + 1) / ((~liked).sum() + 1))

    def loss(inputs: Floats, liked: Mask) -> float:
        log_odds = (inputs @ weights + intercept).astype(float)
        return float(np.mean(np.logaddexp(0, log_odds) - liked * log_odds))

    losses: Table = []
    best, best_loss, best_epoch = np.append(weights, intercept), np.inf, 0
    for epoch in range(1, MAX_EPOCHS + 1):
        order = rng.permutation(len(inputs))
        network.partial_fit(inputs.take(order, axis=0), liked[order])
        training_loss, validation_loss = float(network.loss_), loss(held_out, held_out_liked)
        losses.append({"epoch": epoch, "training": training_loss, "validation": validation_loss})
        if validation_loss < best_loss - MIN_IMPROVEMENT:
            best, best_loss, best_epoch = np.append(weights, intercept), validation_loss, epoch
        elif epoch - best_epoch >= PATIENCE:
            break
    return best, losses


def anchored(stacker: Stacker, stranger: Viewer, ratings: RatingMatrix) -> Stacker:
    """Shrink a small site's mean answer to a stranger toward its like rate and its mean rating.

    With few users, the gap between them is mostly chance: the stacker has seen few people's first
    ratings, and its signals shift when they are refitted on all the ratings.
    """
    if ratings.user_count >= ENOUGH_USERS:
        return stacker
    doubt = 1 - (ratings.user_count / ENOUGH_USERS) ** 0.7  # Chosen on ml-100k's small sites.
    movies = np.flatnonzero(ratings.movie_counts)
    shares = ratings.movie_counts[movies] / len(ratings)
    probability, stars = Classifier(stacker, stranger.components).score(stranger, movies)

    said, log_odds = shares @ probability, logit(probability)
    wanted = said + doubt * (ratings.liked.mean() - said)
    shift = brentq(lambda shift: shares @ sigmoid(log_odds + shift) - wanted, -50, 50)
    shifts = np.array([shift, doubt * (ratings.stars.mean() - shares @ stars)])
    return replace(stacker, intercepts=stacker.intercepts + shifts)


def recalibrated(stacker: Stacker, own: Examples) -> Stacker:
    """Shift a stacker that mostly borrowed users taught toward how kind the site's own are."""
    probability, stars = stacker(own.features)
    log_odds, worth = logit(probability), BORROWED_RATINGS_WORTH
    shift = brentq(lambda s: np.sum(own.liked - sigmoid(log_odds + s)) - s * worth / 4, -50, 50)
    shifts = np.array([shift, np.sum(own.stars - stars) / (len(stars) + worth)])
    return replace(stacker, intercepts=stacker.intercepts + shifts)


@one_blas_thread()
def contributions(training: Examples, test: Examples, groups: list[str]) -> Table:
    """Refit a stacker on each group of features alone, and on all the others."""
    liked = training.liked
    if auc(test.liked, test.stars) is None or liked.all() or not liked.any():
        return []
    scaler = StandardScaler()
    inputs = scaler.fit_transform(training.features)

    def auc_with(columns: Mask) -> float:
        refitted = LogisticRegression(solver="newton-cholesky").fit(inputs[:, columns], liked)
        weights = np.zeros(len(columns))
        weights[columns] = refitted.coef_[0]
        return auc(test.liked, test.features @ (weights / scaler.scale_)) or 0

    with_all = auc_with(np.ones(len(groups), dtype=bool))
    members = {group: np.array(groups) == group for group in groups}
    return [
        {"signal": group, "auc_alone": auc_with(own), "auc_added": with_all - auc_with(~own)}
        for group, own in members.items()
    ]
