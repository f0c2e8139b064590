"""Import, train and serve generated data in the shapes of the large editions.

python -m benchmarks.scale [10m] [32m]
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.load import rate, server
from benchmarks.measuring import MATINEE, print_table, run
from benchmarks.workloads import Workloads
from ml.sources.sample import long_tailed_dataset

# Viewers, movies and ratings.
SHAPES = {
    "10m": (70_000, 10_000, 10_000_000),
    "32m": (200_000, 87_000, 32_000_000),
}


def generate(shape: str, folder: Path) -> None:
    dataset = long_tailed_dataset(*SHAPES[shape])
    dataset.ratings.astype({"rated_at": int}).to_csv(folder / "ratings.csv", index=False)
    rows = [(movie.movie_id, movie.title, "|".join(movie.genres)) for movie in dataset.movies]
    pd.DataFrame(rows, columns=["id", "title", "genres"]).to_csv(folder / "movies.csv", index=False)


def measure(shape: str, home: Path) -> dict[str, str]:
    generate(shape, home)
    imported = run(MATINEE, "import", home, "--home", home)
    trained = run(MATINEE, "train", "--home", home)
    report = json.loads(subprocess.check_output([MATINEE, "evaluate", "--json", "--home", home]))
    millions = report["dataset"]["ratings"] / 1e6
    viewers, movies, _ = SHAPES[shape]
    work = Workloads(viewers, list(range(1, movies + 1)))
    with server(MATINEE, "serve", "--home", home, "--port", "{port}") as served:
        any_user = rate(served.client, work.predictions())
        regulars = rate(served.client, Workloads(6_040, work.movie_ids).predictions())
        top = rate(served.client, work.recommendations())
        memory = served.peak_megabytes()
    sizes = [sum(f.stat().st_size for f in home.glob(files)) for files in ("*.db", "models/*/*")]
    return {
        "ratings, users, movies": f"{millions:.1f} million, {viewers:,}, {movies:,}",
        "import": str(imported),
        "train": str(trained),
        "training seconds per million ratings": f"{trained.seconds / millions:.1f}",
        "database, model on disk": f"{sizes[0] / 1e6:,.0f} MB, {sizes[1] / 1e6:,.0f} MB",
        "start to the first answer": f"{served.start_seconds:.1f} s",
        "`/predict` per second, any user": f"{any_user.per_second:,.0f}",
        "`/predict` per second, 6,040 active users": f"{regulars.per_second:,.0f}",
        "top 10 per second, any user": f"{top.per_second:,.0f}",
        "a worker's peak memory": f"{memory:,.0f} MB",
    } | {
        f"AUC (held-out ratings), movies with {row['from']}+ ratings": (
            f"{row['auc'] or 0:.3f} ({row['ratings']:,})"
        )
        for row in report["by_movie_popularity"]
    }


if __name__ == "__main__":
    columns = {}
    for name in sys.argv[1:] or SHAPES:
        with tempfile.TemporaryDirectory() as scratch:
            columns[name] = measure(name, Path(scratch))
    table = pd.DataFrame(columns).fillna("")
    print_table(["", *table.columns], table.itertuples())
