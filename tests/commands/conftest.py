import sys
from typing import NamedTuple

import pytest

from app.cli.main import main


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def matinee(monkeypatch, capsys):
    """Run a command in this process, which saves importing everything again."""

    def run(*arguments, home, status=0):
        monkeypatch.setattr(sys, "argv", ["matinee", *map(str, arguments), "--home", str(home)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main()
        result = Result(stopped.value.code, *capsys.readouterr())
        assert result.status in (status if isinstance(status, tuple) else (status,)), result.err
        return result

    return run
