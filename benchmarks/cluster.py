"""Train on two Dask workers on loopback: python -m benchmarks.cluster path/to/ml-1m

The generated data has the largest edition's catalogue, and twice the entries that a sample holds.
"""

import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from distributed import Client, LocalCluster

from app.service import training
from app.service.service import Service
from app.settings import Settings
from benchmarks.measuring import MATINEE, peak_megabytes, print_columns, run
from benchmarks.scale import generate
from ml.data.cluster import OnCluster
from ml.progress import quiet

SHAPE = 25_000, 87_000, 4_000_000


@contextmanager
def watching() -> Iterator[tuple[list[float], list[int]]]:
    """Note the wait for each sum, and the bytes that had crossed the loopback at each sweep."""
    waits: list[float] = []
    sent: list[int] = []
    plain_sum = OnCluster.sum

    def watched(self: Any, statistic: Any, *arguments: Any) -> Any:
        started = time.perf_counter()
        total = plain_sum(self, statistic, *arguments)
        waits.append(time.perf_counter() - started)
        if statistic.__name__ == "statistics":
            sent.append(int(Path("/sys/class/net/lo/statistics/tx_bytes").read_text()))
        return total

    with patch.object(OnCluster, "sum", watched):
        yield waits, sent


def column(home: Path, on_cluster: bool) -> dict[str, str]:
    with (
        LocalCluster(
            n_workers=2 * on_cluster, threads_per_worker=1, dashboard_address=None
        ) as dask,
        Client(dask) as client,
        watching() as (waits, sent),
    ):
        address = dask.scheduler_address if on_cluster else None
        service, started = Service(Settings.load(home=home, cluster=address)), time.perf_counter()
        report = training.train_home(service, quiet, lambda _: None, full=True)[0].report
        seconds = time.perf_counter() - started
        peaks = client.run(peak_megabytes, "self").values() if on_cluster else ()
    ranking: Any = report["ranking"]
    figures = {
        "AUC": f"{report['models']['blend']['auc']:.4f}",
        "RMSE": f"{report['models']['blend']['rmse']:.4f}",
        "NDCG@10": f"{ranking['ndcg']:.4f}",
        "training": f"{seconds:.0f} s",
    }
    if on_cluster:
        figures["of that, not spent waiting for a sum"] = f"{seconds - sum(waits):.0f} s"
        figures["sweeps"] = str(len(sent))
        figures["bytes sent in a sweep"] = f"{np.median(np.diff(sent)) / 1e6:,.0f} MB"
        figures["a worker's peak memory"] = f"{max(peaks):,.0f} MB"
    return figures


def main(ml_1m: Path, scratch: Path) -> None:
    real, generated = scratch / "real", scratch / "generated"
    generated.mkdir()
    generate(SHAPE, generated)
    run(MATINEE, "import", ml_1m, "--home", real)
    run(MATINEE, "import", generated, "--home", generated)
    columns = {
        "ml-1m, one machine": column(real, False),
        "ml-1m, two workers": column(real, True),
        "4 million on 87,000 movies, two workers": column(generated, True),
    }
    print_columns("", columns)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
