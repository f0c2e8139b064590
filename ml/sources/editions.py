"""The published MovieLens editions."""

from typing import NamedTuple

SAMPLE = "sample"
LICENCE = (
    "MovieLens data is from GroupLens Research: for research use with credit; "
    "commercial use needs their permission."
)


class Edition(NamedTuple):
    zip_sha256: str
    # Known for some editions only. The others are recognised by their zip.
    ratings_sha256: str | None = None


EDITIONS = {
    "ml-100k": Edition(
        "50d2a982c66986937beb9ffb3aa76efe955bf3d5c6b761f4e3a7cd717c6a3229",
        "06416e597f82b7342361e41163890c81036900f418ad91315590814211dca490",
    ),
    "ml-1m": Edition(
        "a6898adb50b9ca05aa231689da44c217cb524e7ebd39d264c56e2832f2c54e20",
        "506d64ca44484487c11dc2d9a28de5c54948213e6b96285e298afe28d6ea4e0f",
    ),
    "ml-10m": Edition("813c411ccb6122564edfe752e7f80c4dcc5aa25fa94c93622f6877a7ba252862"),
    "ml-20m": Edition("96f243c338a8665f6bcc89c53edf6ee39162a846940de6b7c8c48aeada765ff3"),
    "ml-25m": Edition(
        "8b21cfb7eb1706b4ec0aac894368d90acf26ebdfb6aced3ebd4ad5bd1eb9c6aa",
        "9c85525758597dca76e8d98cebb9c13e018c2317b09a0878b6d383179526e385",
    ),
    "ml-32m": Edition(
        "e4a68655d7386b8f95f2f2424b2ff975dfdd15ffd59e0d864a14dca43e99d6ee",
        "91159850e41ee59c86231165a688709647e2726cab2e7ba9faf04001bd5261ee",
    ),
    "ml-latest-small": Edition(
        "696d65a3dfceac7c45750ad32df2c259311949efec81f0f144fdfb91ebc9e436",
        "aa289ca83157595d0df6aea1be6a4ded676ddc4385472e8313a8ed9805352646",
    ),
}


def edition_with(sha256: str) -> str | None:
    """Name the edition whose zip or ratings file has this checksum."""
    return next((name for name, checksums in EDITIONS.items() if sha256 in checksums), None)
