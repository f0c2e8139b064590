"""Import a source, and tell the user what came of it."""

from typing import Any

from app import importing
from app.cli.terminal import SYNTHETIC, progress_bar
from app.settings import Settings
from app.store import sources
from app.store.database import Database
from ml.errors import DownloadError
from ml.sources.editions import EDITIONS, LICENCE, SAMPLE


def load(settings: Settings, database: Database, source: str, **options: Any) -> str:
    """Return the summary."""
    try:
        with progress_bar() as progress:
            dataset = importing.import_source(settings, database, source, progress, **options)
    except DownloadError as error:
        raise DownloadError(f"{error}\n{_ways_round_a_download(settings, source)}") from error
    if dataset is None:
        return (
            "The home starts empty." if source == sources.NONE else f"{source} is already imported."
        )
    notices = [LICENCE] * (dataset.name in EDITIONS) + [SYNTHETIC] * dataset.synthetic
    return "\n  ".join([f"Imported {dataset.name}: {dataset.sizes}.", *dataset.notes, *notices])


def _ways_round_a_download(settings: Settings, edition: str) -> str:
    if settings.in_container:
        run = "docker run -p 8000:8000 -v matinee:/data"
        local = f'{run} -v "$PWD/{edition}:/source:ro" matinee serve --data /source'
        sample = f"{run} matinee serve --data {SAMPLE}"
        place = f"./{edition}"
    else:
        local = settings.command("serve", "--data", edition)
        sample = settings.command("serve", "--data", SAMPLE, home=settings.for_sample().home)
        place = str(settings.home / edition)
    return (
        f"For real data, get {edition}.zip from https://grouplens.org/datasets/movielens/, "
        f"unpack it as {place}, and run:\n  {local}\nFor the synthetic sample:\n  {sample}"
    )
