import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split

from ml.algorithms.stacking import sigmoid
from ml.training.stacker import MAX_EPOCHS, Examples, fit_stacker


def fit(signals, labels):
    parts = train_test_split(signals, labels, test_size=0.2, random_state=0)
    training, validation = (
        Examples(x, y, 2 + 2.0 * y, np.arange(len(y))) for x, y in (parts[::2], parts[1::2])
    )
    return fit_stacker([], training, validation, seed=0)


def test_petal_length_tells_setosa_from_versicolor():
    flowers, species = load_iris(return_X_y=True)
    petal_length, is_versicolor = flowers[species < 2, 2:3], species[species < 2] == 1
    seen, unseen, seen_labels, unseen_labels = train_test_split(
        petal_length, is_versicolor, test_size=0.2, random_state=42
    )
    stacker, _ = fit(seen, seen_labels)
    assert ((stacker(unseen)[0] >= 0.5) == unseen_labels).all()


def test_it_reaches_the_exact_optimum_on_correlated_unscaled_signals_and_stops_early():
    rng = np.random.default_rng(0)
    hidden = rng.normal(size=(40_000, 2))
    signals = np.column_stack([1000 + 50 * hidden[:, 0], hidden[:, 0] + 0.2 * hidden[:, 1]])
    labels = rng.random(len(hidden)) < sigmoid(hidden.sum(axis=1) + 0.5)

    stacker, losses = fit(np.column_stack([signals, np.ones(len(signals))]), labels)

    exact = LogisticRegression(solver="newton-cholesky", C=1e6).fit(signals, labels)
    ours, _ = stacker(np.column_stack([signals, np.ones(len(signals))]))
    assert ours == pytest.approx(exact.predict_proba(signals)[:, 1], abs=0.03)
    assert len(losses) < MAX_EPOCHS
    assert losses[-1]["validation"] < losses[0]["validation"]
