"""What the dearest requests cost everyone else: python -m benchmarks.dearest path/to/ml-1m"""

import io
import json
import resource
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import httpx2

import ml
from benchmarks.load import Served, server
from benchmarks.measuring import MATINEE, peak_megabytes, print_table, run
from benchmarks.workloads import Workloads

MAX_DATA_BYTES = 2 * 1024**3
MAX_SECONDS = 120
HEADER = ["request", "status", "time", "peak memory", "`/health`", "`/predict`", "a write"]
MATCH = "POST /ratings/match"


class Case(NamedTuple):
    route: str
    what: str = ""
    body: Any = None  # Bytes, or what to send as JSON.
    query: str = ""
    copies: int = 1


def zipped(files: dict[str, str]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def uploads(dataset: ml.Dataset) -> Iterator[Case]:
    def export(row: str, rows: int = 19_990, header: str = "Name,Year,Rating,Date") -> bytes:
        return zipped({"ratings.csv": "\n".join([header, *map(row.format, range(rows)), ""])})

    wide_row = "Name,Rating\n" + "," * 65_000 + "\n" + "a,1\n" * 19_990
    yield Case(MATCH, "a row of 65,000 commas", zipped({"ratings.csv": wide_row}))
    yield Case(MATCH, "a zip of 100,000 files", zipped(dict.fromkeys(map(str, range(10**5)), "")))
    yield Case(MATCH, "20 million line ends", zipped({"ratings.csv": "a" + "\r" * 20_000_000}))
    yield Case(MATCH, "dates of 60 KB", export("a,1999,4,2020 {}" + " 1." * 20_000, 300))
    wide = export("a,,4," + ",x{0:x}" * 165, header="Name,Year,Rating,Date" + ",x" * 165)
    yield Case(MATCH, "20 MiB of short cells", wide)
    long = export("{0} " + "The \ufdfa (a) " * 28 + ",1998,4,Jan 31 2020 1:02:03.{0}")
    yield Case(MATCH, "19,990 long unknown titles, written dates", long)
    lists = {
        f"{name}.csv": "Name,Year,Rating,Date\n"
        + "".join(
            f"The {name} of {n} II: A Story,1998,,Jan 31 2020 1:02:03.{n}\n" for n in range(19_990)
        )
        for name in ("watched", "watchlist")
    }
    yield Case(MATCH, "two lists of 19,990 unknown titles, written dates", zipped(lists))
    known = [f'"{movie.title}",{movie.year},4,2020-01-31' for movie in dataset.movies]
    every = "\n".join(["Name,Year,Rating,Date", *known * 5, ""]).encode()
    yield Case("POST /users/ada/ratings/import", "every movie five times", every)


def bodies(dataset: ml.Dataset) -> Iterator[Case]:
    movie_ids = [movie.movie_id for movie in dataset.movies]
    history = Workloads(len(dataset.users), movie_ids).history(len(movie_ids) - 200)
    predict, recommend = "POST /predict", "POST /recommendations"
    yield Case(predict, "10 MiB of nested lists", b"[" + b"[[]]," * 2_000_000 + b"[]]")
    yield Case(predict, "10 MiB of 4,000-digit numbers", {"ratings": [10**4000] * 2600})
    yield Case(
        predict,
        "the longest history, `explain`",
        {"ratings": history, "movie_id": 1, "explain": True},
    )
    group = {"group": [{"ratings": history}] * 20, "explain": True}
    yield Case(recommend, "20 long histories, `explain`", group)
    full = {"group": [{"ratings": [{"movie_id": 1, "rating": 1}] * 19_000}] * 20}
    yield Case(recommend, "10 MiB of ratings, 16 at once", full, copies=16)
    # A rated movie is predicted from the history without it, which costs a fold-in.
    users = dataset.ratings["user_id"]
    rated = dataset.ratings[users.isin(users.value_counts().index[:6])][:10_000]
    pairs = rated[["user_id", "movie_id"]].to_dict("records")
    yield Case("POST /predict/batch", "rated pairs of the longest histories", {"pairs": pairs})
    rows = [{"user_id": f"new-{n}", "movie_id": 1, "rating": 4} for n in range(10_000)]
    yield Case("POST /ratings", "10,000 new users", {"ratings": rows})
    events = [{"user_id": f"new-{n}", "movie_id": 10**6 + n, "kind": "like"} for n in range(10_000)]
    yield Case("POST /events", "10,000 users, each with a new movie", {"events": events})
    synced = [
        {"movie_id": 10**6 + n, "title": f"Film {n} (2020)", "genres": ["Drama"]}
        | {name: [f"{n} {k}" for k in range(30)] for name in ("directors", "cast", "keywords")}
        for n in range(10_000)
    ]
    yield Case("POST /movies", "10,000 with 90 names each", {"movies": synced})
    yield Case("POST /movies", "1.4 million names", {"movies": [{"cast": ["ab"] * 140}] * 10_000})
    clicks = [{"movie_id": movie_id, "kind": "click"} for movie_id in movie_ids] * 5
    yield Case(
        recommend, "every movie clicked five times, `explain`", {"events": clicks, "explain": True}
    )
    padding = b" " * 10_000_000
    for route, body in {
        "POST /users": b"{}",
        "PUT /movies/9000": b'{"title": "%b"}' % (b"a (b)" * 100),
        "PUT /users/ada/ratings/1": b'{"rating": 4}',
    }.items():
        yield Case(route, "padded to 10 MB", body + padding)


def queries(dataset: ml.Dataset) -> Iterator[Case]:
    busiest = f"/users/{dataset.ratings['user_id'].value_counts().index[0]}"
    yield Case(f"GET {busiest}/recommendations", "200, `explain`", query="limit=200&explain=true")
    typos = "+".join(f"misspelt{letter}" for letter in "abcdefghijkl")
    yield Case("GET /movies", "12 typos, 100 genres", query=f"q={typos}" + "&genre=War" * 100)
    names = "&".join(f"{kind}={n}+1" for kind in ("person", "keyword") for n in range(100))
    yield Case("GET /trending", "100 people, 100 keywords", query=f"{names}&limit=1000")
    for path in (
        "/movies",
        "/movies/starters",
        "/movies/1/similar",
        "/genres",
        "/users",
        f"{busiest}/ratings",
        "/users/new-1/events",
    ):
        yield Case(f"GET {path}", "1,000", query="limit=1000")
    yield Case("GET /metrics", "with curves", query="curves=true")
    yield Case("GET /genres", "10,000 parameters", query="&".join(map(str, range(10_000))))
    for path in ("/movies/1", busiest, "/metrics/prometheus", "/ready", "/openapi.json"):
        yield Case(f"GET {path}")
    yield Case("DELETE /users/ada/ratings/1")
    yield Case("DELETE /users/new-0/events/1000000/like")
    yield Case("DELETE /users/ada", "who rated every movie")


def measure(served: Served, case: Case) -> list[str]:
    """Send the request, and meanwhile keep timing three cheap ones."""
    client, (method, path) = served.client, case.route.split()
    content = case.body
    if isinstance(content, dict):
        content = json.dumps(content, separators=(",", ":")).encode()

    def send() -> tuple[str, float]:
        url, headers = f"{path}?{case.query}", {"Content-Type": "application/json"}
        try:
            answer = client.request(
                method, url, content=content, headers=headers, timeout=MAX_SECONDS
            )
            status = str(answer.status_code)
        except httpx2.TransportError as error:
            status = type(error).__name__
        return status, time.perf_counter() - started

    def worst(method: str, path: str, body: Any = None) -> str:
        seconds: list[float] = []
        while not seconds or not all(request.done() for request in sent):
            answer = client.request(method, path, json=body).raise_for_status()
            seconds.append(answer.elapsed.total_seconds())
            time.sleep(0.02)
        return f"{max(seconds) * 1000:,.0f} ms"

    Path(f"/proc/{served.pid}/clear_refs").write_text("5")  # Forgets the peak so far.
    with ThreadPoolExecutor(case.copies + 3) as pool:
        started = time.perf_counter()
        sent = [pool.submit(send) for _ in range(case.copies)]
        probes = [
            pool.submit(worst, "GET", "/health"),
            pool.submit(worst, "POST", "/predict", {"user_id": 1, "movie_id": 2858}),
            pool.submit(worst, "PUT", "/users/probe/ratings/1", {"rating": 4}),
        ]
    statuses, seconds = zip(*(request.result() for request in sent), strict=True)
    return [
        f"`{case.route}` {case.what}".strip(),
        ", ".join(sorted(set(statuses))),
        f"{max(seconds):.2f} s",
        f"{peak_megabytes(served.pid):,.0f} MB",
        *(probe.result() for probe in probes),
    ]


def main(folder: Path, home: Path) -> None:
    dataset = ml.read_dataset(folder)
    cases = [*bodies(dataset), *uploads(dataset), *queries(dataset)]
    with server(MATINEE, "serve", "--home", home, "--port", "{port}") as served:
        resource.prlimit(served.pid, resource.RLIMIT_DATA, (MAX_DATA_BYTES, MAX_DATA_BYTES))
        print_table(HEADER, (measure(served, case) for case in cases))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        run(MATINEE, "import", sys.argv[1], "--home", scratch)
        run(MATINEE, "train", "--home", scratch)
        main(Path(sys.argv[1]), Path(scratch))
