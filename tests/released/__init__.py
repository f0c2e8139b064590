"""What each release stored, on generated data, in a folder named after its version."""

from pathlib import Path

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/answers.json"))
