import os
import shutil
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from hypothesis import settings as hypothesis_settings

import ml
from app.access import api_key
from app.main import create_app
from app.service.importing import import_source
from app.service.service import Service
from app.settings import Settings
from app.store import copies
from ml.progress import quiet
from tests import postgresql
from tests.helpers import absent

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None
)
hypothesis_settings.load_profile("seeded")

TEST_DATA = os.environ.get("MATINEE_TEST_DATA")


@pytest.fixture(scope="session", autouse=True)
def clean_environment():
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("MATINEE_")]:
            patch.delenv(name)
        patch.delenv("PORT", raising=False)
        patch.setenv("MATINEE_DOWNLOAD_URL", "http://127.0.0.1:9")  # Nothing listens there.
        patch.setenv("MATINEE_RETRAIN", "off")  # Or a model could change under any slow test.
        patch.setenv("NO_PROXY", "127.0.0.1")
        yield


@pytest.fixture(scope="session")
def movielens():
    if not TEST_DATA or not (Path(TEST_DATA) / "ml-1m").is_dir():
        absent("MATINEE_TEST_DATA does not name a folder of MovieLens editions")
    return Path(TEST_DATA).resolve()


@pytest.fixture(scope="session")
def ml_1m(movielens):
    return ml.read_dataset(movielens / "ml-1m")


@pytest.fixture(scope="session")
def ml_1m_model(ml_1m):
    return ml.train(ml_1m)


@pytest.fixture(scope="session")
def sample():
    return ml.sample_dataset()


@pytest.fixture(scope="session")
def model(sample):
    return ml.train(sample)


@pytest.fixture(scope="session")
def sample_home(tmp_path_factory, model):
    """A home with the sample and its model. Tests use copies."""
    service = Service(Settings(home=tmp_path_factory.mktemp("sample-home")))
    import_source(service.settings, service.database, "sample", quiet)
    service.registry.add(model)
    service.activate(model.version)
    service.database.close()
    return service.settings.home


@pytest.fixture
def home(sample_home, tmp_path):
    return Path(shutil.copytree(sample_home, tmp_path / "100% my home"))


@pytest.fixture(scope="session")
def cluster(sample_home):
    """A PostgreSQL server of the tests' own, with a database `sample` to copy."""
    with postgresql.started() as cluster:
        settings = Settings(home=sample_home, database_url=cluster.create("sample"))
        copies.copy_to_postgresql(settings, quiet)
        yield cluster


@pytest.fixture(params=["sqlite", "postgresql"])
def use_database(request, monkeypatch):
    """Run the test on each database. Call this to point the environment at a fresh one."""

    def use(template="template1"):
        if request.param == "postgresql":
            url = request.getfixturevalue("cluster").create(template=template)
            monkeypatch.setenv("MATINEE_DATABASE_URL", url)
            monkeypatch.setenv("MATINEE_API_KEY", "key-of-the-tests")

    return use


@pytest.fixture
def settings(home):
    return Settings(home=home)


@pytest.fixture
def client(settings):
    """A caller with no key."""
    with TestClient(create_app(settings)) as client:
        yield client


@pytest.fixture
def owner(settings):
    """A caller with the key, served by a worker of its own."""
    headers = {"Authorization": f"Bearer {api_key(settings)}"}
    with TestClient(create_app(settings), headers=headers) as client:
        yield client
