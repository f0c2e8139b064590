"""The expected failures that only a service has. Those of data and models are in ml.errors."""

from ml.errors import MatineeError, NotFoundError


class SettingsError(MatineeError):
    """A flag or environment variable cannot be used."""


class NoHomeError(MatineeError):
    """A command that only reads was pointed at a place with no data."""


class KeyNeededError(MatineeError):
    """The caller lacks the API key."""


class ConflictError(MatineeError):
    """The change clashes with what is stored."""


class UnavailableError(MatineeError):
    """The database or the model cannot be used just now."""


class BusyError(UnavailableError):
    """Another write holds a lock. Nothing was stored, so this one can be tried again."""

    def __init__(self) -> None:
        super().__init__("The database is locked by a long write.")


class StoppingError(UnavailableError):
    def __init__(self) -> None:
        super().__init__("The server is stopping. Send this again.")


def unknown_user(user_id: str) -> NotFoundError:
    return NotFoundError(f"There is no user with id {user_id!r}.")
