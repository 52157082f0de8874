import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from types import SimpleNamespace
from unittest.mock import patch

import pytest

from replygate.adapters.providers.base import TemporaryError
from replygate.apps.inbox import sync
from replygate.apps.jobs.models import Job
from replygate.apps.jobs.queue import JobKind, enqueue, job_kinds
from replygate.apps.jobs.running import THIS_WORKER, bury, free_abandoned_jobs, run_first, startable_jobs


def run_as_a_job(handler):
    with patch.dict(job_kinds(), {"trial": JobKind(handler, "background", None, None)}):
        enqueue("trial", None)
        assert run_first(startable_jobs())


def test_a_worker_that_was_presumed_dead_leaves_its_job_to_the_one_that_took_over(db):
    run_as_a_job(lambda: Job.objects.update(running_on="another"))
    assert Job.objects.get().running_on == "another"


def test_a_job_that_is_under_way_is_not_taken_for_abandoned(db):
    seen = []
    run_as_a_job(lambda: (free_abandoned_jobs(), seen.append(Job.objects.get().running_on)))
    assert seen == [THIS_WORKER]


def test_a_job_whose_lock_is_taken_holds_up_no_other(db):
    Job.objects.create(name="trial", lock="a", running_on="another")
    _, free = (Job.objects.create(name="trial", lock=lock) for lock in "ab")
    assert list(startable_jobs()) == [free]


def test_a_job_that_kills_its_workers_is_parked_without_the_jobs_beside_it(db):
    done, parked = [], []

    def handle(number):
        run_first(startable_jobs())  # as another thread would, meanwhile
        if number == 2:
            raise SystemExit
        done.append(number)

    with patch.dict(job_kinds(), {"trial": JobKind(handle, "cases", None, lambda number: parked.append(number))}):
        for number in range(3):
            enqueue("trial", None, number=number)
        while Job.objects.exists():
            with suppress(SystemExit):
                run_first(startable_jobs())
            bury([THIS_WORKER])
    assert (sorted(done), parked) == ([0, 1], [2])


@pytest.mark.parametrize(("second_fails", "syncs"), [(False, 2), (True, 3)])
def test_callers_share_only_a_sync_that_began_after_they_asked_and_succeeded(second_fails, syncs):
    mailbox, began, asked = SimpleNamespace(pk=object()), [], threading.Semaphore(0)
    clock, under_way = sync.time.monotonic_ns, threading.Event()

    def telling_clock():
        now = clock()
        asked.release()
        return now

    def one_sync(_):
        began.append(True)
        if len(began) == 1:
            under_way.set()
            assert all(asked.acquire(timeout=30) for _ in range(2 + 3))  # its own two readings, and each waiter's
        if len(began) == 2 and second_fails:
            raise TemporaryError("Down")

    with (
        patch.object(sync, "_sync", one_sync),
        patch.object(sync, "time", SimpleNamespace(monotonic_ns=telling_clock)),
        ThreadPoolExecutor(4) as pool,
    ):
        calls = [pool.submit(sync.sync_mailbox, mailbox)]
        assert under_way.wait(30)
        calls += [pool.submit(sync.sync_mailbox, mailbox) for _ in range(3)]
    assert len(began) == syncs and sum(call.exception() is not None for call in calls) == second_fails
