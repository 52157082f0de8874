"""Runs jobs on DBOS, which shares out the workers' slots.

A workflow is a turn: for a short while, one slot works through one organization's jobs in one lane. Our rows are the
truth, so a lost turn loses nothing. A workflow for each job would cost more than most jobs do.
"""

import sqlite3
import threading
import time
from contextlib import closing
from datetime import timedelta

from dbos import DBOS, DBOSConfig, SetEnqueueOptions, WorkflowSerializationFormat
from django.conf import settings
from django.db import close_old_connections
from django.db.models import Count
from django.utils import timezone

from replygate.apps.jobs.queue import Lane, work_waiting
from replygate.apps.jobs.running import THIS_WORKER, run_first, startable_jobs

# Slots in all, and for one organization, so that its flood or its slow LLM starves no other.
SLOTS: dict[Lane, tuple[int, int]] = {"cases": (8, 3), "mail": (8, 4), "chat": (4, 2), "background": (4, 2)}
TURN_SECONDS = 3
BACKLOG, BACKLOG_PAUSE_SECONDS = 10, 0.4
FORGET_TURNS_AFTER = timedelta(hours=6)

_stopping = threading.Event()


@DBOS.workflow(name="turn", serialization_type=WorkflowSerializationFormat.PORTABLE)
def _turn(lane: str, organization_id: int | None) -> None:
    close_old_connections()
    ends_at, has_worked = time.monotonic() + TURN_SECONDS, False
    while time.monotonic() < ends_at and not _stopping.is_set():
        if not run_first(startable_jobs().filter(lane=lane, organization_id=organization_id)):
            break
        has_worked = True
    # After an empty turn there is no haste. Its job may be locked by a long transaction, and we would only spin.
    if has_worked:
        work_waiting.set()


def launch() -> None:
    on_postgres = bool(settings.DATABASE_URL)
    config: DBOSConfig = {
        "name": "replygate",
        "system_database_url": settings.DATABASE_URL.replace("postgres://", "postgresql://", 1) or _sqlite_url(),
        # Pinned, or an upgrade would strand work in flight.
        "application_version": "2",
        # On SQLite one process works at a time, and under a constant id it resumes its predecessor's work.
        "executor_id": THIS_WORKER if on_postgres else "local",
        "sys_db_pool_size": 6,
        "use_listen_notify": False,
        "log_level": "ERROR",
    }
    _stopping.clear()
    DBOS(config=config)
    DBOS.launch()
    for lane, (slots, share) in SLOTS.items():
        DBOS.register_queue(lane, worker_concurrency=slots, partition_worker_concurrency=share, polling_interval_sec=5)


def shut_down(grace_seconds: int) -> None:
    _stopping.set()
    DBOS.destroy(workflow_completion_timeout_sec=grace_seconds)


def ask_for_turns() -> None:
    """Wherever jobs wait, one turn waits for a slot. So a flood is never in line ahead of someone else's job."""
    waiting = list(startable_jobs().values_list("lane", "organization_id").annotate(Count("pk")))
    if not waiting:
        return
    in_line = DBOS.list_workflows(name="turn", status="ENQUEUED", load_input=False, load_output=False)
    asked = {(turn.queue_name, turn.queue_partition_key) for turn in in_line}
    for lane, organization_id, _ in waiting:
        if (lane, str(organization_id)) not in asked:
            with SetEnqueueOptions(queue_partition_key=str(organization_id)):
                DBOS.enqueue_workflow(lane, _turn, lane, organization_id)
    for lane in {lane for lane, *_ in waiting}:
        DBOS.wake_queue(lane)
    if sum(count for *_, count in waiting) > BACKLOG:
        # Busy workers gain nothing from haste here, and fewer turns with more jobs in each cost less.
        _stopping.wait(BACKLOG_PAUSE_SECONDS)


def prune() -> None:
    """A dead worker's turns never finish, so they go by their age."""
    long_ago = (timezone.now() - FORGET_TURNS_AFTER).isoformat()
    finished = DBOS.list_workflows(status=["SUCCESS", "ERROR"], limit=2000, load_input=False, load_output=False)
    forgotten = DBOS.list_workflows(end_time=long_ago, limit=2000, load_input=False, load_output=False)
    if turns := {turn.workflow_id for turn in (*finished, *forgotten)}:
        DBOS.delete_workflows(list(turns))


def _sqlite_url() -> str:
    path = settings.HOME / "workflows.sqlite3"
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA journal_mode=WAL")
    return f"sqlite:///{path}"
