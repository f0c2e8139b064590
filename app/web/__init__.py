"""The pages: static shells whose scripts call the same API as any other client."""

from pathlib import Path

STATIC = Path(__file__).with_name("static")
