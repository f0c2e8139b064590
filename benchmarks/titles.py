"""How well titles are matched: python -m benchmarks.titles titles.csv path/to/edition...

titles.csv has the columns Name, Year and tmdbId. Each edition needs movies.csv and links.csv.
"""

import csv
import sys
from pathlib import Path

from benchmarks.measuring import print_table
from ml.data.catalogue import Catalogue
from ml.sources.reader import read_catalogue
from ml.titles.matching import Entry, Matcher

HEADER = ["catalogue", "titles that it has", "found", "wrong", "missed, but offered"]


def measure(truth: list[dict[str, str]], edition: Path) -> list[object]:
    """The matcher sees no id. A match is wrong if the movie has another TMDB id than the title."""
    catalogue = Catalogue(read_catalogue(edition / "movies.csv").movies)
    true_ids = [int(row["tmdbId"]) for row in truth]
    # The row's number rides along as its time, to tell which row a rating came from.
    entries = [
        Entry((row["Name"],), int(row["Year"]) if row["Year"] else None, 4, rated_at=number)
        for number, row in enumerate(truth)
    ]
    matches = Matcher(catalogue).match(entries)
    pairs = [
        (catalogue.movie(rating.movie_id).tmdb_id, true_ids[int(rating.rated_at or 0)])
        for rating in matches.ratings
    ]
    listed = {movie.tmdb_id for movie in catalogue.movies}
    return [
        edition.name,
        sum(true_id in listed for true_id in true_ids),
        sum(found == true_id for found, true_id in pairs),
        sum(found not in (true_id, None) for found, true_id in pairs),
        sum(
            true_ids[int(entry.rated_at or 0)] in {movie.tmdb_id for movie in candidates}
            for entry, _, candidates in matches.unmatched
        ),
    ]


if __name__ == "__main__":
    titles, *editions = map(Path, sys.argv[1:])
    with titles.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    print_table(HEADER, (measure(rows, edition) for edition in editions))
