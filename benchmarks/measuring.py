"""Timing, and tables in Markdown."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

MATINEE = str(Path(sys.executable).with_name("matinee"))


class Cost(NamedTuple):
    seconds: float
    peak_megabytes: float


def best_of(repeats: int, work: Callable[[], object]) -> float:
    """Seconds of the quickest run, the one that the machine disturbed least."""

    def once() -> float:
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    return min(once() for _ in range(repeats))


def run(*command: object) -> Cost:
    """Measure a whole process, from outside."""
    started = time.perf_counter()
    arguments = [str(word) for word in command]
    process = subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    errors = process.stderr.read() if process.stderr else b""
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(arguments)} failed:\n{errors.decode()}")
    return Cost(time.perf_counter() - started, usage.ru_maxrss / 1024)


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print each row as soon as it is measured."""
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
