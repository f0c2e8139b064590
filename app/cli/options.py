"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Option

from ml.classifier_names import BLEND, NAIVE_BAYES

SOURCE_HELP = "A folder, a zip, a ratings file, a MovieLens name such as ml-1m, sample, or none."

Home = Annotated[
    Path | None, Option(help="The folder of the database, models and key.  [default: ./data]")
]
Data = Annotated[str | None, Option(metavar="SOURCE", help=SOURCE_HELP)]
Catalogue = Annotated[Path | None, Option(help="A catalogue: movie id, title, genres.")]
Scale = Annotated[int, Option(help="10 halves ratings that are out of 10.")]
Encoding = Annotated[str | None, Option(help="The files' code page, such as cp1251.")]
EventKind = Annotated[
    str | None, Option(help="The event, such as watch, of a table with no ratings or kinds.")
]
ModelOption = Annotated[str | None, Option("--model", help=f"{BLEND} or {NAIVE_BAYES}.")]
Json = Annotated[bool, Option("--json", help="Print JSON, as the HTTP API gives it.")]
