"""Runs jobs, and knows which workers are alive."""

import logging
import os
import threading
import uuid
from datetime import timedelta

from django.db import IntegrityError, transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from replygate.apps.jobs.models import Job, Worker
from replygate.apps.jobs.queue import RetryLaterError, job_kinds

logger = logging.getLogger(__name__)

THIS_WORKER = f"{os.getpid()}-{uuid.uuid4().hex[:16]}"
PRESUMED_DEAD_AFTER = timedelta(seconds=20)
SUSPECT_AFTER_CRASHES = 2
MOST_CRASHES = 5  # while workers die often, three in a row befall an innocent job
MOST_FAILURES = 5
LONGEST_BACKOFF = 900


_running: list[Job] = []  # the jobs that this process's threads are really at
_starting = threading.Lock()


def due_jobs() -> QuerySet[Job]:
    return Job.objects.filter(due_at__lte=timezone.now())


def startable_jobs() -> QuerySet[Job]:
    taken = Job.objects.exclude(lock="").exclude(running_on="")
    return due_jobs().filter(running_on="").exclude(lock__in=taken.values("lock"))


def run_job(job_id: int) -> None:
    run_first(Job.objects.filter(pk=job_id, running_on=""))


def run_first(jobs: QuerySet[Job]) -> bool:
    """False when there is none, or another worker has just taken its lock."""
    with _starting:
        job = _start(_without_second_suspect(jobs))
        if job is None:
            return False
        _running.append(job)
    try:
        _run(job)
    finally:
        _running.remove(job)
    return True


def _without_second_suspect(jobs: QuerySet[Job]) -> QuerySet[Job]:
    """Jobs that died together would be retried together, until the one that kills its worker had them all parked."""
    lanes = {job.lane for job in list(_running) if job.crashes >= SUSPECT_AFTER_CRASHES}
    return jobs.exclude(lane__in=lanes, crashes__gte=SUSPECT_AFTER_CRASHES) if lanes else jobs


def free_abandoned_jobs() -> None:
    """A job's end may go unrecorded, for instance when the database restarts under it."""
    with _starting:
        Job.objects.filter(running_on=THIS_WORKER).exclude(pk__in=[job.pk for job in list(_running)]).update(
            running_on=""
        )


def _run(job: Job) -> None:
    kind = job_kinds()[job.name]
    try:
        if job.crashes >= MOST_CRASHES and kind.on_parked:
            kind.on_parked(**job.arguments)
        else:
            kind.handler(**job.arguments)
    except RetryLaterError as retry:
        _postpone(job, retry.seconds or _backoff(job))
    except Exception as error:
        log_failure(f"Job {job.name} {job.arguments}", error)
        if job.failures + 1 < MOST_FAILURES or not kind.on_parked:
            _postpone(job, _backoff(job))
            return
        kind.on_parked(**job.arguments)
        _while_ours(job).delete()
    else:
        _while_ours(job).delete()
        fields = {"job": job.name, "ids": job.arguments, "worker": THIS_WORKER, "crashes": job.crashes}
        logger.info("Job done", extra={"fields": fields})


def log_failure(what: str, error: BaseException) -> None:
    logger.error("%s failed", what, exc_info=error)


def _start(jobs: QuerySet[Job]) -> Job | None:
    try:
        with transaction.atomic():
            if job := jobs.select_for_update(skip_locked=True).order_by("due_at").first():
                Job.objects.filter(pk=job.pk).update(running_on=THIS_WORKER)
            return job
    except IntegrityError:
        return None


def _while_ours(job: Job) -> QuerySet[Job]:
    """A worker that was frozen wakes to find its job with another."""
    return Job.objects.filter(pk=job.pk, running_on=THIS_WORKER)


def _backoff(job: Job) -> float:
    return float(min(5 * 2**job.failures, LONGEST_BACKOFF))


def _postpone(job: Job, seconds: float) -> None:
    due_at = timezone.now() + timedelta(seconds=seconds)
    _while_ours(job).update(due_at=due_at, running_on="", failures=F("failures") + 1)


def beat(*, watches_mailboxes: bool = True) -> None:
    # The database's clock, since machines may disagree about the time.
    if not Worker.objects.filter(pk=THIS_WORKER).update(seen_at=Now()):
        Worker.objects.create(pk=THIS_WORKER, seen_at=Now(), watches_mailboxes=watches_mailboxes)


def silent_workers() -> list[str]:
    return list(Worker.objects.filter(seen_at__lt=Now() - PRESUMED_DEAD_AFTER).values_list("pk", flat=True))


@transaction.atomic
def bury(workers: list[str]) -> None:
    """Frees the jobs of workers that are gone."""
    Worker.objects.filter(pk__in=workers).delete()
    orphans = Job.objects.exclude(running_on="").exclude(running_on__in=Worker.objects.values("pk"))
    orphans.update(running_on="", crashes=F("crashes") + 1)
