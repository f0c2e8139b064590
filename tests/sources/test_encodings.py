import pytest

import ml


def read(tmp_path, user_id, encoding):
    path = tmp_path / "ratings.csv"
    path.write_text(f'user,movie,rating\nbob,1,4\n"{user_id}",2,5\n', encoding)
    return ml.read_dataset(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("user_id", ["✨anna✨", "zoë", "Ω", "铂价池跌", "🎬", "½"])
def test_unicode_is_read_exactly(tmp_path, user_id, encoding):
    assert read(tmp_path, user_id, encoding).ratings["user_id"].tolist() == ["bob", user_id]


@pytest.mark.parametrize(
    ("user_id", "encoding", "shown"),
    [
        ("anna", "utf-8", "ascii"),
        ("✨anna✨", "utf-8", "utf-8, as in '✨anna✨'"),
        ("Léon, José", "cp1252", "Windows-1252, as in 'Léon, José'"),
    ],
)
def test_the_summary_shows_the_encoding_and_a_cell(tmp_path, user_id, encoding, shown):
    assert read(tmp_path, user_id, encoding).notes[0] == f"Read ratings.csv ({shown})"
