"""Stored users with their ratings and events, as far as the caller may see them."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, cast

from app.access import Access
from app.service.answers import EventKind, EventOut, Page, RatingOut, StoredOut, UserOut, as_time
from app.service.service import Service
from app.service.writes import Current, Write
from app.store import events, ratings, users
from app.store.tables import Record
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


def creating(user: User) -> Write[UserOut]:
    return Write.single(user.user_id, partial(users.create, user=user), lambda row, _: _user(row))


def removing(user_id: str) -> Write[None]:
    return _removal(users.remove, user_id)


def rated(
    service: Service, access: Access, user_id: str, limit: int, offset: int
) -> Page[RatingOut]:
    total = one(service, access, user_id)["rating_count"]
    rows = service.database.read(ratings.page, user_id, limit, offset)
    catalogue = service.state(access).catalogue
    items = [_rating(user_id, catalogue.shown(movie_id), *rest) for movie_id, *rest in rows]
    return {"items": items, "total": total}


def rating_one(user_id: str, rating: Rating) -> Write[RatingOut]:
    def answer(stored: dict[tuple[str, MovieId], Rating], current: Current) -> RatingOut:
        movie_id, stars, rated_at = stored[user_id, rating.movie_id]
        catalogue = current().catalogue
        title = catalogue.movie(movie_id).title
        return _rating(user_id, catalogue.shown(movie_id), title, stars, rated_at)

    return Write([user_id], ratings.put, [(user_id, rating)], answer)


def rating_many(given: Sequence[tuple[str, Rating]]) -> Write[StoredOut]:
    distinct = {(user_id, rating.movie_id) for user_id, rating in given}
    return Write(dict(given).keys(), ratings.put, given, lambda *_: StoredOut(stored=len(distinct)))


def removing_rating(user_id: str, movie_id: MovieId) -> Write[None]:
    return _removal(ratings.remove, user_id, movie_id)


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


def recording(given: Iterable[tuple[str, MovieId, EventKind, float | None]]) -> Write[StoredOut]:
    rows = [events.Event(user, movie, EVENT_KINDS[kind], at) for user, movie, kind, at in given]
    user_ids, distinct = {row.user_id for row in rows}, {row[:3] for row in rows}
    return Write(user_ids, events.put, rows, lambda *_: StoredOut(stored=len(distinct)))


def removing_event(user_id: str, movie_id: MovieId, kind: EventKind) -> Write[None]:
    return _removal(events.remove, user_id, movie_id, EVENT_KINDS[kind])


def _removal(query: Callable[..., None], user_id: str, *which: Any) -> Write[None]:
    return Write.single(user_id, lambda db: query(db, user_id, *which), lambda *_: None)


def _user(row: Record) -> UserOut:
    return cast(UserOut, row._asdict())


def _rating(
    user_id: str, movie_id: MovieId, title: str, stars: float, rated_at: float | None
) -> RatingOut:
    return {
        "user_id": user_id,
        "movie_id": movie_id,
        "title": title,
        "display_title": display_title(title),
        "rating": stars,
        "rated_at": as_time(rated_at),
    }
