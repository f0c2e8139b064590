"""The shape of each answer: what the service builds, OpenAPI describes and --json prints."""

from datetime import UTC, datetime
from typing import Annotated, Any, Generic, Literal, NotRequired, TypeVar

from pydantic import Field
from typing_extensions import TypedDict

from app.store.runs import Outcome
from ml.classifier_names import ClassifierName
from ml.data.records import MovieId
from ml.evaluation.tally import LiveFigures
from ml.recommender.prediction import Basis
from ml.titles.matching import Cause

T = TypeVar("T")

EventKind = Literal["click", "watchlist", "watch", "like", "dislike", "dismiss"]
Figure = Annotated[float | None, Field(description="Null if the model had too little to learn it.")]


class Items(TypedDict, Generic[T]):
    items: list[T]


class Page(Items[T], Generic[T]):
    total: int


class Titled(TypedDict):
    movie_id: MovieId
    title: str


class MovieOut(Titled):
    display_title: Annotated[str, Field(description='As people say it: "The Matrix".')]
    year: int | None
    genres: list[str]
    rating_count: int
    available: bool
    imdb_id: str | None
    tmdb_id: int | None
    directors: list[str]
    cast: list[str]
    keywords: list[str]
    overview: str | None
    runtime: Annotated[int | None, Field(description="In minutes.")]


class HomeOut(TypedDict):
    catalogue_id: Annotated[str, Field(description="Homes that share it share their movie ids.")]
    last_year: Annotated[int | None, Field(description="Where the catalogue ends, strays aside.")]
    has_runtimes: bool
    has_key: Annotated[bool, Field(description="Whether this request carried the right key.")]


class SyncOut(TypedDict):
    stored: Annotated[int, Field(description="The movies that were named, changed or not.")]
    added: int
    changed: int


class SimilarOut(MovieOut):
    similarity: Annotated[float, Field(description="From 0 to 1.")]


class Reason(Titled):
    kind: Literal["rating", "like", "dislike"]
    rating: Annotated[float | None, Field(description="Null for a like or a dislike.")]
    effect: Annotated[float, Field(description="The probability with this rating, less without.")]


class Explained(TypedDict, total=False):
    because: Annotated[list[Reason], Field(description="With `explain`, for one viewer.")]


class PredictionOut(Explained, Titled):
    user_id: Annotated[str | None, Field(description="Null for an inline history.")]
    prediction: Literal["like", "dislike"]
    probability: Annotated[float, Field(description="The calibrated probability of a like.")]
    expected_rating: Figure
    basis: Basis
    rated: Annotated[float | None, Field(description="The viewer's own rating, which is left out.")]
    model: ClassifierName
    model_version: str
    raw_probability: NotRequired[Annotated[float, Field(description="Naive Bayes's posterior.")]]


class PairError(TypedDict):
    user_id: str
    movie_id: MovieId
    error: str


class BatchOut(TypedDict):
    predictions: list[PredictionOut | PairError]


class Member(Explained):
    user_id: str | None
    probability: Figure


class PickedBecause(TypedDict):
    """With the kind `movie`, the movie without which the pick would rank lower."""

    kind: Literal["movie", "trending", "popular", "watchlist"]
    movie_id: NotRequired[MovieId]
    title: NotRequired[str]


class RecommendationOut(MovieOut, Explained):
    probability: Annotated[
        float | None,
        Field(description="As /predict gives it; a group's lowest. Null if it gives none."),
    ]
    picked_because: NotRequired[PickedBecause]
    expected_rating: Figure
    members: NotRequired[Annotated[list[Member], Field(description="For a group, in its order.")]]


class RecommendationsOut(TypedDict):
    items: list[RecommendationOut]
    basis: Annotated[
        Literal["history", "population"],
        Field(description="`population` if no viewer has a rating or an event."),
    ]
    model: ClassifierName
    model_version: str


class UserOut(TypedDict):
    user_id: str
    gender: str | None
    age: int | None
    occupation: str | None
    zip_code: str | None
    reference: Annotated[bool, Field(description="From the published data: public and read-only.")]
    rating_count: int
    event_count: int


class SavedModelOut(TypedDict):
    version: str
    active: bool
    trained_at: str | None
    figures: Annotated[dict[str, Any] | None, Field(description="Null if it cannot be read.")]


class TrainingOut(TypedDict):
    state: Literal["idle", "requested"] | Outcome
    detail: Annotated[str | None, Field(description="The stage, or why no model was activated.")]
    progress: Annotated[float | None, Field(description="From 0 to 1, while it runs.")]
    started_at: datetime | None
    ended_at: datetime | None
    failures: Annotated[int, Field(description="In a row.")]
    automatic: bool
    next_at: Annotated[datetime | None, Field(description="If nothing more changes until then.")]
    rolled_back: Annotated[bool, Field(description="If so, automatic runs activate no model.")]


class ModelsOut(TypedDict):
    items: list[SavedModelOut]
    training: TrainingOut


class MatchedRating(TypedDict):
    movie_id: MovieId
    rating: float
    rated_at: datetime | None


class RatingOut(Titled, MatchedRating):
    user_id: str
    display_title: str


class EventOut(Titled):
    user_id: str
    display_title: str
    kind: EventKind
    at: datetime | None


class StoredOut(TypedDict):
    stored: int


class MatchedEvent(TypedDict):
    movie_id: MovieId
    kind: EventKind
    at: datetime | None


class UnmatchedOut(TypedDict):
    title: str
    year: int | None
    kind: Literal["rating"] | EventKind
    rating: float | None
    at: datetime | None
    reason: Cause
    candidates: list[Titled]


class Leftovers(TypedDict):
    unmatched: list[UnmatchedOut]
    advice: Annotated[str | None, Field(description="If most titles are newer than the catalogue.")]


class MatchOut(Leftovers):
    ratings: Annotated[list[MatchedRating], Field(description="Ready to be an inline history.")]
    movies: Annotated[list[MovieOut], Field(description="The movie of each rating, in order.")]
    events: Annotated[list[MatchedEvent], Field(description="Ready to be inline events.")]
    event_movies: Annotated[list[MovieOut], Field(description="The movie of each event, in order.")]


class ImportOut(Leftovers):
    imported: int
    kept: Annotated[int, Field(description="Matched, but the user's newer rating stays.")]
    deleted: Annotated[int, Field(description="Matched, but deleted. See `restore_deleted`.")]
    events: Annotated[dict[EventKind, int], Field(description="How many of each kind are stored.")]
    deleted_events: int


def as_time(seconds: float | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC)


class LiveModelOut(LiveFigures):
    model_version: str
    trained_at: str
    arrived: Annotated[int, Field(description="Ratings and events since it was trained.")]
    judged: Annotated[
        int, Field(description="Those that were predicted or ranked: on a busy site, a sample.")
    ]


class LiveDayOut(LiveFigures):
    day: str


class LiveOut(LiveModelOut):
    by_model: list[LiveModelOut]
    by_day: list[LiveDayOut]
