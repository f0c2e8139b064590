"""The folder of saved models, and the files in it that point to those in use."""

from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from app.files import replacing
from app.store.runs import RunLog
from ml.durable import remove_folder
from ml.errors import ArtifactError
from ml.recommender.artifact import read_manifest
from ml.recommender.loading import load_model
from ml.recommender.model import Model

_VERSION_PATTERN = "[0-9]" * 8 + "-*-????"  # Nothing else in the folder is ever pruned.
VERSIONS_KEPT = 3  # Beside those in use, if they are older.
# The model that answers, and the last such that learned from published data alone.
POINTERS = ACTIVE, PUBLISHED = "ACTIVE", "PUBLISHED"
_NEWEST_ACTIVATED = "NEWEST_ACTIVATED"


class Registry:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.borrowed_file = folder / "borrowed.npz"
        self.runs = RunLog(folder)

    def versions(self) -> list[str]:
        """Oldest first."""
        return sorted(path.name for path in self.folder.glob(_VERSION_PATTERN))

    def version(self, pointer: str = ACTIVE) -> str | None:
        try:
            return (self.folder / pointer).read_text(errors="replace").strip() or None
        except FileNotFoundError:
            return None

    def describe(self, version: str) -> dict[str, Any]:
        """A model's settings and report, without loading its arrays."""
        described: dict[str, Any] = read_manifest(self.folder / version)["model"]
        return described

    def load(self, version: str, data_fingerprint: str | None) -> Model:
        model = load_model(self.folder / version)
        if model.data_fingerprint != data_fingerprint:
            raise ArtifactError(
                f"{self.folder / version} was trained on {model.report['dataset']['name']}, "
                "which is not the data that this database holds."
            )
        return model

    def one_trainer(self) -> FileLock:
        """Hold this to add or prune models. It dies with its process."""
        self.folder.mkdir(parents=True, exist_ok=True)
        return FileLock(self.folder / ".train.lock")

    def one_scheduler(self) -> FileLock:
        """Hold this to start a trainer and to watch over it. It raises Timeout if another does."""
        return FileLock(self.folder / ".schedule.lock", timeout=0)

    def is_training(self) -> bool:
        try:
            with self.one_trainer().acquire(timeout=0):
                return False
        except Timeout:
            return True

    def prune(self) -> None:
        """Remove old versions, and drafts that a crash left. Workers keep what they have mapped."""
        old = set(self.versions()[:-VERSIONS_KEPT]) - set(map(self.version, POINTERS))
        for path in (
            *(self.folder / str(version) for version in old),
            *self.folder.glob(".*.draft"),
        ):
            remove_folder(path)

    def add(self, model: Model) -> None:
        if not self.version(_NEWEST_ACTIVATED) and self.version():
            self.point(_NEWEST_ACTIVATED, self._newest_activated())
        model.save(self.folder / model.version)

    def activate(self, version: str) -> None:
        newest = max(version, self._newest_activated() if self.version() else version)
        self.point(ACTIVE, version)
        self.point(_NEWEST_ACTIVATED, newest)

    def is_rolled_back(self) -> bool:
        return (active := self.version()) is not None and active < self._newest_activated()

    def _newest_activated(self) -> str:
        """0.1.0 kept no note of it. There, take it to be the newest of all."""
        return self.version(_NEWEST_ACTIVATED) or max(self.versions(), default="")

    def point(self, pointer: str, version: str) -> None:
        with replacing(self.folder / pointer) as draft:
            draft.write_text(f"{version}\n")
