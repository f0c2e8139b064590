"""Stored users."""

import uuid
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection

from app.api.fields import Body, Limit, Offset, Page, Text, UserId, UserIdInPath
from app.api.responses import READS, WRITES
from app.api.routing import Call, guarded_router
from app.store import users
from ml.data.records import OCCUPATIONS, User

router = guarded_router("users")

OccupationCode = Annotated[int, Field(strict=True, ge=0, lt=len(OCCUPATIONS))]


class UserIn(Body):
    model_config = ConfigDict(json_schema_extra={"examples": [{"user_id": "ada", "age": 36}]})

    user_id: UserId | None = Field(default=None, description="Generated if absent.")
    gender: Text | None = None
    age: Annotated[int, Field(strict=True, ge=0, le=150)] | None = None
    occupation: Text | OccupationCode | None = Field(
        default=None, description="A name, or ml-1m's code."
    )


class UserOut(BaseModel):
    user_id: str
    gender: str | None
    age: int | None
    occupation: str | None
    zip_code: str | None
    reference: bool = Field(description="From the published data: public and read-only.")
    rating_count: int


@router.post("/users", status_code=201, response_model=UserOut, **WRITES)
async def create_user(call: Call, body: UserIn | None = None) -> Any:
    body = body or UserIn()
    job = OCCUPATIONS[body.occupation] if isinstance(body.occupation, int) else body.occupation
    user = User(body.user_id or str(uuid.uuid4()), body.gender, body.age, job)

    def create(connection: Connection) -> Any:
        users.create(connection, user)
        return users.get(connection, user.user_id)

    return await call.run.write(create)


@router.get("/users", response_model=Page[UserOut], **READS)
async def list_users(call: Call, limit: Limit = 50, offset: Offset = 0) -> Any:
    """Without the key, only reference users are listed and counted."""
    hidden = not call.access.sees(reference=False)
    rows, total = await call.run.query(
        lambda connection: users.page(connection, limit, offset, reference_only=hidden)
    )
    return {"items": rows, "total": total}


@router.get("/users/{user_id}", response_model=UserOut, **READS)
async def get_user(user_id: UserIdInPath, call: Call) -> Any:
    user = await call.run.query(lambda connection: users.get(connection, user_id))
    if user is None or not call.access.sees(reference=user.reference):
        raise call.access.no_such_user(user_id)
    return user


@router.delete("/users/{user_id}", status_code=204, **WRITES)
async def delete_user(user_id: UserIdInPath, call: Call) -> None:
    """Deletes the user's ratings too."""
    await call.run.write(lambda connection: users.remove(connection, user_id))
    await call.lane.run(call.service.database.erase_deleted_rows)
