"""Docs that go stale fail the build."""

import re
from pathlib import Path

import pytest
import typer

from app.cli.main import cli
from app.settings import Settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def page(name):
    return (ROOT / "docs" / name).read_text()


def test_every_route_is_documented(client):
    paths = client.get("/openapi.json").json()["paths"]
    routes = [f"`{method.upper()} {path}`" for path, methods in paths.items() for method in methods]
    assert [route for route in routes if route not in page("api.md")] == []


def test_every_command_option_and_setting_is_documented():
    commands = typer.main.get_command(cli).commands
    names = [f"matinee {name}" for name in commands]
    names += [o for c in commands.values() for p in c.params for o in p.opts if o.startswith("--")]
    names += [f"MATINEE_{name.upper()}" for name in Settings.model_fields]
    assert [name for name in names if name not in page("commands.md")] == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", path.read_text()):
        assert (path.parent / target).exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", (path.parent / target).read_text())
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_the_python_example_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"(?s)```python\n(.*?)```", page("python.md"))[1], {})
    assert capsys.readouterr().out.endswith("new_movie\n")
