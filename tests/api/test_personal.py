import io
import zipfile

import pytest

from tests.helpers import ALIEN, IMDB, LETTERBOXD, MATRIX

MATCHED = [
    {"movie_id": MATRIX, "rating": 4.5, "rated_at": "2024-01-31T00:00:00Z"},
    {"movie_id": ALIEN, "rating": 0.5, "rated_at": "2024-02-01T00:00:00Z"},
]
LIST = "Date,Name,Year,Letterboxd URI\n2024-03-01,{},url\n"


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


@pytest.mark.parametrize(
    ("export", "reasons"),
    [
        (LETTERBOXD, ["not_found"]),
        (
            zipped({"deleted/ratings.csv": "", "diary.csv": "", "ratings.csv": LETTERBOXD}),
            ["not_found"],
        ),
        (IMDB, ["not_a_film"]),
    ],
    ids=["letterboxd", "its zip", "imdb"],
)
def test_matching_needs_no_key_and_gives_an_inline_history(client, export, reasons):
    answer = client.post("/ratings/match", content=export).json()
    assert answer["ratings"] == MATCHED
    assert [row["reason"] for row in answer["unmatched"]] == reasons
    assert answer["advice"] is None
    assert client.post("/recommendations", json={"ratings": answer["ratings"]}).is_success


def test_importing_stores_the_matches_and_keeps_newer_ratings(owner):
    owner.put(f"/users/ada/ratings/{ALIEN}", json={"rating": 5})
    answer = owner.post("/users/ada/ratings/import", content=LETTERBOXD).json()
    assert (answer["imported"], answer["kept"]) == (1, 1)
    assert answer["unmatched"][0]["candidates"][0]["title"] == "Jaws (1975)"
    stored = owner.get("/users/ada/ratings").json()["items"]
    assert [(row["movie_id"], row["rating"]) for row in stored] == [(ALIEN, 5), (MATRIX, 4.5)]
    undated = "Const,Name,Year,Rating\n" + f"tt{'1' * 5000},Alien,1979,1\n"
    assert owner.post("/users/ada/ratings/import", content=undated).json()["kept"] == 1
    assert owner.post("/users/1/ratings/import", content=LETTERBOXD).status_code == 409


def test_mostly_newer_films_bring_advice(client):
    export = LETTERBOXD + "".join(f"2024-03-01,Film {n},2025,url,4\n" for n in range(5))
    assert (
        "matinee serve --data ml-32m"
        in client.post("/ratings/match", content=export).json()["advice"]
    )


@pytest.mark.parametrize(
    ("content", "status", "named"),
    [
        (b"", 422, "is empty"),
        (b"PK\x03\x04junk", 422, "damaged"),
        ("Date,Name,Year,Letterboxd URI\n2024-01-31,Alien,1979,url\n", 422, "name the file"),
        (LETTERBOXD + "2024-02-03,Alien,1979,url,great\n", 422, "line 5"),
        (LETTERBOXD + "2024-02-03,Alien,1979,url,4\n" * 20_000, 413, "20,000"),
        (zipped({"ratings.csv": " " * 30_000_000}), 413, "limit"),
    ],
    ids=["empty", "bad zip", "watched.csv", "bad rating", "too many rows", "unpacks too large"],
)
def test_a_bad_upload_is_named_and_stores_nothing(owner, content, status, named):
    response = owner.post("/users/ada/ratings/import", content=content)
    assert (response.status_code, named in response.text) == (status, True), response.text
    assert owner.get("/users/ada").status_code == 404


def test_an_export_brings_back_nothing_deleted_unless_asked(owner):
    def load(**options):
        answer = owner.post("/users/ada/ratings/import", content=LETTERBOXD, params=options).json()
        return answer["imported"], answer["deleted"]

    load()
    owner.delete(f"/users/ada/ratings/{ALIEN}")
    assert load() == (1, 1)
    owner.delete("/users/ada")
    assert load() == (0, 2)
    assert owner.get("/users/ada").status_code == 404
    assert load(restore_deleted=True) == (2, 0)


def test_a_list_gives_inline_events_that_are_never_recommended(client):
    export = LIST.format("Alien,1979") + "2024-03-02,Jaws 2,1976,url\n"
    answer = client.post("/ratings/match?name=watched.csv", content=export).json()
    assert answer["events"] == [{"movie_id": ALIEN, "kind": "watch", "at": "2024-03-01T00:00:00Z"}]
    assert ([m["movie_id"] for m in answer["event_movies"]], answer["movies"]) == ([ALIEN], [])
    (missed,) = answer["unmatched"]
    assert (missed["kind"], missed["at"]) == ("watch", "2024-03-02T00:00:00Z")
    assert missed["candidates"][0]["title"] == "Jaws (1975)"

    def picks(events):
        body = {"ratings": MATCHED[:1], "events": events, "limit": 1000}
        return [
            pick["movie_id"] for pick in client.post("/recommendations", json=body).json()["items"]
        ]

    assert ALIEN in picks([])
    assert ALIEN not in picks(answer["events"])


def test_events_are_stored_once_and_stay_deleted(owner):
    export = zipped(
        {"watched.csv": LIST.format("Alien,1979"), "watchlist.csv": LIST.format("The Matrix,1999")}
    )

    def load(**options):
        answer = owner.post("/users/ada/ratings/import", content=export, params=options).json()
        return answer["events"], answer["deleted_events"]

    assert load() == load() == ({"watch": 1, "watchlist": 1}, 0)
    assert owner.get("/users/ada/events").json()["total"] == 2
    owner.delete(f"/users/ada/events/{MATRIX}/watchlist").raise_for_status()
    assert load() == ({"watch": 1}, 1)
    assert load(restore_deleted=True) == ({"watch": 1, "watchlist": 1}, 0)


@pytest.mark.parametrize("order", [1, -1], ids=["stars first", "heart first"])
def test_a_heart_never_replaces_stars(owner, order):
    files = [("ratings.csv", LETTERBOXD), ("likes.csv", LIST.format("Alien,1979"))]
    for name, content in files[::order]:
        owner.post(f"/users/ada/ratings/import?name={name}", content=content).raise_for_status()
    owner.post("/users/bob/ratings/import", content=LETTERBOXD)
    ada, bob = (owner.get(f"/users/{who}/recommendations").json() for who in ("ada", "bob"))
    assert ada["items"] == bob["items"]


def test_an_undated_export_out_of_ten_can_be_corrected(owner):
    for score in (9, 3):
        export = f"Title,Year,Rating\nAlien,1979,{score}\n"
        owner.post("/users/ada/ratings/import?scale=10", content=export).raise_for_status()
        (stored,) = owner.get("/users/ada/ratings").json()["items"]
        assert (stored["rating"], stored["rated_at"]) == (score / 2, None)
