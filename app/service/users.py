"""Stored users with their ratings and events, as far as the caller may see them."""

from collections.abc import Iterable, Sequence
from typing import cast

from app.access import OPERATOR, Access
from app.service.answers import EventKind, EventOut, Page, RatingOut, StoredOut, UserOut, as_time
from app.service.service import Service
from app.store import events, ratings, users
from app.store.tables import Record
from ml.data.catalogue import Catalogue
from ml.data.records import EVENT_KINDS, Kind, MovieId, Rating, User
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
    catalogue = service.state(access).catalogue
    return {"items": [_rating(row, catalogue) for row in rows], "total": total}


def rate(service: Service, user_id: str, rating: Rating) -> RatingOut:
    row = service.database.write(ratings.put_one, user_id, rating)
    return _rating(row, service.state(OPERATOR).catalogue)


def rate_many(service: Service, given: Sequence[tuple[str, Rating]]) -> StoredOut:
    return {"stored": service.database.write(ratings.put, given)}


def remove_rating(service: Service, user_id: str, movie_id: MovieId) -> None:
    service.database.write(ratings.remove, user_id, movie_id)


def events_of(
    service: Service,
    access: Access,
    user_id: str,
    kinds: Sequence[EventKind],
    limit: int,
    offset: int,
) -> Page[EventOut]:
    """With no `kinds`, of every kind."""
    one(service, access, user_id)
    wanted = {EVENT_KINDS[name] for name in kinds or EVENT_KINDS}
    rows, total = service.database.read(events.page, user_id, wanted, limit, offset)
    catalogue = service.state(access).catalogue
    items: list[EventOut] = [
        {
            "user_id": user_id,
            "movie_id": catalogue.shown(movie_id),
            "title": title,
            "display_title": display_title(title),
            "kind": cast(EventKind, Kind(kind).name.lower()),
            "at": as_time(at),
        }
        for movie_id, title, kind, at in rows
    ]
    return {"items": items, "total": total}


def record(
    service: Service, given: Iterable[tuple[str, MovieId, EventKind, float | None]]
) -> StoredOut:
    rows = [events.Event(user, movie, EVENT_KINDS[kind], at) for user, movie, kind, at in given]
    return {"stored": service.database.write(events.put, rows)}


def remove_event(service: Service, user_id: str, movie_id: MovieId, kind: EventKind) -> None:
    service.database.write(events.remove, user_id, movie_id, EVENT_KINDS[kind])


def _user(row: Record) -> UserOut:
    return cast(UserOut, row._asdict())


def _rating(row: Record, catalogue: Catalogue) -> RatingOut:
    return {
        "user_id": row.user_id,
        "movie_id": catalogue.shown(row.movie_id),
        "title": row.title,
        "display_title": display_title(row.title),
        "rating": row.rating,
        "rated_at": as_time(row.rated_at),
    }
