"""`matinee serve` and `matinee key`."""

import signal
import sys
from typing import Annotated

from typer import Option

from app.cli.options import Data, Home
from app.cli.terminal import progress_bar, say


def serve(
    home: Home = None,
    data: Data = None,
    borrow: Annotated[
        str | None, Option(metavar="SOURCE", help="Also learn from this data set, or from none.")
    ] = None,
    host: Annotated[str | None, Option(help="The address to bind.  [default: 127.0.0.1]")] = None,
    port: Annotated[int | None, Option(help="The port to bind.  [default: $PORT or 8000]")] = None,
    workers: Annotated[int | None, Option(help="How many processes answer.  [default: 1]")] = None,
    sample_if_offline: Annotated[
        bool, Option("--sample-if-offline", help="If the download fails, start on the sample.")
    ] = False,
) -> None:
    """Serve the API, first importing data and training if the home needs it."""
    from app.cli import listening
    from app.files import require_writable
    from app.settings import Settings

    settings = Settings.load(
        home=home, data=data, borrow=borrow, host=host, port=port, workers=workers
    )
    require_writable(settings.home)
    require_writable(settings.models_folder)
    # As a container's first process, Python would ignore SIGTERM while it trains.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    listener = listening.listen(settings)  # A busy port is told at once, not after training.
    with progress_bar() as bar, listening.answering_meanwhile(listener, settings, bar) as progress:
        from app.cli import server
        from app.service.opening import open_to_serve

        service = open_to_serve(settings, sample_if_offline, progress, say)
    server.run(service, listener)


def key(home: Home = None) -> None:
    """Print the API key."""
    from app.service.opening import find_key

    print(find_key(home, say))
