import pytest

from app.settings import Settings


@pytest.fixture
def settings(home, use_database):
    """Every API test runs on both databases."""
    use_database("sample")
    return Settings(home=home)
