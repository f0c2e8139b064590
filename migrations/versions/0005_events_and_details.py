"""Store events and movies' details, and let workers find what has changed."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    for column in (
        sa.Column("tmdb_id", sa.Integer),
        *(
            sa.Column(name, sa.JSON, nullable=False, server_default="[]")
            for name in ("directors", "cast", "keywords")
        ),
        sa.Column("overview", sa.Text),
        sa.Column("runtime", sa.Integer),
        sa.Column("change_number", sa.BigInteger, nullable=False, server_default="0"),
    ):
        op.add_column("movies", column)
    op.create_index("ix_movies_change_number", "movies", ["change_number"])
    op.create_table(
        "catalogue_changes",
        sa.Column("number", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("replaced_revision", sa.Text, nullable=False),
    )
    op.add_column("home", sa.Column("users_revision", sa.Text, nullable=False, server_default=""))

    for table, doubles in {
        "events": {"at": True, "stored_at": True},
        "deleted_events": {"until": False},
    }.items():
        user = sa.ForeignKey("users.user_key", ondelete="CASCADE")
        op.create_table(
            table,
            sa.Column("user_key", sa.Integer, user, primary_key=True),
            sa.Column("movie_key", sa.Integer, sa.ForeignKey("movies.movie_key"), primary_key=True),
            sa.Column("kind", sa.SmallInteger, primary_key=True),
            *(sa.Column(name, sa.Double, nullable=null) for name, null in doubles.items()),
            sqlite_with_rowid=False,
        )
    dated = sa.text("stored_at IS NOT NULL")
    for table in ("ratings", "events"):
        op.create_index(
            f"ix_{table}_stored_at",
            table,
            ["stored_at"],
            sqlite_where=dated,
            postgresql_where=dated,
        )
