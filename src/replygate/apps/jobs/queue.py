"""Enqueueing by name, so that a lower app can cause something in a higher one. An app's jobs.py names its jobs."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from typing import Any, Literal

from django.db import transaction
from django.utils import timezone
from django.utils.module_loading import autodiscover_modules

from replygate.apps.jobs.models import Job

Handler = Callable[..., None]
# Each lane has its own slots, so a flood of cases or a slow LLM delays no delivery.
Lane = Literal["cases", "mail", "chat", "background"]

work_waiting = threading.Event()


@dataclass(frozen=True)
class JobKind:
    handler: Handler
    lane: Lane
    every: float | None
    on_parked: Handler | None


class RetryLaterError(Exception):
    """An expected fault, such as a server that is down. The job is tried again for as long as it raises this."""

    def __init__(self, seconds: float | None = None) -> None:
        self.seconds = seconds


_kinds: dict[str, JobKind] = {}


def job(
    name: str, *, lane: Lane = "background", every: float | None = None, on_parked: Handler | None = None
) -> Callable[[Handler], Handler]:
    """Names a handler, which must be safe to repeat. on_parked runs instead once it has crashed or failed too often."""

    def register(handler: Handler) -> Handler:
        _kinds[name] = JobKind(handler, lane, every, on_parked)
        return handler

    return register


@cache
def job_kinds() -> dict[str, JobKind]:
    autodiscover_modules("jobs")
    return _kinds


def enqueue(
    name: str, organization_id: int | None, *, lock: str = "", delay: float = 0, once: bool = False, **ids: Any
) -> None:
    """With once, nothing is added while the same job still waits to start."""
    same = {"name": name, "organization_id": organization_id, "lock": lock, "arguments": ids}
    with transaction.atomic(savepoint=False):
        # The row lock keeps that job from starting before our change is committed.
        if once and Job.objects.filter(**same, running_on="").select_for_update().exists():
            return
        Job.objects.create(**same, lane=job_kinds()[name].lane, due_at=timezone.now() + timedelta(seconds=delay))
        transaction.on_commit(work_waiting.set)


def schedule_periodic_jobs() -> None:
    planned = set(Job.objects.filter(organization_id=None).values_list("name", flat=True))
    for name, kind in job_kinds().items():
        if kind.every and name not in planned:
            enqueue(name, None, lock=name, delay=kind.every, once=True)
