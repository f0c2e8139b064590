"""Stored events. Each counts in its user's very next answer."""

from typing import Annotated

from fastapi import Query, Response
from pydantic import Field, with_config

from app.api import fields
from app.api.call import Call
from app.api.fields import EXACT, MAX_BATCH, Body, Limit, MovieIdInPath, Offset, UserIdInPath
from app.api.responses import json_response
from app.api.routing import READS, WRITES, guarded_router, shortcut
from app.api.runtime import Cost
from app.api.viewers import EventIn, as_event
from app.service import users
from app.service.answers import EventKind, EventOut, Page, StoredOut

router = guarded_router("events")

Kinds = Annotated[list[EventKind], Query(max_length=6, description="Only these kinds.")]


@with_config(EXACT)
class UserEventIn(EventIn):
    user_id: fields.UserId


class EventsIn(Body):
    events: Annotated[list[UserEventIn], Field(max_length=MAX_BATCH, fail_fast=True)]


@router.post("/events", response_model=StoredOut, **WRITES)
@shortcut
async def put_events(body: EventsIn, call: Call) -> Response:
    """Stores all of the events or none, creating users and placeholder movies as needed.

    The latest of each kind is kept for a user and movie, so sending one twice changes nothing.
    """
    given = ((event["user_id"], *as_event(event)) for event in body.events)
    return json_response(await call.write(users.recording(given)))


@router.get("/users/{user_id}/events", response_model=Page[EventOut], **READS)
async def list_events(
    user_id: UserIdInPath, call: Call, kind: Kinds = [], limit: Limit = 100, offset: Offset = 0
) -> Response:
    """Newest first."""
    return await call.answer(
        lambda: users.events_of(call.service, call.access, user_id, kind, limit, offset),
        Cost.MODEST,
    )


@router.delete("/users/{user_id}/events/{movie_id}/{kind}", status_code=204, **WRITES)
async def delete_event(
    user_id: UserIdInPath, movie_id: MovieIdInPath, kind: EventKind, call: Call
) -> None:
    """Succeeds whether or not the user had that event."""
    await call.write(users.removing_event(user_id, movie_id, kind))
