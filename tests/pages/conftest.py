"""What the tests in Chromium share. Each fails on a console error or a request to another host."""

import re
import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from app.access import api_key
from app.settings import Settings
from tests.helpers import program, serving

expect.set_options(timeout=30_000)  # These tests are not of speed.


@pytest.fixture(scope="module")
def browser():
    path = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="module")
def site(sample_home, tmp_path_factory):
    """A client with the key, for one server that a file's tests share."""
    home = shutil.copytree(sample_home, tmp_path_factory.mktemp("site") / "home")
    with serving(home) as server:
        yield server.connect(api_key(Settings(home=home)))


@pytest.fixture
def errors():
    """Console errors. A test that causes one on purpose takes it out."""
    seen = []
    yield seen
    assert seen == []


@pytest.fixture
def serve():
    """Start a server for one test."""
    with ExitStack() as servers:
        yield lambda *arguments, **options: servers.enter_context(serving(*arguments, **options))


@pytest.fixture
def page(browser, errors, serve):
    """It closes before the test's servers stop, or a request still on its way would be an error."""

    def only_local(route):
        if re.match(r"http://127\.0\.0\.1:|file:", route.request.url):
            return route.continue_()
        errors.append(f"request to {route.request.url}")
        return route.abort()

    with browser.new_context() as context:
        context.route("**", only_local)
        page = context.new_page()
        page.on("console", lambda line: line.type == "error" and errors.append(line.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        yield page
