"""The reads behind every prediction, for `Database.fetch`."""

from sqlalchemy import select

from app.store.statements import VALUES
from app.store.tables import histories, home, movies, users

# By id and not by key, which SQLite can give to a new user once this one is deleted.
_ASKED = users.c.user_id.in_(VALUES)

# If none of the users exists, one row still gives the catalogue's revision.
REVISIONS = select(
    home.c.catalogue_revision, users.c.user_id, users.c.revision, users.c.reference
).outerjoin_from(home, users, _ASKED)
HISTORIES = select(users.c.user_id, histories.c.packed).join_from(users, histories).where(_ASKED)
RATING_COUNTS = select(*movies.c["movie_key", "rating_count"]).where(movies.c.movie_key.in_(VALUES))
