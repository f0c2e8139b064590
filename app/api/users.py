"""Stored users."""

import uuid
from contextlib import suppress
from typing import Annotated

from pydantic import Field

from app.api.call import Call
from app.api.fields import Body, Limit, Offset, Text, UserId, UserIdInPath
from app.api.routing import READS, WRITES, guarded_router
from app.api.runtime import Cost
from app.errors import StoppingError
from app.service import users
from app.service.answers import Page, UserOut
from ml.data.records import OCCUPATIONS, User

router = guarded_router("users")

OccupationCode = Annotated[int, Field(strict=True, ge=0, lt=len(OCCUPATIONS))]


class UserIn(Body):
    user_id: UserId | None = Field(default=None, description="Generated if absent.")
    gender: Text | None = None
    age: Annotated[int, Field(strict=True, ge=0, le=150)] | None = None
    occupation: Text | OccupationCode | None = Field(
        default=None, description="A name, or ml-1m's code."
    )


@router.post("/users", status_code=201, **WRITES)
async def create_user(call: Call, body: UserIn | None = None) -> UserOut:
    body = body or UserIn()
    job = OCCUPATIONS[body.occupation] if isinstance(body.occupation, int) else body.occupation
    user = User(body.user_id or str(uuid.uuid4()), body.gender, body.age, job)
    return await call.write(users.creating(user))


@router.get("/users", **READS)
async def list_users(call: Call, limit: Limit = 50, offset: Offset = 0) -> Page[UserOut]:
    """Without the key, only reference users are listed and counted."""
    return await call.run(lambda: users.page(call.service, call.access, limit, offset), Cost.MODEST)


@router.get("/users/{user_id}", **READS)
async def get_user(user_id: UserIdInPath, call: Call) -> UserOut:
    return await call.run(lambda: users.one(call.service, call.access, user_id))


@router.delete("/users/{user_id}", status_code=204, **WRITES)
async def delete_user(user_id: UserIdInPath, call: Call) -> None:
    """Deletes the user's ratings and events too."""
    await call.write(users.removing(user_id))
    with suppress(StoppingError):  # The user is deleted, and closing the database erases the log.
        await call.run(call.service.database.erase_deleted_rows, Cost.DEAR)
