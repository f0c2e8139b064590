"""Recommendations as the API and the command line both give them."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, cast

from app.access import OPERATOR
from app.service.answers import PickedBecause, RecommendationOut, RecommendationsOut
from app.service.movies import describe
from app.service.predictions import as_reasons
from app.service.service import Service
from app.service.state import State
from app.store import users
from ml.algorithms.viewer import Viewer
from ml.classifier_names import ClassifierName
from ml.data.records import Movie
from ml.progress import Progress
from ml.recommender.model import Recommendation

USERS_PER_STEP = 500


class Picks(NamedTuple):
    """Ranked, which needs no database, and yet to be described, which does."""

    state: State
    viewers: Sequence[tuple[str | None, Viewer]]  # One (user_id, viewer) for each member.
    name: ClassifierName
    explain: bool
    picks: list[Recommendation]

    def described(self) -> RecommendationsOut:
        state, viewers, name, explain, picks = self
        model, is_group = state.model, len(viewers) > 1
        items = cast(list[RecommendationOut], describe(state, [pick.movie for pick in picks]))
        for item, pick in zip(items, picks, strict=True):
            item["probability"], item["expected_rating"] = pick.probability, pick.expected_rating
            if pick.picked_because:
                item["picked_because"] = _picked_because(*pick.picked_because)
            if is_group:
                item["members"] = [
                    {"user_id": user_id, "probability": chance}
                    for (user_id, _), chance in zip(viewers, pick.members, strict=True)
                ]
        if explain:
            for member, (_, viewer) in enumerate(viewers):
                explained = model.explain_picks(viewer, picks, name)
                for item, reasons in zip(items, explained, strict=True):
                    whose = item["members"][member] if is_group else item
                    whose["because"] = as_reasons(reasons)
        is_personal = any(len(viewer.activity) for _, viewer in viewers)
        return {
            "items": items,
            "basis": "history" if is_personal else "population",
            "model": name,
            "model_version": model.version,
        }


def recommend(
    state: State,
    viewers: Sequence[tuple[str | None, Viewer]],
    name: ClassifierName,
    explain: bool = False,
    **options: Any,
) -> Picks:
    """`options` are Model.recommend's."""
    group = [viewer for _, viewer in viewers]
    picks = state.model.recommend_for_group(group, model=name, explain=explain, **options)
    return Picks(state, viewers, name, explain, picks)


def _picked_because(kind: Any, movie: Movie | None) -> PickedBecause:
    if movie is None:
        return {"kind": kind}
    return {"kind": kind, "movie_id": movie.movie_id, "title": movie.title}


def as_rows(
    service: Service, only: str | None, progress: Progress, **options: Any
) -> Iterator[dict[str, Any]]:
    """Yield a row for each movie recommended to `only` this user, or to every user."""
    if only is None:
        everyone = [user.user_id for user in service.database.read(users.every).values()]
    else:
        everyone = [only]
        service.viewer(only)  # Fails if the user is unknown.
    for start in range(0, len(everyone), USERS_PER_STEP):
        progress("Recommending", start / len(everyone))
        step = everyone[start : start + USERS_PER_STEP]
        state, viewers = service.viewers(step, OPERATOR)
        for user_id in filter(viewers.__contains__, step):  # A user may have just been deleted.
            for place, pick in enumerate(state.model.recommend(viewers[user_id], **options), 1):
                movie = {"movie_id": pick.movie.movie_id, "title": pick.movie.title}
                yield {"user_id": user_id, "rank": place} | movie | pick._asdict()
