"""Read many rows of numbers without holding up a worker's requests."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import BigInteger, Connection, SelectBase, Text, cast, func, select

_FRACTION = 2**60  # Times this, the fraction of a rating or a time is an integer.
_NULL = -1


def as_one_row(connection: Connection, query: SelectBase) -> NDArray[np.void]:
    """An array with a field for each column, and NaN for NULL. No number may be negative.

    The database joins each column into one text. Row by row, the driver would pass the
    interpreter lock to and fro for every cell. Only integers are both quick and exact as text.
    """
    columns, parts = query.subquery().columns, list[Any]()
    for column in columns:
        if column.type.python_type is float:
            whole = cast(column, BigInteger)
            fraction = cast((column - whole) * _FRACTION, BigInteger)
            parts += [func.coalesce(whole, _NULL), func.coalesce(fraction, 0)]
        else:
            parts.append(column)
    joined = select(*(func.aggregate_strings(cast(part, Text), " ") for part in parts))
    texts = connection.execute(joined).one()
    numbers = [np.fromstring(text or "", np.int64, sep=" ") for text in texts]
    rows = np.empty(len(numbers[0]), [(c.name, c.type.python_type) for c in columns])
    for column in columns:
        values: NDArray[Any] = numbers.pop(0)
        if column.type.python_type is float:
            values = np.where(values == _NULL, np.nan, values + numbers.pop(0) / _FRACTION)
        rows[column.name] = values
    return rows
