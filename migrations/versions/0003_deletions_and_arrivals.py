"""Remember deletions, when each rating arrived, and which movies are published."""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("home", sa.Column("salt", sa.Text, nullable=False, server_default=""))
    op.execute(sa.text("UPDATE home SET salt = :salt").bindparams(salt=secrets.token_hex(16)))
    op.add_column("ratings", sa.Column("stored_at", sa.Double))
    op.add_column(
        "movies", sa.Column("reference", sa.Boolean, nullable=False, server_default=sa.false())
    )
    op.execute(
        "UPDATE movies SET reference = true WHERE movie_id IN "
        "(SELECT movie_id FROM users JOIN ratings USING (user_key) WHERE users.reference)"
    )
    op.create_table(
        "deleted_users",
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column("until", sa.Double, nullable=False),
    )
    op.create_table(
        "deleted_ratings",
        sa.Column(
            "user_key",
            sa.Integer,
            sa.ForeignKey("users.user_key", ondelete="CASCADE"),
            primary_key=True,
        ),
        sa.Column("movie_id", sa.BigInteger, sa.ForeignKey("movies.movie_id"), primary_key=True),
        sa.Column("until", sa.Double, nullable=False),
        sqlite_with_rowid=False,
    )
