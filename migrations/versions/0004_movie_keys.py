"""Give movies an internal key, keep their ids as text, and pack histories as typed entries."""

import numpy as np
import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

USERS_PER_STEP = 500
ENTRY = np.dtype([("movie_key", "<i4"), ("kind", "u1"), ("value", "<f8"), ("at", "<f8")])
# The columns of doubles in each table that refers to a movie, and whether they can be null.
REFERRING = {
    "ratings": {"rating": False, "rated_at": True, "stored_at": True},
    "deleted_ratings": {"until": False},
}


def upgrade() -> None:
    # SQLite cannot change a primary key in place, so the tables are built anew.
    for table in ("movies", *REFERRING):
        op.rename_table(table, f"old_{table}")
    op.create_table(
        "movies",
        sa.Column("movie_key", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("movie_id", sa.Text, nullable=False, unique=True),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("year", sa.Integer),
        sa.Column("genres", sa.JSON, nullable=False),
        sa.Column("imdb_id", sa.BigInteger),
        sa.Column("available", sa.Boolean, nullable=False),
        sa.Column("rating_count", sa.Integer, nullable=False, server_default="0"),
        sa.Column("reference", sa.Boolean, nullable=False, server_default=sa.false()),
    )
    op.execute(
        "INSERT INTO movies SELECT row_number() OVER (ORDER BY movie_id), CAST(movie_id AS TEXT), "
        "title, year, genres, imdb_id, available, rating_count, reference FROM old_movies"
    )
    for table, doubles in REFERRING.items():
        user = sa.ForeignKey("users.user_key", ondelete="CASCADE")
        op.create_table(
            table,
            sa.Column("user_key", sa.Integer, user, primary_key=True),
            sa.Column("movie_key", sa.Integer, sa.ForeignKey("movies.movie_key"), primary_key=True),
            *(sa.Column(name, sa.Double, nullable=null) for name, null in doubles.items()),
            sqlite_with_rowid=False,
        )
        op.execute(
            f"INSERT INTO {table} SELECT user_key, movie_key, {', '.join(doubles)} "
            f"FROM old_{table} AS o JOIN movies ON movies.movie_id = CAST(o.movie_id AS TEXT)"
        )
        op.drop_table(f"old_{table}")
    _repack(op.get_bind())
    op.drop_table("old_movies")


def _repack(connection: sa.Connection) -> None:
    ids = np.sort(connection.scalars(sa.text("SELECT movie_id FROM old_movies")).all())
    keys = connection.scalars(sa.text("SELECT user_key FROM histories ORDER BY user_key")).all()
    read = sa.text("SELECT user_key, packed FROM histories WHERE user_key BETWEEN :first AND :last")
    write = sa.text("UPDATE histories SET packed = :packed WHERE user_key = :key")

    def converted(packed: bytes) -> bytes:
        movie_ids, stars, times = np.frombuffer(packed, "<f8").reshape(3, -1)
        entries = np.zeros(len(stars), ENTRY)  # Kind 0 is a rating.
        entries["movie_key"] = ids.searchsorted(movie_ids.astype(np.int64)) + 1
        entries["value"], entries["at"] = stars, times
        return entries.tobytes()

    for start in range(0, len(keys), USERS_PER_STEP):
        step = keys[start : start + USERS_PER_STEP]
        rows = connection.execute(read, {"first": step[0], "last": step[-1]}).all()
        connection.execute(write, [{"key": key, "packed": converted(old)} for key, old in rows])
