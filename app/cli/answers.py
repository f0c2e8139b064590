"""`matinee predict` and `matinee recommend`."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from app.cli.options import Home, Json, ModelOption
from app.cli.terminal import progress_bar, say
from ml.errors import DataError

PAIR_COLUMNS = (
    "user_id", "movie_id", "title", "prediction", "probability", "expected_rating", "basis",
    "rated", "error",
)  # fmt: skip
PICK_COLUMNS = ("user_id", "rank", "movie_id", "title", "probability", "expected_rating")

Out = Annotated[Path | None, Option(metavar="OUT.csv", help="Write CSV to this file.")]
Explain = Annotated[bool, Option("--explain", help="List the ratings that mattered most.")]


def predict(
    user: Annotated[str | None, Argument(help="A stored user's id.")] = None,
    movie: Annotated[str | None, Argument(help="Digits are an id; anything else, a title.")] = None,
    home: Home = None,
    title: Annotated[str | None, Option(help="A title, even if it is all digits.")] = None,
    pairs: Annotated[
        Path | None, Option(metavar="IN.csv", help="Predict each user_id and movie_id in a file.")
    ] = None,
    out: Out = None,
    model: ModelOption = None,
    explain: Explain = False,
    as_json: Json = False,
) -> None:
    """Say whether a user will like a movie."""
    if pairs and not (user or title):
        return _predict_file(home, model, pairs, out)
    if pairs or out or not user or bool(movie) == bool(title):
        raise DataError("Give either USER and MOVIE, or --pairs IN.csv --out OUT.csv.")

    from app.service import movies, opening, predictions

    service = opening.open_trained(home, model, say)
    state, viewer = service.viewer(user)
    is_id = re.fullmatch("[0-9]{1,20}", movie or "")
    wanted = movie or title or ""
    movie_id = int(wanted) if is_id else movies.the_one_titled(state, wanted).movie_id
    answer = predictions.predict_one(
        state.model, viewer, user, movie_id, service.settings.model, explain=explain
    )
    print(json.dumps(answer, indent=2) if as_json else _in_words(answer))
    return None


def recommend(
    user: Annotated[str | None, Argument(help="A stored user's id.")] = None,
    home: Home = None,
    everyone: Annotated[bool, Option("--all", help="For every user, as CSV.")] = False,
    out: Out = None,
    limit: Annotated[int, Option(min=1, help="How many movies.")] = 10,
    genre: Annotated[list[str] | None, Option(help="Repeat it to allow any of several.")] = None,
    year_from: Annotated[int | None, Option(min=0, max=9999)] = None,
    year_to: Annotated[int | None, Option(min=0, max=9999)] = None,
    min_probability: Annotated[float, Option(min=0, max=1)] = 0,
    model: ModelOption = None,
    explain: Explain = False,
    as_json: Json = False,
) -> None:
    """List what a user should watch next."""
    if bool(user) == everyone:
        raise DataError("Give either USER or --all.")

    from app.cli.spreadsheet import write_csv
    from app.service import opening, recommendations
    from ml.data.filters import Filters

    service = opening.open_trained(home, model, say)
    name = service.settings.model
    options: dict[str, Any] = {"limit": limit, "min_probability": min_probability}
    options["filters"] = Filters(genre or (), year_from, year_to)
    if not user or out:
        with progress_bar() as progress:
            rows = recommendations.as_rows(service, user, progress, model=name, **options)
            return write_csv(out, PICK_COLUMNS, rows, *service.settings.own_paths)

    state, viewer = service.viewer(user)
    picks = recommendations.recommend(state, [(user, viewer)], name, explain, **options)
    lines = [
        line
        for item in picks["items"]
        for line in (f"{item['probability']:4.0%}  {item['title']}", *_reasons(item))
    ]
    print(json.dumps(picks, indent=2) if as_json else "\n".join(lines) or "No movie qualifies.")
    return None


def _in_words(answer: Mapping[str, Any]) -> str:
    lines = [
        f"{answer['title']}: {answer['prediction']} (probability {answer['probability']:.2f}, "
        f"expected rating {answer['expected_rating']:.1f})"
    ]
    if answer["rated"] is not None:
        lines.append(f"  The user gave it {answer['rated']:g}; that rating was left out.")
    return "\n".join(lines + _reasons(answer))


def _reasons(answer: Mapping[str, Any]) -> list[str]:
    return [
        f"      {reason['effect']:+.3f}  rated {reason['title']} {reason['rating']:g}"
        for reason in answer.get("because", ())
    ]


def _predict_file(home: Path | None, model: str | None, pairs: Path, out: Path | None) -> None:
    from app.cli.spreadsheet import write_csv
    from app.service import opening, predictions
    from ml.sources.pairs import read_pairs

    asked, service = read_pairs(pairs), opening.open_trained(home, model, say)
    failed = 0

    def counted(answer: Mapping[str, Any]) -> Mapping[str, Any]:
        nonlocal failed
        failed += "error" in answer
        return answer

    with progress_bar() as progress:
        answers = predictions.predict_in_steps(service, asked, progress)
        write_csv(out, PAIR_COLUMNS, map(counted, answers), pairs, *service.settings.own_paths)
    say(f"Answered {len(asked) - failed:,} pairs; {failed:,} had an unknown user or movie.")
