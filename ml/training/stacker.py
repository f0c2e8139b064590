"""Train a final layer: logistic regression by mini-batch gradient descent, stopped early."""

from typing import NamedTuple

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

from ml.algorithms.stacking import Layer
from ml.numerics.arrays import Floats, Mask

MAX_EPOCHS = 200
PATIENCE = 3  # Epochs with no better validation loss before training stops.
MIN_IMPROVEMENT = 2e-5
MAX_BATCH_SIZE = 512
# Directions in which the signals vary less than this are not blown up to full size.
WHITENING_FLOOR = 0.002
PENALTY = 30  # Holds small data back from bold weights, and is nothing beside large data.
MAX_ODDS = 10_000


class Examples(NamedTuple):
    signals: Floats  # (examples, signals)
    liked: Mask
    stars: Floats


def fit_layer(
    training: Examples, validation: Examples, seed: int
) -> tuple[Layer, list[dict[str, float]]]:
    """Return the layer of the epoch with the best validation loss, and the loss at every epoch."""
    scaler = StandardScaler().fit(training.signals)
    # Signals overlap a good deal, and gradient descent crawls unless they are decorrelated too.
    standardised = scaler.transform(training.signals)
    variances, axes = np.linalg.eigh(standardised.T @ standardised / len(standardised))
    floor = max(WHITENING_FLOOR, PENALTY / len(standardised))
    whitening = axes / np.sqrt(variances + floor) / scaler.scale_[:, None]
    inputs, held_out = (
        (part.signals - scaler.mean_) @ whitening for part in (training, validation)
    )

    log_odds, losses = _descend(inputs, training.liked, held_out, validation.liked, seed)
    stars = Ridge(PENALTY).fit(inputs, training.stars)

    weights = np.array([log_odds[:-1], stars.coef_]) @ whitening.T
    intercepts = np.array([log_odds[-1], stars.intercept_]) - weights @ scaler.mean_
    signal_range = np.array([training.signals.min(axis=0), training.signals.max(axis=0)])
    surest = np.log(min(len(inputs) + 1, MAX_ODDS))  # n examples cannot prove longer odds than n.
    output_range = np.array([[-surest, training.stars.min()], [surest, training.stars.max()]])
    return Layer(weights, intercepts, signal_range, output_range), losses


def _descend(
    inputs: Floats, liked: Mask, held_out: Floats, held_out_liked: Mask, seed: int
) -> tuple[Floats, list[dict[str, float]]]:
    """Return the weights followed by the intercept, and the losses."""
    batch_size = int(np.clip(len(inputs) // 20, 1, MAX_BATCH_SIZE))
    # With no hidden layer, this network is one sigmoid trained on binary cross-entropy.
    network = MLPClassifier(
        hidden_layer_sizes=(),
        solver="sgd",
        learning_rate_init=0.005,
        batch_size=batch_size,
        alpha=PENALTY * batch_size / len(inputs),  # It is charged once for each batch.
        random_state=np.random.RandomState(seed),  # Not a plain seed: each epoch shuffles anew.
    )
    first = slice(batch_size)
    network.partial_fit(inputs[first], liked[first], classes=[False, True])  # Makes the weights.
    # Start from "no signal matters", so that stopping early errs on the cautious side.
    weights, intercept = network.coefs_[0][:, 0], network.intercepts_[0]
    weights[:], intercept[:] = 0, np.log((liked.sum() + 1) / ((~liked).sum() + 1))

    def loss(inputs: Floats, liked: Mask) -> float:
        log_odds = inputs @ weights + intercept
        return float(np.mean(np.logaddexp(0, log_odds) - liked * log_odds))

    losses: list[dict[str, float]] = []
    best, best_loss, best_epoch = np.append(weights, intercept), np.inf, 0
    for epoch in range(1, MAX_EPOCHS + 1):
        network.partial_fit(inputs, liked)
        validation_loss = loss(held_out, held_out_liked)
        losses.append({"epoch": epoch, "training": network.loss_, "validation": validation_loss})
        if validation_loss < best_loss - MIN_IMPROVEMENT:
            best, best_loss, best_epoch = np.append(weights, intercept), validation_loss, epoch
        elif epoch - best_epoch >= PATIENCE:
            break
    return best, losses
