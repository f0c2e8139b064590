"""Train in a process of its own, whose load, memory and death are no worker's."""

import asyncio
import logging
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from filelock import Timeout

from app.service import schedule, training
from app.service.service import Service
from app.settings import Settings
from ml.errors import MatineeError, TooFewRatingsError
from ml.progress import quiet

log = logging.getLogger("matinee")

NICENESS = 10  # A tenth of a busy core. Any lower, and a busy site would never get a new model.


async def train_if_due(service: Service) -> None:
    """Return when the training has ended. If cancelled, it ends the training."""
    await asyncio.to_thread(schedule.begin_record, service)
    if await asyncio.to_thread(schedule.is_due, service):
        with suppress(Timeout), service.registry.one_scheduler():
            if await asyncio.to_thread(schedule.is_due, service):  # Another may have just done it.
                await _supervise(service)


async def _supervise(service: Service) -> None:
    runs, started = service.registry.runs, time.time()
    runs.require_room()  # A failure that is not on record would be repeated with no pause.
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],  # -P, since many a folder has an `app` of its own.
        env=os.environ | service.settings.as_environment(),
        stdin=subprocess.DEVNULL,
        creationflags=getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0),
    )
    log.info("Training in process %d.", process.pid)
    try:
        _lower_priority(process.pid)
        while process.poll() is None:
            await asyncio.sleep(0.2)
    finally:
        process.kill()
        process.wait()
    if service.registry.is_training():
        return  # The record is now that of a training by hand.
    if runs.latest().started_at < started:
        runs.begin()  # It died before it could, and must still count as a failure.
    if runs.latest().outcome == "running":
        runs.note(outcome="failed", detail=_cause_of_death(process.returncode))
    runs.note(started_at=started)  # With little data, most of its time goes on starting.
    if (run := runs.latest()).outcome == "failed":
        log.error("Keeping the current model: %s", run.detail)


def _cause_of_death(status: int) -> str:
    if status == -9:
        return "The training was killed, most likely for want of memory."
    if status < 0:
        return f"The training was ended by a signal: {signal.strsignal(-status)}."
    return f"The training ended with exit status {status}. The service's log has more."


def _lower_priority(pid: int) -> None:
    """Before its imports, which take seconds and start threads that keep their priority."""
    with suppress(OSError):
        if os.name == "posix":
            os.setpriority(os.PRIO_PROCESS, pid, os.nice(0) + NICENESS)
        # When memory runs out, Linux kills this process and no worker.
        Path(f"/proc/{pid}/oom_score_adj").write_text("1000")


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C is for the server: no traceback here.
    try:
        training.train_home(
            Service(Settings.load()),
            quiet,
            lambda message: print(message, file=sys.stderr),
            unasked=True,
        )
    except TooFewRatingsError:
        pass  # It is on record, and no failure.
    except MatineeError as error:
        sys.exit(str(error))
