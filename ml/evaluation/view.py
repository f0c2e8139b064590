"""Shape a stored report for its reader."""

from typing import Any

_HEADER = ("model_version", "trained_at", "dataset", "like_above", "protocol")


def view(report: dict[str, Any], model: str, *, curves: bool = False) -> dict[str, Any]:
    """Put one model's figures at the top level, and leave the curves out unless asked."""
    models = {
        name: {key: value for key, value in figures.items() if curves or key != "curves"}
        for name, figures in report["models"].items()
    }
    header = {key: report[key] for key in _HEADER}
    return {"model": model} | header | models[model] | report | {"models": models}
