"""One thread for each mailbox that this worker watches. A mailbox has one watcher, and a dead worker's move on."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import close_old_connections, connections
from django.db.models import Q

from replygate.adapters.providers.base import Provider, ProviderError, TemporaryError
from replygate.apps.inbox.connections import connection_settings, open_provider
from replygate.apps.inbox.models import Mailbox
from replygate.apps.inbox.sync import sync_mailbox
from replygate.apps.jobs.models import Worker
from replygate.apps.jobs.running import THIS_WORKER, log_failure

POLL_SECONDS = 15
FIRST_BACKOFF, LONGEST_BACKOFF = 1.0, 60.0

# Connecting costs more than a sync, but a thousand waiting watchers must not hold a thousand database connections.
_kept_connections = threading.Semaphore(8)


class Watchers:
    def __init__(self, stopping: threading.Event) -> None:
        self._stopping = stopping
        self._threads: dict[int, _Watcher] = {}

    def take_fair_share(self) -> None:
        connected = Mailbox.objects.filter(is_connected=True).order_by("pk")
        share = math.ceil(connected.count() / max(Worker.objects.filter(watches_mailboxes=True).count(), 1))
        mine = list(connected.filter(watched_by=THIS_WORKER).values_list("pk", flat=True))
        if surplus := mine[share:]:
            connected.filter(pk__in=surplus, watched_by=THIS_WORKER).update(watched_by="")
        unwatched = connected.filter(~Q(watched_by__in=Worker.objects.values("pk")))
        for mailbox_id, watcher in unwatched.values_list("pk", "watched_by")[: max(share - len(mine), 0)]:
            connected.filter(pk=mailbox_id, watched_by=watcher).update(watched_by=THIS_WORKER)
        for mailbox in connected.filter(watched_by=THIS_WORKER):
            self._ensure_watcher(mailbox)

    def _ensure_watcher(self, mailbox: Mailbox) -> None:
        running = self._threads.get(mailbox.pk)
        if not (running and running.is_alive() and running.serves(mailbox)):
            self._threads[mailbox.pk] = _Watcher(mailbox, self._stopping)
            self._threads[mailbox.pk].start()


class _Watcher(threading.Thread):
    """Ends when its mailbox moves to another worker or is set up anew."""

    def __init__(self, mailbox: Mailbox, stopping: threading.Event) -> None:
        super().__init__(name=f"mailbox-{mailbox.pk}", daemon=True)
        self._mailbox_id = mailbox.pk
        self._settings = connection_settings(mailbox)
        self._stopping = stopping
        self._waiter: Provider | None = None

    def serves(self, mailbox: Mailbox) -> bool:
        return self._settings == connection_settings(mailbox)

    def run(self) -> None:
        backoff = FIRST_BACKOFF
        while not self._stopping.is_set():
            try:
                if not self._sync_and_wait():
                    break
                backoff = FIRST_BACKOFF
            except Exception as error:
                if not isinstance(error, ProviderError):
                    log_failure(f"Watching mailbox {self._mailbox_id}", error)
                self._close_waiter()
                self._stopping.wait((error.retry_after if isinstance(error, TemporaryError) else None) or backoff)
                backoff = min(2 * backoff, LONGEST_BACKOFF)
        self._close_waiter()
        connections.close_all()

    def _sync_and_wait(self) -> bool:
        close_old_connections()
        mailbox = Mailbox.objects.filter(pk=self._mailbox_id, is_connected=True, watched_by=THIS_WORKER).first()
        if mailbox is None or not self.serves(mailbox):
            return False
        sync_mailbox(mailbox)
        with _letting_go_of_the_database():
            if self._waiter is None:
                self._waiter = open_provider(mailbox)
                # Mail that came while this connection opened would wake no one, so the first wait is short.
                self._waiter.wait(0)
            else:
                self._waiter.wait(POLL_SECONDS)
        return True

    def _close_waiter(self) -> None:
        if self._waiter:
            self._waiter.close()
            self._waiter = None


@contextmanager
def _letting_go_of_the_database() -> Iterator[None]:
    is_kept = _kept_connections.acquire(blocking=False)
    if not is_kept:
        connections.close_all()
    try:
        yield
    finally:
        if is_kept:
            _kept_connections.release()
