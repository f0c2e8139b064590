"""Keep each user's ratings packed into one value as well."""

from itertools import groupby
from operator import itemgetter

import numpy as np
import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

USERS_PER_STEP = 500


def upgrade() -> None:
    histories = op.create_table(
        "histories",
        sa.Column(
            "user_key",
            sa.Integer,
            sa.ForeignKey("users.user_key", ondelete="CASCADE"),
            primary_key=True,
            autoincrement=False,
        ),
        sa.Column("packed", sa.LargeBinary, nullable=False),
    )
    connection = op.get_bind()
    keys = connection.scalars(sa.text("SELECT user_key FROM users ORDER BY user_key")).all()
    query = sa.text(
        "SELECT user_key, movie_id, rating, rated_at FROM ratings "
        "WHERE user_key BETWEEN :first AND :last ORDER BY user_key, movie_id"
    )
    for start in range(0, len(keys), USERS_PER_STEP):
        step = keys[start : start + USERS_PER_STEP]
        rows = connection.execute(query, {"first": step[0], "last": step[-1]})
        packed = [
            {"user_key": key, "packed": np.array([row[1:] for row in run], "<f8").T.tobytes()}
            for key, run in groupby(rows, itemgetter(0))
        ]
        op.bulk_insert(histories, packed)
