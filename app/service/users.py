"""Stored users and their ratings, as far as the caller may see them."""

from collections.abc import Sequence
from typing import cast

from app.access import Access
from app.service.answers import Page, RatingOut, StoredOut, UserOut, as_time
from app.service.service import Service
from app.store import ratings, users
from app.store.tables import Record
from ml.data.records import Rating, User
from ml.titles.normalising import display_title


def one(service: Service, access: Access, user_id: str) -> UserOut:
    user = service.database.read(users.get, user_id)
    if user is None or not access.sees(reference=user.reference):
        raise access.no_such_user(user_id)
    return _user(user)


def page(service: Service, access: Access, limit: int, offset: int) -> Page[UserOut]:
    rows, total = service.database.read(
        users.page, limit, offset, reference_only=not access.has_key
    )
    return {"items": list(map(_user, rows)), "total": total}


def create(service: Service, user: User) -> UserOut:
    return _user(service.database.write(users.create, user))


def remove(service: Service, user_id: str) -> None:
    service.database.write(users.remove, user_id)


def rated(
    service: Service, access: Access, user_id: str, limit: int, offset: int
) -> Page[RatingOut]:
    total = one(service, access, user_id)["rating_count"]
    rows = service.database.read(ratings.page, user_id, limit, offset)
    return {"items": list(map(_rating, rows)), "total": total}


def rate(service: Service, user_id: str, rating: Rating) -> RatingOut:
    return _rating(service.database.write(ratings.put_one, user_id, rating))


def rate_many(service: Service, given: Sequence[tuple[str, Rating]]) -> StoredOut:
    return {"stored": service.database.write(ratings.put, given)}


def remove_rating(service: Service, user_id: str, movie_id: int) -> None:
    service.database.write(ratings.remove, user_id, movie_id)


def _user(row: Record) -> UserOut:
    return cast(UserOut, row._asdict())


def _rating(row: Record) -> RatingOut:
    return {
        "user_id": row.user_id,
        "movie_id": row.movie_id,
        "title": row.title,
        "display_title": display_title(row.title),
        "rating": row.rating,
        "rated_at": as_time(row.rated_at),
    }
