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
ModelOption = Annotated[str | None, Option("--model", help=f"{BLEND} or {NAIVE_BAYES}.")]
Json = Annotated[bool, Option("--json", help="Print JSON, as the HTTP API gives it.")]
