"""Read what viewers did: a table of ratings, of events, or a log that holds both."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from ml.data.records import EVENT_KINDS
from ml.errors import DataError
from ml.numerics.arrays import Indices, Mask
from ml.sources.files import kind_name
from ml.sources.movie_ids import MovieIds
from ml.sources.ratings import read_stars, read_user_ids
from ml.sources.table import Table
from ml.sources.times import read_times

_KINDS = list(EVENT_KINDS)
_UNKNOWN = f"is not a kind of event. The kinds are {', '.join(_KINDS)}"


def read_activity(
    table: Table, movie_ids: MovieIds, scale: int = 5, kind: str | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a table's ratings and its events, in file order. `kind` is that of every row."""
    users = read_user_ids(table)
    stars = read_stars(table, scale, required=False)
    rated = ~np.isnan(stars)
    kinds = _kinds(table, rated, kind)
    times = read_times(table, "rated_at")
    who = {"user_id": users, "movie_id": movie_ids}
    ratings = who | {"rating": stars, "rated_at": times}
    events = who | {"kind": pd.Categorical.from_codes(kinds, _KINDS), "at": times}
    return _rows(ratings, rated), _rows(events, kinds >= 0)


def latest(parts: Sequence[pd.DataFrame], time: str) -> pd.DataFrame:
    """Join the rows in order, keeping the latest for each user and movie, and for each kind."""
    rows, *others = [part for part in parts if len(part)] or parts[:1]
    if others:
        users = union_categoricals([part["user_id"] for part in (rows, *others)])
        rows = pd.concat([rows, *others], ignore_index=True).assign(user_id=users)
    movie_codes, distinct_movies = pd.factorize(rows["movie_id"])
    keys = rows["user_id"].cat.codes.to_numpy(np.int64) * len(distinct_movies) + movie_codes
    if "kind" in rows:
        keys = keys * len(_KINDS) + rows["kind"].cat.codes.to_numpy()
    if np.diff(np.sort(keys)).all():
        return rows
    oldest_first = np.argsort(np.nan_to_num(rows[time].to_numpy(), nan=-1), kind="stable")
    outdated = pd.Series(keys[oldest_first]).duplicated(keep="last").to_numpy()
    return rows.drop(oldest_first[outdated]).reset_index(drop=True)


def _kinds(table: Table, rated: Mask, kind: str | None) -> Indices:
    """Return each row's place in the list of kinds, or -1 if it is no event."""
    stated = [column for column in ("rating", "kind") if column in table]
    if kind is not None:
        if stated:
            advice = "" if table.layout.header else " If those are times, give it a header."
            raise DataError(
                f"{table.name} has a {table.heading(stated[0])} column, and --kind is for a table "
                f"with neither ratings nor kinds.{advice}"
            )
        if _code(kind) < 0:
            raise DataError(f"--kind {kind!r} {_UNKNOWN}.")
        return np.full(len(table), _code(kind), dtype=np.int8)
    if not stated:
        raise DataError(
            f"{table.name} has neither a rating nor a kind column. Add one, or if every row is one "
            f"kind of event, name it with --kind: {', '.join(_KINDS)}."
        )
    if rated.all():  # Then a kind column may well mean something else, such as "movie" or "show".
        return np.full(len(table), -1, dtype=np.int8)
    codes, written = pd.factorize(table.cells("kind"), use_na_sentinel=False)
    kinds: Indices = np.array([_code(str(one)) for one in written], dtype=np.int8)[codes]
    if "rating" in table and (kinds[~rated] < 0).all():
        table.refuse(~rated, "rating", "is empty")
    table.refuse(~rated & table.cells("kind").isna(), "kind", "is empty")
    table.refuse(~rated & (kinds < 0), "kind", _UNKNOWN)
    return kinds


def _code(written: str) -> int:
    name = kind_name(written)
    return _KINDS.index(name) if name in _KINDS else -1


def _rows(columns: dict[str, np.ndarray | pd.Categorical], wanted: Mask) -> pd.DataFrame:
    if not wanted.all():
        columns = {name: column[wanted] for name, column in columns.items()}
        columns["user_id"] = pd.Categorical(columns["user_id"]).remove_unused_categories()
    rows = pd.DataFrame(columns, copy=False)
    return rows.astype({"movie_id": "str"}) if columns["movie_id"].dtype == object else rows
