"""`matinee train` and `matinee evaluate`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from app.cli.options import Data, Home, Json, ModelOption
from app.cli.terminal import progress_bar, say

HELD_BACK = 3  # An exit status. 1 is a failure, and 2 a mistyped command.


def train(
    home: Home = None,
    data: Data = None,
    like_above: Annotated[
        float | None, Option(help="A like is a rating above this.  [default: 3]")
    ] = None,
    seed: Annotated[int | None, Option(min=0, max=2**32 - 1, help="[default: 0]")] = None,
) -> None:
    """Train on all that is stored, evaluate, save and activate a model.

    Settings that are not given are the active model's. The exit status is 3 if the new model is
    clearly worse, and so not activated.
    """
    from app.cli import steps
    from app.cli.loading import load
    from app.cli.report import print_comparison
    from app.settings import Settings

    settings = Settings.load(home=home, data=data)
    service = steps.open_home(settings) if settings.data else steps.open_used_home(home)
    # MATINEE_DATA, unlike the flag, is for an empty database only.
    if settings.data and (data or steps.is_empty(service)):
        say(load(settings, service.database, settings.data))
    outcome = steps.train(service, like_above=like_above, seed=seed)
    print_comparison(outcome.model.report)
    if outcome.held_back_because:
        raise Exit(HELD_BACK)


def evaluate(
    home: Home = None,
    movie: Annotated[
        int | None, Option(metavar="ID", help="Run the textbook's experiment on this movie.")
    ] = None,
    model: ModelOption = None,
    as_json: Json = False,
    html: Annotated[
        Path | None, Option(metavar="FILE", help="Also write the report, with plots, as one page.")
    ] = None,
) -> None:
    """Print the active model's report, or run the single-movie experiment."""
    from app.access import OPERATOR
    from app.cli import steps
    from app.cli.report import print_report
    from app.files import replacing, require_expendable
    from app.web.standalone import report_html
    from ml.recommender.report import view

    if movie is None:
        service = steps.open_trained_home(home, model=model)
        report, name = service.state(OPERATOR).model.report, service.settings.model
    else:
        from app.store import datasets
        from app.training import active_settings
        from ml.training.experiment import single_movie

        service = steps.open_used_home(home, model=model)
        with progress_bar() as progress, service.database.snapshot() as connection:
            report = single_movie(
                datasets.load(connection),
                movie,
                progress=progress,
                **active_settings(service.registry),
            )
        name = service.settings.model if model else "naive_bayes"

    if html:
        require_expendable(html, *service.settings.own_paths)
        with replacing(html) as draft:
            draft.write_text(report_html(view(report, name, curves=True)), "utf-8")
    if as_json:
        print(json.dumps(view(report, name), indent=2))
    else:
        print_report(view(report, name))
