"""Who may see and change what. One rule, whatever address is bound."""

import secrets
from typing import NamedTuple

from filelock import FileLock

from app.errors import KeyNeededError, SettingsError, unknown_user
from app.files import replacing
from app.settings import Settings
from ml.errors import MatineeError

_HOW = "Send the header 'Authorization: Bearer KEY'; `matinee key` prints the key."


class Access(NamedTuple):
    has_key: bool
    public_home: bool

    def require_key(self) -> None:
        """For every write."""
        if not self.has_key:
            raise KeyNeededError(f"This needs the API key. {_HOW}")

    def require_reader(self) -> None:
        """For movies, the report, inline histories and reference users."""
        if not self.public_home:
            self.require_key()

    def sees(self, *, reference: bool) -> bool:
        return self.has_key or (reference and self.public_home)

    def no_such_user(self, user_id: str) -> MatineeError:
        """Without the key, a private user and an unknown one must look the same."""
        if self.has_key:
            return unknown_user(user_id)
        return KeyNeededError(f"No public user has that id; other users need the API key. {_HOW}")


# Whoever can run a command in the home can read its files too.
OPERATOR = Access(has_key=True, public_home=False)


def api_key(settings: Settings) -> str:
    """Return the configured key, or the home's own, generating that on first use."""
    if settings.api_key:
        return settings.api_key
    if settings.uses_postgresql:
        raise SettingsError(
            "With PostgreSQL, set MATINEE_API_KEY, so that every replica has the same key."
        )
    path = settings.key_file
    settings.home.mkdir(parents=True, exist_ok=True)
    with FileLock(settings.home / ".api-key.lock"):
        if not path.exists() or not path.read_text().strip():
            with replacing(path) as draft:
                draft.touch(mode=0o600)
                draft.write_text(f"{secrets.token_hex(24)}\n")
        return path.read_text().strip()
