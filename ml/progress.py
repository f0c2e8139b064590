"""How long work tells its caller where it stands."""

from collections.abc import Callable

# Called with what is happening now and the share of the whole that is done, from 0 to 1.
Progress = Callable[[str, float], None]


def quiet(stage: str, done: float) -> None:
    """Show nothing."""
