"""Read what is known about users: users.dat, u.user or users.csv."""

from ml.data.records import OCCUPATIONS, User
from ml.sources.layout import Columns
from ml.sources.ratings import USER_HEADINGS, read_user_ids
from ml.sources.table import Table


def _order_of(rows: list[list[str]]) -> tuple[str, ...] | None:
    """A number is no gender: it is ml-100k's age, or else something of the site's own."""
    seconds = [row[1] for row in rows if len(row) > 1 and row[1]]
    if not seconds or not all(map(str.isdecimal, seconds)):
        return None
    genders = [row[2] for row in rows if len(row) > 2 and row[2]]
    if genders and all(map(str.isalpha, genders)) and max(map(len, seconds)) <= 3:
        return "user_id", "age", "gender", "occupation", "zip_code"
    return ("user_id",)


USERS = Columns(
    headings={
        "user_id": (*USER_HEADINGS, "id"),
        "gender": ("gender", "sex"),
        "age": ("age",),
        "occupation": ("occupation",),
        "zip_code": ("zipcode", "zip", "postcode"),
    },
    required=("user_id",),
    text=("user_id", "gender", "occupation", "zip_code"),
    order=("user_id", "gender", "age", "occupation", "zip_code"),
    order_of=_order_of,
)

_OCCUPATION_OF_CODE = {str(code): name for code, name in enumerate(OCCUPATIONS)}


def read_users(table: Table) -> list[User]:
    user_ids = read_user_ids(table)
    occupations = table.text("occupation")
    if not table.layout.header:
        occupations = occupations.replace(_OCCUPATION_OF_CODE)
    rows = zip(
        user_ids,
        table.text("gender"),
        table.optional_integers("age", 150),
        occupations,
        table.text("zip_code"),
        strict=True,
    )
    users: dict[str, User] = {}
    for row, (user_id, gender, age, occupation, zip_code) in enumerate(rows):
        user = User(user_id, gender or None, age, occupation or None, zip_code or None)
        if users.setdefault(user_id, user) != user:
            table.fail(row, "user_id", "is listed twice")
    return list(users.values())
