"""Stores a message once, however often and under whatever id it is listed."""

import hashlib
from collections.abc import Callable
from typing import TypeVar

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import Q

from replygate.adapters.providers.base import Fetched, Ref
from replygate.apps.accounts.models import Installation
from replygate.apps.inbox.envelopes import envelope_of
from replygate.apps.inbox.erased import was_erased
from replygate.apps.inbox.models import Mailbox, Message, RawMessage, SeenId, Thread
from replygate.apps.inbox.threads import ancestors, find_thread, remember_ids
from replygate.apps.jobs.queue import enqueue
from replygate.apps.jobs.running import log_failure
from replygate.apps.notices.notify import alert_admins
from replygate.apps.notices.returning import is_our_notice, keep_if_an_answer
from replygate.core.mail.parse import parse_mail
from replygate.core.mail.types import INSTALLATION_HEADER, MARKER_HEADER, Address, ParsedMail

T = TypeVar("T")

OTHER_INSTALLATION = "Another Replygate installation is answering from this mailbox. Stop one of the two, then resume."


def lock_mailbox(mailbox_id: int) -> None:
    """Locks are taken in one order, or they deadlock: the organization, a mailbox, a thread, a case."""
    Mailbox.objects.select_for_update(no_key=True).only("pk").get(pk=mailbox_id)


def store_message(mailbox: Mailbox, ref: Ref, fetched: Fetched, on_thread: Thread | None = None) -> Message:
    """on_thread is for a reply of ours, which the outbox accounts for itself."""
    return _with_parsed(
        mailbox, fetched, lambda mail: _store(_listed(mailbox, ref, fetched, mail), ref, fetched, on_thread)
    )


def store_listed(mailbox: Mailbox, ref: Ref, fetched: Fetched) -> None:
    """Our notices to members, and their answers, get no thread: they are neither cases nor replies to a customer."""

    def store(mail: ParsedMail) -> None:
        organization_id, ours = mailbox.organization_id, {mailbox.address, *mailbox.spec.aliases}
        is_notice = is_our_notice(organization_id, mail, mail.header(MARKER_HEADER) or fetched.marker)
        message = _listed(mailbox, ref, fetched, mail)
        if is_notice or keep_if_an_answer(organization_id, mail, ours, fetched.arrived_at) or was_erased(message):
            _note_seen(mailbox, ref)
        else:
            _store(message, ref, fetched, None)

    _with_parsed(mailbox, fetched, store)


def _with_parsed(mailbox: Mailbox, fetched: Fetched, store: Callable[[ParsedMail], T]) -> T:
    try:
        return store(parse_mail(fetched.raw))
    except (OperationalError, InterfaceError):
        raise  # the database is busy or gone, so the sync repeats
    except Exception as error:
        # One bad message never stops the next.
        log_failure(f"Storing a message of mailbox {mailbox.pk}", error)
        return store(ParsedMail(subject="(unreadable message)"))


def _note_seen(mailbox: Mailbox, ref: Ref) -> None:
    if ref.id:
        SeenId.objects.bulk_create(
            [SeenId(mailbox=mailbox, folder=ref.folder, provider_id=ref.id)], ignore_conflicts=True
        )


def describe_message(mailbox: Mailbox, mail: ParsedMail, fetched: Fetched, *, is_inbound: bool) -> Message:
    """Unsaved, and on no thread yet."""
    envelope = envelope_of(mailbox, mail) if is_inbound else None
    author = (envelope and envelope.author) or next(iter(mail.senders), Address(""))
    machine = envelope.machine if envelope else None
    identity = (mail.message_id or mail.header("date"), author.email, mail.subject, mail.own_text)
    message = Message(
        organization_id=mailbox.organization_id,
        mailbox=mailbox,
        is_inbound=is_inbound,
        is_history=fetched.arrived_at < mailbox.history_before,
        arrived_at=fetched.arrived_at,
        digest=hashlib.sha256(fetched.raw).hexdigest(),
        fingerprint=hashlib.sha256("\0".join(identity).encode()).hexdigest(),
        header_id=mail.message_id,
        marker=(mail.header(MARKER_HEADER) or fetched.marker)[:64],
        provider_thread_id=fetched.thread_id,
        author=author.email[:320],
        author_name=author.name,
        recipients=[each.email for each in (*mail.to, *mail.cc)],
        subject=mail.subject,
        text=mail.own_text,
        machine=machine.kind if machine else "",
        machine_reason=machine.reason if machine else "",
    )
    message.mail = mail
    return message


def note_new_ids(stored: Message, provider_id: str, header_id: str) -> None:
    """A provider may list a message anew, and may replace the Message-ID of what we sent."""
    if provider_id and provider_id != stored.provider_id:
        stored.provider_id = provider_id
        stored.save(update_fields=["provider_id"])
    if header_id and header_id != stored.header_id:
        stored.header_id = header_id
        stored.save(update_fields=["header_id"])
        remember_ids(stored.thread, stored.mailbox, header_id, [])


def _listed(mailbox: Mailbox, ref: Ref, fetched: Fetched, mail: ParsedMail) -> Message:
    message = describe_message(mailbox, mail, fetched, is_inbound=ref.folder == "inbox")
    message.provider_id = ref.id
    return message


def _store(message: Message, ref: Ref, fetched: Fetched, on_thread: Thread | None) -> Message:
    mailbox, mail = message.mailbox, message.mail
    with transaction.atomic():
        # Two syncs of one mailbox may overlap, and must agree on doubles and threads.
        lock_mailbox(mailbox.pk)
        _note_seen(mailbox, ref)
        thread = on_thread or _thread_of(message)
        if stored := _stored_double(message, thread):
            note_new_ids(stored, message.provider_id, message.header_id)
            return stored
        message.thread = _place(message, thread)
        message.save()
        RawMessage.objects.create(message=message, content=fetched.raw)
        remember_ids(message.thread, mailbox, mail.message_id, ancestors(mail))
        if not message.is_history and not on_thread:
            _notice_other_installation(message)
            enqueue("message_stored", mailbox.organization_id, lock=message.thread.lock, message_id=message.pk)
    return message


def _thread_of(message: Message) -> Thread | None:
    return find_thread(message, _customer(message).email) or _providers_thread(message)


def _providers_thread(message: Message) -> Thread | None:
    """A reply from Outlook may lack the headers that thread it, and must still count as a takeover."""
    if message.is_inbound or not message.provider_thread_id:
        return None
    answered = Message.objects.filter(
        mailbox=message.mailbox, author__in=message.recipients, provider_thread_id=message.provider_thread_id
    ).last()
    return answered.thread if answered else None


def _stored_double(message: Message, thread: Thread | None) -> Message | None:
    # As a list, or Django writes the bare column, for which SQLite uses no index and reads the whole mailbox.
    stored = Message.objects.filter(mailbox=message.mailbox, is_inbound__in=[message.is_inbound])
    double = stored.filter(digest=message.digest).first()
    if double or message.is_inbound:
        return double
    # A provider may rewrite the copy of what we sent.
    if thread is None:
        return stored.filter(marker=message.marker).first() if message.marker else None
    same = Q()
    for name in ("marker", "header_id", "provider_id"):
        if value := getattr(message, name):
            same |= Q(**{name: value})
    return thread.messages.filter(same, is_inbound=False).first() if same else None


def _customer(message: Message) -> Address:
    if message.is_inbound:
        return Address(message.author, message.author_name)
    return next(iter(message.mail.to), Address(""))


def _place(message: Message, thread: Thread | None) -> Thread:
    customer = _customer(message)
    snippet = " ".join(message.text[:1000].split())[:200]
    if thread is None:
        return Thread.objects.create(
            organization_id=message.organization_id,
            mailbox=message.mailbox,
            state=_first_state(message),
            subject=message.subject,
            customer=customer.email[:320],
            customer_name=customer.name,
            snippet=snippet,
            last_at=message.arrived_at,
        )
    changes: dict[str, object] = {}
    if message.arrived_at >= thread.last_at:
        changes |= {"last_at": message.arrived_at, "snippet": snippet}
    if message.is_inbound and not message.is_history and not message.machine:
        changes |= {"closed_at": None}
    if _began(message, thread):
        changes |= {"customer": customer.email, "customer_name": customer.name}
    Thread.objects.filter(pk=thread.pk).update(**changes)
    return thread


def _began(message: Message, thread: Thread) -> bool:
    """History comes newest first, so a thread may have been named after a colleague who was written to last."""
    is_theirs = message.is_history and message.is_inbound and not message.machine
    is_another = is_theirs and message.author not in ("", thread.customer)
    return is_another and not thread.messages.filter(arrived_at__lte=message.arrived_at).exists()


def _first_state(message: Message) -> str:
    if message.is_history:
        return Thread.State.HISTORY
    if not message.is_inbound:
        return Thread.State.ANSWERED
    return Thread.State.MACHINE if message.machine else Thread.State.OPEN


def _notice_other_installation(message: Message) -> None:
    installation = message.mail.header(INSTALLATION_HEADER)
    is_automatic = message.mail.header("auto-submitted").lower().startswith("auto-replied")
    if message.is_inbound or not (installation and is_automatic) or installation == Installation.current_id():
        return
    if Mailbox.objects.filter(pk=message.mailbox_id, paused_because="").update(paused_because=OTHER_INSTALLATION):
        alert_admins(
            message.organization_id, f"Auto-sending from {message.mailbox.address} is paused. {OTHER_INSTALLATION}"
        )
