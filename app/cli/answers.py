"""`matinee predict` and `matinee recommend`."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from app.cli.options import Home, Json, ModelOption
from app.cli.terminal import progress_bar, say
from ml.data.records import MAX_RUNTIME
from ml.errors import DataError

if TYPE_CHECKING:
    from app.service.service import Service

PAIR_COLUMNS = (
    "user_id", "movie_id", "title", "prediction", "probability", "expected_rating", "basis",
    "rated", "error",
)  # fmt: skip
PICK_COLUMNS = ("user_id", "rank", "movie_id", "title", "probability", "expected_rating")
PICKED_BECAUSE = {
    "movie": "of {title}",
    "trending": "it is trending",
    "popular": "it is popular",
    "watchlist": "it is on the watchlist",
}
VERDICTS = {
    "rating": "rated {title} {rating:g}",
    "like": "liked {title}",
    "dislike": "disliked {title}",
}

Out = Annotated[Path | None, Option(metavar="OUT.csv", help="Write CSV to this file.")]
AnyOf = Annotated[list[str] | None, Option(help="Repeat it to allow any of several.")]
Explain = Annotated[bool, Option("--explain", help="List the ratings that mattered most.")]


def predict(
    user: Annotated[str | None, Argument(help="A stored user's id.")] = None,
    movie: Annotated[str | None, Argument(help="A movie's id, or else its title.")] = None,
    home: Home = None,
    title: Annotated[str | None, Option(help="A title, even if it could be an id.")] = None,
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

    from app.service import movies, predictions

    service = _open(home, model)
    state, viewer = service.viewer(user)
    movie_id = (
        movies.id_of(state, movie) if movie else movies.the_one_titled(state, title or "").movie_id
    )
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
    genre: AnyOf = None,
    person: AnyOf = None,
    keyword: AnyOf = None,
    year_from: Annotated[int | None, Option(min=0, max=9999)] = None,
    year_to: Annotated[int | None, Option(min=0, max=9999)] = None,
    max_runtime: Annotated[int | None, Option(min=0, max=MAX_RUNTIME, help="In minutes.")] = None,
    because_of: Annotated[
        str | None, Option(metavar="MOVIE", help="Only movies like this one: an id or a title.")
    ] = None,
    watchlist: Annotated[bool, Option("--watchlist", help="Only from the watchlist.")] = False,
    min_probability: Annotated[float, Option(min=0, max=1)] = 0,
    model: ModelOption = None,
    explain: Explain = False,
    as_json: Json = False,
) -> None:
    """List what a user should watch next."""
    if bool(user) == everyone:
        raise DataError("Give either USER or --all.")

    from app.access import OPERATOR
    from app.cli.spreadsheet import write_csv
    from app.service import movies, recommendations
    from ml.data.filters import Filters

    service = _open(home, model)
    name = service.settings.model
    options: dict[str, Any] = {"limit": limit, "min_probability": min_probability}
    options["filters"] = Filters(
        genre or (),
        year_from,
        year_to,
        person=person or (),
        keyword=keyword or (),
        max_runtime=max_runtime,
    )
    options["watchlist"] = watchlist
    if because_of:
        options["because_of"] = movies.id_of(service.state(OPERATOR), because_of)
    if not user or out:
        with progress_bar() as progress:
            rows = recommendations.as_rows(service, user, progress, model=name, **options)
            return write_csv(out, PICK_COLUMNS, rows, *service.settings.own_paths)

    state, viewer = service.viewer(user)
    picks = recommendations.recommend(state, [(user, viewer)], name, explain, **options).described()
    lines = [line for item in picks["items"] for line in _pick_in_words(item)]
    print(json.dumps(picks, indent=2) if as_json else "\n".join(lines) or "No movie qualifies.")
    return None


def _open(home: Path | None, model: str | None) -> "Service":
    from app.service import opening

    service = opening.open_trained(home, model, say)
    service.follow_trend()
    return service


def _pick_in_words(item: Mapping[str, Any]) -> list[str]:
    chance = "" if item["probability"] is None else f"{item['probability']:4.0%}  "
    lines = [f"{chance}{item['title']}"]
    if why := item.get("picked_because"):
        lines.append(f"      picked because {PICKED_BECAUSE[why['kind']].format_map(why)}")
    return lines + _reasons(item)


def _in_words(answer: Mapping[str, Any]) -> str:
    figures = f"probability {answer['probability']:.2f}"
    if answer["expected_rating"] is not None:
        figures += f", expected rating {answer['expected_rating']:.1f}"
    lines = [f"{answer['title']}: {answer['prediction']} ({figures})"]
    if answer["rated"] is not None:
        lines.append(f"  The user gave it {answer['rated']:g}; that rating was left out.")
    return "\n".join(lines + _reasons(answer))


def _reasons(answer: Mapping[str, Any]) -> list[str]:
    return [
        f"      {reason['effect']:+.3f}  {VERDICTS[reason['kind']].format_map(reason)}"
        for reason in answer.get("because", ())
    ]


def _predict_file(home: Path | None, model: str | None, pairs: Path, out: Path | None) -> None:
    from app.access import OPERATOR
    from app.cli.spreadsheet import write_csv
    from app.service import predictions
    from ml.sources.pairs import read_pairs

    service = _open(home, model)
    asked = read_pairs(pairs, service.state(OPERATOR).catalogue.has_text_ids)
    failed = 0

    def counted(answer: Mapping[str, Any]) -> Mapping[str, Any]:
        nonlocal failed
        failed += "error" in answer
        return answer

    with progress_bar() as progress:
        answers = predictions.predict_in_steps(service, asked, progress)
        write_csv(out, PAIR_COLUMNS, map(counted, answers), pairs, *service.settings.own_paths)
    say(f"Answered {len(asked) - failed:,} pairs; {failed:,} had an unknown user or movie.")
