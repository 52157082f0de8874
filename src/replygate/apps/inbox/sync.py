"""Brings a mailbox's mail in. Two syncs may overlap: storing is repeatable, and a cursor moves after its messages."""

import threading
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.utils import timezone

from replygate.adapters.providers.base import (
    Fetched,
    Provider,
    ProviderError,
    Ref,
    TemporaryError,
    ThrottledError,
    UnreadableError,
)
from replygate.apps.inbox.connections import connection
from replygate.apps.inbox.health import note_failure, note_success
from replygate.apps.inbox.models import Mailbox, SeenId
from replygate.apps.inbox.storing import store_listed
from replygate.apps.jobs.queue import enqueue

MOST_FAILED_FETCHES = 3
FIRST_HISTORY_PAGES = 2


@dataclass
class _Syncs:
    lock: threading.Lock = field(default_factory=threading.Lock)
    last_began_at: int = 0  # of the last one that succeeded


_syncs: defaultdict[int, _Syncs] = defaultdict(_Syncs)


def sync_mailbox(mailbox: Mailbox) -> None:
    """Stores all that the mailbox holds by now. Raises ProviderError, which the mailbox then shows."""
    asked_at, syncs = time.monotonic_ns(), _syncs[mailbox.pk]
    with syncs.lock:
        # Callers that wait together share one sync, but only one that began after they asked.
        if syncs.last_began_at <= asked_at:
            began_at = time.monotonic_ns()
            _sync(mailbox)
            syncs.last_began_at = began_at


def _sync(mailbox: Mailbox) -> None:
    try:
        with connection(mailbox) as provider:
            mailbox.refresh_from_db(fields=["cursor", "synced_at", "history_done", *Mailbox.NO_FAULTS])
            is_first = not mailbox.cursor
            _fetch_changes(mailbox, provider)
            if is_first and not mailbox.history_done:
                _begin_history(mailbox, provider)
    except ProviderError as error:
        note_failure(mailbox, error)
        raise
    note_success(mailbox)


def fetch_history_page(mailbox: Mailbox, provider: Provider) -> None:
    page = provider.history(mailbox.history_cursor)
    _store_new(mailbox, provider, page.added, mailbox.history_before - timedelta(seconds=1))
    _update(mailbox, history_cursor=page.cursor, history_done=not page.more)


def continue_history(mailbox: Mailbox) -> None:
    if not mailbox.history_done:
        enqueue(
            "fetch_history", mailbox.organization_id, lock=f"history:{mailbox.pk}", once=True, mailbox_id=mailbox.pk
        )


def _fetch_changes(mailbox: Mailbox, provider: Provider) -> None:
    while True:
        page = provider.changes(mailbox.cursor, mailbox.history_before)
        _store_new(mailbox, provider, page.added, timezone.now())
        if not mailbox.cursor:
            continue_history(mailbox)
        if page.cursor != mailbox.cursor:
            _update(mailbox, cursor=page.cursor)
        if not page.more:
            return


def _begin_history(mailbox: Mailbox, provider: Provider) -> None:
    """The newest history comes at once, since the first new mail may well continue it."""
    with suppress(ThrottledError):
        for _ in range(FIRST_HISTORY_PAGES):
            if not mailbox.history_done:
                fetch_history_page(mailbox, provider)


def _store_new(mailbox: Mailbox, provider: Provider, refs: tuple[Ref, ...], presumed_arrival: datetime) -> None:
    """A message that cannot be fetched just now holds back the cursor, but not the messages after it."""
    failures: list[TemporaryError] = []
    for ref in refs:
        if SeenId.objects.filter(mailbox=mailbox, folder=ref.folder, provider_id=ref.id).exists():
            continue
        try:
            fetched = provider.fetch(ref)
        except UnreadableError:
            fetched = _placeholder(ref, presumed_arrival)
        except TemporaryError as error:
            failures.append(error)
            if isinstance(error, ThrottledError) or len(failures) == MOST_FAILED_FETCHES:
                raise
            continue
        if fetched:
            store_listed(mailbox, ref, fetched)
    if failures:
        raise failures[0]


def _placeholder(ref: Ref, arrived_at: datetime) -> Fetched:
    """It has no sender, so it is shown and never answered."""
    text = f"The mail server cannot hand over this message. Open it in your mail client.\r\n\r\n{ref.id}"
    return Fetched(f"Subject: (unreadable message)\r\n\r\n{text}\r\n".encode(), arrived_at)


def _this_connection(mailbox: Mailbox) -> QuerySet[Mailbox]:
    """Nothing, once the mailbox has been connected afresh."""
    return Mailbox.objects.filter(pk=mailbox.pk, history_before=mailbox.history_before)


def _update(mailbox: Mailbox, **fields: object) -> None:
    _this_connection(mailbox).update(**fields)
    for name, value in fields.items():
        setattr(mailbox, name, value)
