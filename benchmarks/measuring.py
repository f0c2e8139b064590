"""Timing, and tables in Markdown."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

MATINEE = str(Path(sys.executable).with_name("matinee"))


class Cost(NamedTuple):
    seconds: float
    peak_megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.peak_megabytes:,.0f} MB"


def in_ms(seconds: float) -> str:
    return f"{1000 * seconds:.2f} ms"


def best_of(repeats: int, work: Callable[[], object]) -> float:
    """Seconds of the quickest run, the one that the machine disturbed least."""

    def once() -> float:
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    return min(once() for _ in range(repeats))


def run(*command: object) -> Cost:
    """Measure a whole process. GNU time starts it, or it would inherit this one's peak memory."""
    arguments = ["/usr/bin/time", "--format", "%M", *map(str, command)]
    started = time.perf_counter()
    result = subprocess.run(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    if result.returncode:
        raise SystemExit(f"{' '.join(arguments)} failed:\n{result.stderr}")
    return Cost(time.perf_counter() - started, int(result.stderr.splitlines()[-1]) / 1024)


def peak_megabytes(process: int | str) -> float:
    status = Path(f"/proc/{process}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def print_columns(corner: str, columns: Mapping[str, Mapping[str, Any]]) -> None:
    rows = max(columns.values(), key=len)
    cells = ([row, *(column.get(row, "") for column in columns.values())] for row in rows)
    print_table([corner, *columns], cells)


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print each row as soon as it is measured."""
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
