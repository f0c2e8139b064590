"""Create the home, its sources, and movies, users and ratings."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    home = op.create_table(
        "home",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("fingerprint", sa.Text),
        sa.Column("public", sa.Boolean, nullable=False),
        sa.Column("catalogue_revision", sa.Text, nullable=False),
    )
    op.bulk_insert(home, [{"id": 1, "public": False, "catalogue_revision": ""}])
    op.create_table(
        "sources",
        sa.Column("fingerprint", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("location", sa.Text, nullable=False),
        sa.Column("reference", sa.Boolean, nullable=False),
        sa.Column("synthetic", sa.Boolean, nullable=False),
        sa.Column("imported_at", sa.Double, nullable=False),
    )
    op.create_table(
        "movies",
        sa.Column("movie_id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("year", sa.Integer),
        sa.Column("genres", sa.JSON, nullable=False),
        sa.Column("imdb_id", sa.BigInteger),
        sa.Column("available", sa.Boolean, nullable=False),
        sa.Column("rating_count", sa.Integer, nullable=False, server_default="0"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "users",
        sa.Column("user_key", sa.Integer, primary_key=True),
        sa.Column("user_id", sa.Text, nullable=False, unique=True),
        sa.Column("revision", sa.Text, nullable=False),
        sa.Column("reference", sa.Boolean, nullable=False),
        sa.Column("gender", sa.Text),
        sa.Column("age", sa.Integer),
        sa.Column("occupation", sa.Text),
        sa.Column("zip_code", sa.Text),
    )
    op.create_table(
        "ratings",
        sa.Column(
            "user_key",
            sa.Integer,
            sa.ForeignKey("users.user_key", ondelete="CASCADE"),
            primary_key=True,
        ),
        sa.Column("movie_id", sa.BigInteger, sa.ForeignKey("movies.movie_id"), primary_key=True),
        sa.Column("rating", sa.Double, nullable=False),
        sa.Column("rated_at", sa.Double),
        sqlite_with_rowid=False,
    )
