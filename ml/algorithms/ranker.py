"""What a viewer is likely to choose. Like probability alone would surface obscure films.

It is a mixture of two experts (Jacobs, Jordan, Nowlan and Hinton, 1991): one for a viewer who goes
on with a sitting, and one for a viewer who returns another day. Each is a softmax over all the
movies that are still open to the viewer, linear in features named "signal" or "signal*trait":

    interest = gate * softmax(weights[0] . features) + (1 - gate) * softmax(weights[1] . features)
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ml.algorithms.base import InterestComponent
from ml.algorithms.popularity import Popularity
from ml.algorithms.viewer import Viewer
from ml.data.history import History
from ml.numerics.arrays import Floats, Indices
from ml.numerics.compiled import (
    Integer,
    Integers,
    Matrix,
    Matrix32,
    Real,
    Sums32,
    Vector,
    Vector32,
    compiled,
    compiled_nogil,
)
from ml.numerics.selection import greatest


@dataclass(frozen=True)
class Settings:
    sitting_gap: float = 6 * 3600  # A longer pause, in seconds, ends a sitting.
    # The gate for a viewer whose sitting began after training, and for one with no times.
    active_gate: float = 0.6
    undated_gate: float = 0.8
    watchlist_boost: float = 5
    # A past in which nothing caught on teaches no weight for it. So a viewer's interest in a movie
    # is at least this part of its surge.
    surge_floor: float = 0.8
    # In a history this short, each liked movie gets its turn among the first picks.
    short_history: int = 19
    turns: int = 20
    candidates: int = 200
    fatigue: float = 9
    group_caution: float = 4  # A group has more people to disappoint.


@dataclass(frozen=True, eq=False)
class Ranker:
    settings: Settings
    features: list[str]
    weights: Floats  # (2, features): within a sitting, and on returning.
    cautions: Floats  # Likewise.
    gate_weights: Floats  # The log-odds of a sitting going on, from `habits`.

    def gate(self, activity: History, times: Floats, now: float = 0) -> float:
        """`now` is the time of the latest entry that anyone has sent since training."""
        if not len(activity):
            return 0
        latest = activity.rated_at[activity.latest_first[0]]
        if math.isnan(latest):
            return self.settings.undated_gate
        if latest > max(times[-1], now - self.settings.sitting_gap):
            return self.settings.active_gate
        log_odds = self.gate_weights @ habits(activity, times, self.settings)
        return 1 / (1 + math.exp(-log_odds))


def habits(activity: History, times: Floats, settings: Settings) -> Floats:
    """How long ago a viewer was last here, and how they spread their entries over sittings.

    The last is 1, for the intercept.
    """
    latest_first = np.fmax(activity.rated_at[activity.latest_first], 0, dtype=float)
    return _habits(latest_first, times, settings.sitting_gap)


@compiled
def _habits(own: Vector, times: Vector, gap: Real) -> Vector:
    breaks = np.flatnonzero(own[:-1] - own[1:] > gap)
    last_sitting = breaks[0] + 1 if len(breaks) else len(own)
    since = 1.01 - (times < own[0]).sum() / len(times)
    return np.log(np.array([since, 1 + len(breaks), 1 + len(own), last_sitting, math.e]))


class ViewerFeatures(NamedTuple):
    """Each is a row of signals times a trait, and is laid out only where needed."""

    signals: Floats
    rows: Indices
    traits: Floats

    def of(self, movies: Indices) -> Floats:
        """Shape (features, movies)."""
        return self.signals.take(movies, axis=1)[self.rows] * self.traits[:, None]

    def weighted(self, weights: Floats) -> Floats:
        """Every movie's score for one expert."""
        by_signal = _by_signal(weights[None], self.traits, self.rows, len(self.signals))
        return by_signal[:, 0] @ self.signals


class Signals:
    """Binds the names of features to the components that supply their signals and traits."""

    def __init__(self, features: Sequence[str], components: Mapping[str, Any]) -> None:
        pairs = [(*feature.split("*"), "1")[:2] for feature in features]
        needed = sorted({signal.partition(".")[0] for signal, _ in pairs})
        self.components: dict[str, InterestComponent] = {name: components[name] for name in needed}
        names = [f"{k}.{name}" for k, one in self.components.items() for name in one.signal_names]
        self._count, self._traits = len(names), [trait for _, trait in pairs]
        self._rows = np.array([names.index(signal) for signal, _ in pairs])

    def features(self, viewer: Viewer) -> ViewerFeatures:
        signals = np.vstack([one.signals(viewer) for one in self.components.values()])
        return ViewerFeatures(signals, self._rows, self._trait_values(viewer))

    def weighted(self, viewer: Viewer, weights: Floats) -> Floats:
        """Both experts' `features(viewer).weighted`, without even a copy of the signals."""
        by_signal = _by_signal(weights, self._trait_values(viewer), self._rows, self._count)
        total, first = np.zeros((2, len(viewer.catalogue)), dtype=np.float32), 0
        for component in self.components.values():
            signals = component.signals(viewer)
            _add_weighted(total, by_signal[first:], signals)
            first += len(signals)
        return total

    def influence(self, viewer: Viewer, movies: Indices) -> Floats:
        """Shape (movies, entries). Each component has the same say."""
        each = np.array([one.influence(viewer, movies) for one in self.components.values()]).clip(0)
        return (each / each.max(axis=2, initial=1e-9, keepdims=True)).sum(axis=0)

    def _trait_values(self, viewer: Viewer) -> Floats:
        length = len(viewer.activity)
        values = {"1": 1, "log_length": math.log((1 + length) / 20), "no_history": not length}
        for name, component in self.components.items():
            for trait, value in component.traits(viewer).items():
                values[f"{name}.{trait}"] = value
        return np.array([values[trait] for trait in self._traits], dtype=np.float32)


@compiled
def _by_signal(weights: Matrix, traits: Vector32, rows: Integers, count: Integer) -> Matrix32:
    """Shape (signals, experts): the sum of the weights of each signal's features."""
    sums = np.zeros((count, len(weights)), dtype=np.float32)
    for expert in range(len(weights)):
        for feature, row in enumerate(rows):
            sums[row, expert] += weights[expert, feature] * traits[feature]
    return sums


@compiled_nogil
def _add_weighted(total: Sums32, weights: Matrix32, signals: Matrix32) -> None:
    sitting, returning = total[0], total[1]
    for row in range(len(signals)):
        signal, (in_sitting, on_returning) = signals[row], weights[row]
        for movie in range(len(signal)):
            sitting[movie] += in_sitting * signal[movie]
            returning[movie] += on_returning * signal[movie]


class Interest:
    def __init__(self, ranker: Ranker, components: Mapping[str, Any], like_above: float) -> None:
        self._like_above = like_above
        self.ranker, self.signals = ranker, Signals(ranker.features, components)
        popularity: Popularity = components[Popularity.name]
        self.times, surges = popularity.times, popularity.surges
        self._now = popularity.latest_arrival
        self._surging = np.flatnonzero(surges)
        self._floors = ranker.settings.surge_floor * surges[self._surging]

    def __call__(self, viewer: Viewer) -> tuple[Floats, float]:
        """Each movie's chance of being the viewer's next choice, and the caution to take."""
        ranker, activity = self.ranker, viewer.activity
        scores = self.signals.weighted(viewer, ranker.weights)
        scores[:, activity.ruled_out] = -1e9
        _lower_to_zero(scores, scores.max(axis=1))
        gate = ranker.gate(activity, self.times, self._now)
        interest = _mixed(np.exp(scores, out=scores), gate, self._surging, self._floors)
        interest[activity.ruled_out] = 0
        if activity.has_events:
            interest[activity.watchlist] *= ranker.settings.watchlist_boost
        if len(activity) <= ranker.settings.short_history:
            self._take_turns(viewer, interest, gate)
        in_sitting, on_returning = ranker.cautions.tolist()
        return interest, gate * in_sitting + (1 - gate) * on_returning

    def _take_turns(self, viewer: Viewer, interest: Floats, gate: float) -> None:
        """So that one strong taste cannot drown out another. It matters less on returning."""
        settings, liked = self.ranker.settings, viewer.activity.stars > self._like_above
        if liked.sum() < 2:
            return
        top = greatest(interest, settings.candidates, -1)
        credit = self.signals.influence(viewer, top).compress(liked, axis=1) ** 2 + 1e-9
        credit /= credit.sum(axis=1, keepdims=True)
        say = _says(interest[top], credit, settings.turns, settings.fatigue * gate**2)
        interest *= say.min()  # The rest stay below the candidates.
        interest[top] *= say / say.min()


@compiled_nogil
def _lower_to_zero(scores: Sums32, best: Vector32) -> None:
    """Make each expert's best open movie score 0, so that no exponential overflows."""
    for expert in range(len(scores)):
        own, most = scores[expert], best[expert]
        for movie in range(len(own)):
            own[movie] = max(own[movie] - most, np.float32(-60))  # Denormal numbers are slow.


@compiled_nogil
def _mixed(odds: Matrix32, gate: Real, surging: Integers, floors: Vector) -> Vector:
    interest = gate / odds[0].sum() * odds[0] + (1 - gate) / odds[1].sum() * odds[1]
    for at, movie in enumerate(surging):
        interest[movie] = max(interest[movie], floors[at])
    return interest


@compiled
def _says(interest: Vector, credit: Matrix, turns: Integer, fatigue: Real) -> Vector:
    """Pick movies one by one. An entry that has had more than its share has less say next time."""
    excess, of_movies = np.zeros(credit.shape[1]), np.ones(len(credit))
    is_picked = np.zeros(len(credit), dtype=np.bool_)
    for _ in range(min(turns, len(credit))):
        for movie in np.flatnonzero(~is_picked):
            total = 0.0
            for entry, share in enumerate(credit[movie]):
                total += share * excess[entry]
            of_movies[movie] = math.exp(-fatigue * total)
        pick = np.argmax(np.where(is_picked, -1, interest * of_movies))
        is_picked[pick] = True
        excess += credit[pick]
        excess -= excess.mean()
    return of_movies
