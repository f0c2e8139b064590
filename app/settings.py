"""Settings, from MATINEE_* environment variables. A command's flags win over them."""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from app.errors import SettingsError
from ml.classifier_names import BLEND, ClassifierName
from ml.sources.editions import SAMPLE

WRITE_WAIT_SECONDS = 600  # Longer than the largest import holds its locks.
# Names a folder where worker processes pool their request counts.
SHARED_METRICS_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
DEFAULT_PORT = 8000


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="MATINEE_", env_ignore_empty=True)

    home: Path = Path("data")
    data: str | None = None
    borrow: str | None = None
    database_url: str | None = Field(None, repr=False)
    models_dir: Path | None = None
    model: ClassifierName = BLEND
    retrain: Literal["auto", "off"] = "auto"
    cluster: str | None = None
    api_key: str | None = Field(None, repr=False, pattern=r"^[!-~]+$")
    public: bool | None = None
    host: str = "127.0.0.1"
    port: Annotated[int, Field(ge=0, le=65535)] = DEFAULT_PORT
    workers: Annotated[int, Field(ge=1)] = 1
    root_path: str = ""
    cors_origins: str = ""  # Comma-separated.
    download_url: str | None = None
    in_container: bool = False  # Set by the Dockerfile, so that advice is given as `docker run`.

    @classmethod
    def load(cls, **flags: Any) -> "Settings":
        given = {name: value for name, value in flags.items() if value is not None}
        names = {name: f"--{name}" for name in given}
        if "port" not in given:
            names["port"] = _port_variable()
            given["port"] = os.environ.get(names["port"]) or DEFAULT_PORT
        try:
            settings = cls(**given)
        except ValidationError as error:
            problem = error.errors()[0]
            name = str(problem["loc"][0])
            given_as = names.get(name, f"MATINEE_{name.upper()}")
            raise SettingsError(f"{given_as}: {problem['msg']}.") from None
        chose_place = settings.model_fields_set & {"home", "database_url"}
        return settings.for_sample() if settings.data == SAMPLE and not chose_place else settings

    @field_validator("home", "models_dir")
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        return path and path.expanduser().resolve()

    @field_validator("root_path")
    @classmethod
    def _as_prefix(cls, prefix: str) -> str:
        return f"/{prefix.strip('/')}".rstrip("/")

    @field_validator("cors_origins")
    @classmethod
    def _as_browsers_send_them(cls, listed: str) -> str:
        origins = [one.strip().rstrip("/").lower() for one in listed.split(",") if one.strip()]
        for origin in origins:
            if not re.fullmatch(r"\*|[a-z][a-z0-9+.-]*://[^/\s*?#@]+", origin):
                raise ValueError(f"{origin!r} is not an origin, such as https://example.org")
        return ",".join(origins)

    @property
    def models_folder(self) -> Path:
        return self.models_dir or self.home / "models"

    @property
    def sqlite_file(self) -> Path:
        return self.home / "matinee.db"

    @property
    def key_file(self) -> Path:
        return self.home / "api-key"

    @property
    def own_paths(self) -> list[Path]:
        """What the home cannot do without."""
        return [self.key_file, self.models_folder, *self.home.glob(f"{self.sqlite_file.name}*")]

    @property
    def uses_postgresql(self) -> bool:
        return (self.database_url or "").startswith("postgres")

    def for_sample(self) -> "Settings":
        """The sample has a home of its own, so that it never mixes with real ratings."""
        own = {"home": self.home / SAMPLE, "database_url": None, "models_dir": None}
        return self.model_copy(update=own | {"data": SAMPLE})

    def command(self, *words: str, home: Path | None = None) -> str:
        """Spell out a command so that it can be pasted into any folder's shell."""
        return shlex.join([_program(), *words, "--home", str(home or self.home)])

    def as_environment(self) -> dict[str, str]:
        """To pass these settings on to other processes."""
        return {f"MATINEE_{name.upper()}": "" if one is None else str(one) for name, one in self}


def _port_variable() -> str:
    """Hosting services set PORT. Kubernetes sets MATINEE_PORT to a URL for a Service "matinee"."""
    own = os.environ.get("MATINEE_PORT")
    return "MATINEE_PORT" if own and not re.match(r"(tcp|udp|sctp)://", own) else "PORT"


def _program() -> str:
    script = Path(sys.argv[0]).absolute()
    needs_path = script.stem == "matinee" and str(script) != shutil.which("matinee")
    return str(script) if needs_path else "matinee"
