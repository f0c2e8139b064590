"""The folder of saved models, and the files in it that point to those in use."""

from pathlib import Path
from typing import Any

from filelock import FileLock

from app.files import replacing
from ml.durable import remove_folder
from ml.errors import ArtifactError
from ml.recommender.artifact import read_manifest
from ml.recommender.loading import load_model
from ml.recommender.model import Model

_VERSION_PATTERN = "[0-9]" * 8 + "-*-????"  # Nothing else in the folder is ever pruned.
VERSIONS_KEPT = 3  # Beside those in use, if they are older.
# The model that answers, and the last such that learned from published data alone.
POINTERS = ACTIVE, PUBLISHED = "ACTIVE", "PUBLISHED"


class Registry:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.borrowed_file = folder / "borrowed.npz"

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

    def prune(self) -> None:
        """Remove old versions, and drafts that a crash left. Workers keep what they have mapped."""
        old = set(self.versions()[:-VERSIONS_KEPT]) - set(map(self.version, POINTERS))
        for path in (
            *(self.folder / str(version) for version in old),
            *self.folder.glob(".*.draft"),
        ):
            remove_folder(path)

    def add(self, model: Model) -> None:
        model.save(self.folder / model.version)

    def point(self, pointer: str, version: str) -> None:
        with replacing(self.folder / pointer) as draft:
            draft.write_text(f"{version}\n")
