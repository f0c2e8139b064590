"""Progress and notices, which go to standard error so that results can be piped."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from ml.progress import Progress


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Show a bar on a terminal, and elsewhere one line for each stage."""
    if not sys.stderr.isatty():
        stages: set[str] = set()

        def log_stage(stage: str, done: float) -> None:
            if stage not in stages:
                stages.add(stage)
                say(f"{stage}...")

        yield log_stage
        return

    from rich import progress
    from rich.console import Console

    columns = (
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TimeElapsedColumn(),
    )
    console = Console(stderr=True, soft_wrap=True)  # A command in a notice must stay on one line.
    with progress.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=1)
        yield lambda stage, done: bar.update(task, description=stage, completed=done)
