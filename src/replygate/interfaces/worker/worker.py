"""A worker's life: its turn on SQLite, its heartbeat, and the loops that feed it."""

import gc
import threading
import time
from collections.abc import Callable

from django.conf import settings
from django.db import close_old_connections, connections
from filelock import FileLock, Timeout

from replygate.apps.inbox.connections import close_connections
from replygate.apps.jobs.models import Worker as WorkerRow
from replygate.apps.jobs.queue import schedule_periodic_jobs, work_waiting
from replygate.apps.jobs.running import THIS_WORKER, beat, bury, free_abandoned_jobs, log_failure, silent_workers
from replygate.interfaces.worker.watching import Watchers

HEARTBEAT_SECONDS = 3
HOUSEKEEPING_SECONDS = 2
PRUNING_SECONDS = 20
JOB_POLL_SECONDS = 0.25
GRACE_SECONDS = 20


class Worker:
    def __init__(self, *, watches_mailboxes: bool = True) -> None:
        self.ready = threading.Event()
        self._watches_mailboxes = watches_mailboxes
        self._stopping = threading.Event()
        self._turn = None if settings.DATABASE_URL else FileLock(settings.HOME / "worker.lock", thread_local=False)
        self._loops: list[threading.Thread] = []

    def try_start(self) -> bool:
        """False while another process works on the same SQLite file. That one then does all the work."""
        if self._turn:
            try:
                self._turn.acquire(blocking=False)
            except Timeout:
                return False
            # The lock proves that every other worker is dead.
            bury(list(WorkerRow.objects.values_list("pk", flat=True)))
        from replygate.interfaces.worker import engine

        self._beat()
        self._repeat(self._beat, lambda: self._stopping.wait(HEARTBEAT_SECONDS))
        engine.launch()
        gc.freeze()  # or every full collection would walk all that has been imported
        self._repeat(engine.ask_for_turns, _wait_for_work)
        self._repeat(engine.prune, lambda: self._stopping.wait(PRUNING_SECONDS))
        self._repeat(_keep_house, lambda: self._stopping.wait(HOUSEKEEPING_SECONDS))
        if self._watches_mailboxes:
            self._repeat(Watchers(self._stopping).take_fair_share, lambda: self._stopping.wait(1))
        self.ready.set()
        return True

    def start(self) -> None:
        """Returns at once, and works in the background as soon as it is this process's turn."""
        threading.Thread(target=self._await_turn, name="worker-start", daemon=True).start()

    def stop(self) -> None:
        """Lets running jobs finish, so that a restart leaves no send unknown."""
        self._stopping.set()
        if not self.ready.is_set():
            return
        from replygate.interfaces.worker import engine

        work_waiting.set()
        for loop in self._loops:
            loop.join()
        engine.shut_down(GRACE_SECONDS)
        close_connections()
        close_old_connections()  # this thread's has been idle since the start, and the database may have dropped it
        bury([THIS_WORKER])

    def _beat(self) -> None:
        beat(watches_mailboxes=self._watches_mailboxes)

    def _await_turn(self) -> None:
        while not self._stopping.is_set() and not self.try_start():
            time.sleep(0.5)

    def _repeat(self, step: Callable[[], None], pause: Callable[[], object]) -> None:
        def loop() -> None:
            while not self._stopping.is_set():
                try:
                    step()
                except Exception as error:
                    log_failure(step.__name__, error)
                    close_old_connections()
                    self._stopping.wait(1)
                pause()
            connections.close_all()

        self._loops.append(threading.Thread(target=loop, name=step.__name__, daemon=True))
        self._loops[-1].start()


def _wait_for_work() -> None:
    work_waiting.wait(JOB_POLL_SECONDS)
    work_waiting.clear()


def _keep_house() -> None:
    bury(silent_workers())
    free_abandoned_jobs()
    schedule_periodic_jobs()
