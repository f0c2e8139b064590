"""`matinee train` and `matinee evaluate`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from app.cli.options import Data, Home, Json, ModelOption
from app.cli.report import print_report, print_summary
from app.cli.terminal import progress_bar, say
from ml.classifier_names import NAIVE_BAYES
from ml.errors import DataError

HELD_BACK = 3  # An exit status. 1 is a failure, and 2 a mistyped command.

LikeAbove = Annotated[float | None, Option(help="A like is a rating above this.  [default: 3]")]


def train(
    home: Home = None,
    data: Data = None,
    like_above: LikeAbove = None,
    seed: Annotated[int | None, Option(min=0, max=2**32 - 1, help="[default: 0]")] = None,
    full: Annotated[
        bool, Option("--full", help="Tune and evaluate anew, however little has changed.")
    ] = False,
    cluster: Annotated[
        str | None, Option(metavar="ADDRESS", help="A Dask scheduler to spread the work over.")
    ] = None,
) -> None:
    """Train on all that is stored, evaluate, save and activate a model.

    Settings that are not given are the active model's. The exit status is 3 if the new model is
    clearly worse, and so not activated.
    """
    from app.files import require_writable
    from app.service import opening, training

    with progress_bar() as progress:
        service = opening.open_to_train(home, data, cluster, progress, say)
        require_writable(service.settings.models_folder)
        model, active = training.train_home(
            service, progress, say, full=full, like_above=like_above, seed=seed
        )
    print_summary(model.report)
    if not active:
        raise Exit(HELD_BACK)


def evaluate(
    home: Home = None,
    movie: Annotated[
        str | None, Option(metavar="ID", help="Run the textbook's experiment on this movie.")
    ] = None,
    like_above: LikeAbove = None,
    model: ModelOption = None,
    as_json: Json = False,
    html: Annotated[
        Path | None, Option(metavar="FILE", help="Also write the report, with plots, as one page.")
    ] = None,
) -> None:
    """Print the active model's report, or run the single-movie experiment."""
    if movie is None and like_above is not None:
        raise DataError("--like-above goes with --movie. To change it for a model, use `train`.")

    from app.access import OPERATOR
    from app.files import replacing, require_expendable
    from app.service import opening, training
    from app.web.standalone import report_html
    from ml.recommender.report import view

    if movie is None:
        service = opening.open_trained(home, model, say)
        report, name = service.state(OPERATOR).model.report, service.settings.model
    else:
        service = opening.open_used(home, model)
        with progress_bar() as progress:
            report = training.single_movie(service, movie, progress, like_above=like_above)
        name = service.settings.model if model else NAIVE_BAYES

    if html:
        require_expendable(html, *service.settings.own_paths)
        with replacing(html) as draft:
            draft.write_text(report_html(view(report, name, curves=True)), "utf-8")
    if as_json:
        print(json.dumps(view(report, name), indent=2))
    else:
        print_report(view(report, name))
