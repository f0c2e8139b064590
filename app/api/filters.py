"""The filters and the paging that every list of movies takes."""

from typing import Annotated

from pydantic import Field

from app.api.fields import MAX_PAGE, Body, MovieIdInUrl, Name, Year
from app.api.runtime import Cost
from ml.data.filters import Filters
from ml.data.records import MAX_RUNTIME

MAX_ALTERNATIVES = 100

IdsInQuery = Annotated[list[MovieIdInUrl], Field(max_length=1000)]  # A URL has little room.
_ANY_OF = Field(
    max_length=MAX_ALTERNATIVES, fail_fast=True, description="A movie needs any one of them."
)


class Narrowing(Body):
    # A default of [] would be deep-copied for each request.
    genre: Annotated[list[str], _ANY_OF] = Field(default_factory=list)
    person: Annotated[list[Name], _ANY_OF] = Field(default_factory=list)
    keyword: Annotated[list[Name], _ANY_OF] = Field(default_factory=list)
    year_from: Year | None = None
    year_to: Year | None = None
    max_runtime: int | None = Field(None, ge=0, le=MAX_RUNTIME, description="In minutes.")
    among: IdsInQuery | None = Field(None, description="Choose from these movies only.")
    exclude: IdsInQuery = Field(default_factory=list)
    limit: int = Field(10, ge=1, le=MAX_PAGE)
    offset: int = Field(0, ge=0, lt=2**31)

    @property
    def filters(self) -> Filters:
        return Filters(
            self.genre,
            self.year_from,
            self.year_to,
            self.among,
            self.exclude,
            person=self.person,
            keyword=self.keyword,
            max_runtime=self.max_runtime,
        )

    @property
    def cost(self) -> Cost:
        """The first filter by a name indexes the whole catalogue's."""
        return Cost.MODEST if self.person or self.keyword else Cost.QUICK
