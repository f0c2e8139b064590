"""The values that several resources share, each checked in one place."""

from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import Path, Query
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    GetPydanticSchema,
    PlainValidator,
    StringConstraints,
    ValidatorFunctionWrapHandler,
    WithJsonSchema,
    WrapValidator,
)

from ml.data.records import (
    COMPACT_DATES,
    HIGHEST_RATING,
    LATEST_TIME,
    LOWEST_RATING,
    MAX_MOVIE_ID,
    MAX_NAME_LENGTH,
    MAX_TMDB_ID,
    MAX_USER_ID_LENGTH,
    canonical_id,
    imdb_id_of,
    movie_id_problem,
    user_id_problem,
)

MAX_BATCH = 10_000
MAX_HISTORY = 20_000
MAX_PAGE = 1000


# A misspelt field is an error, never a silent default.
EXACT = ConfigDict(extra="forbid", allow_inf_nan=False)


class Body(BaseModel):
    model_config = EXACT


def _user_id(value: Any) -> str:
    if type(value) not in (str, int):  # To isinstance, True is an int.
        raise ValueError("must be text or an integer")
    if problem := user_id_problem(str(value)):
        raise ValueError(problem)
    return str(value)


def _movie_id(value: Any) -> int | str:
    if type(value) is int and abs(value) <= MAX_MOVIE_ID:
        return value
    if type(value) is not str:
        raise ValueError(f"must be text, or an integer no further than {MAX_MOVIE_ID} from 0")
    if problem := movie_id_problem(value):
        raise ValueError(problem)
    return canonical_id(value)


def text(max_length: int) -> StringConstraints:
    """One line, with no space at either end."""
    return StringConstraints(
        strip_whitespace=True, min_length=1, max_length=max_length, pattern=r"^[^\x00-\x1f]*$"
    )


def _seconds_since_1970(value: Any, as_datetime: ValidatorFunctionWrapHandler) -> float:
    if type(value) is int and COMPACT_DATES[1] < value < 10**10:
        return float(value)  # Plainly seconds. A datetime costs more than the rest of a rating.
    time: datetime = as_datetime(value)
    seconds = (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
    if not 0 <= seconds <= LATEST_TIME:
        raise ValueError("must be from 1970 to 9999")
    if COMPACT_DATES[0] <= seconds <= COMPACT_DATES[1]:
        raise ValueError("looks like a date: write it with dashes, as in 2024-01-31")
    return seconds


_ID_TEXT = {"type": "string", "minLength": 1, "maxLength": MAX_USER_ID_LENGTH}
_MOVIE_NUMBER = {"type": "integer", "minimum": -MAX_MOVIE_ID, "maximum": MAX_MOVIE_ID}

UserId = Annotated[
    str, PlainValidator(_user_id), WithJsonSchema({"anyOf": [_ID_TEXT, {"type": "integer"}]})
]
UserIdInPath = Annotated[str, AfterValidator(_user_id), Path()]
MovieId = Annotated[
    int | str, PlainValidator(_movie_id), WithJsonSchema({"anyOf": [_MOVIE_NUMBER, _ID_TEXT]})
]
# A URL holds only text, and generated clients are simpler for knowing it.
MovieIdInUrl = Annotated[int | str, PlainValidator(_movie_id), WithJsonSchema(_ID_TEXT)]
MovieIdInPath = Annotated[MovieIdInUrl, Path()]
ImdbId = Annotated[
    str,
    StringConstraints(pattern=r"^tt0{0,7}[1-9][0-9]{0,14}$"),
    AfterValidator(lambda written: imdb_id_of(int(written[2:]))),
]
TmdbId = Annotated[int, Field(ge=1, le=MAX_TMDB_ID)]
Year = Annotated[int, Field(ge=0, le=9999)]
Stars = Annotated[float, Field(strict=True, ge=LOWEST_RATING, le=HIGHEST_RATING)]
Probability = Annotated[float, Field(strict=True, ge=0, le=1)]
Time = Annotated[
    float,
    GetPydanticSchema(lambda _, schema_of: schema_of(datetime)),
    WrapValidator(_seconds_since_1970),
    Field(description="ISO 8601, or seconds since 1970. With no zone, UTC."),
]
Text = Annotated[str, text(500)]
Name = Annotated[str, text(MAX_NAME_LENGTH)]
Limit = Annotated[int, Query(ge=1, le=MAX_PAGE)]
Offset = Annotated[int, Query(ge=0, lt=2**31)]
