"""Stores past mail from files as a mailbox's history. It gets no case, so nothing is ever sent for it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from pathlib import Path

from django.utils import timezone

from replygate.adapters.mail_files import read_mail_files
from replygate.adapters.providers.base import Fetched, Ref
from replygate.apps.accounts import audit
from replygate.apps.accounts.actors import Actor, RefusedError
from replygate.apps.inbox.erased import was_erased
from replygate.apps.inbox.models import Mailbox, Message
from replygate.apps.inbox.storing import describe_message, store_message
from replygate.apps.inbox.threads import ancestors
from replygate.apps.knowledge.importing import Progress
from replygate.core.mail.parse import parse_mail
from replygate.core.mail.types import ParsedMail

_NEVER_SENT = re.compile(r"\.?(?:inbox\.)?(?:drafts?|entw[üu]rfe|brouillons|junk(?: e-?mail)?|spam)(?:\.mbox)?", re.I)


@dataclass
class Imported:
    stored: int = 0
    known: int = 0
    left_out: int = 0  # drafts, spam, what is not mail or was erased, and new mail that awaits its answer
    threads: set[int] = field(default_factory=set)


def import_mail(actor: Actor, mailbox: Mailbox, paths: Sequence[Path], progress: Progress) -> Imported:
    total, answered = _survey(mailbox, paths)
    imported = Imported()
    for done, (raw, mail) in enumerate(_mail_in(paths), 1):
        progress(done, total)
        if mail is None:
            imported.left_out += 1
        else:
            _store(mailbox, raw, mail, imported, was_answered=mail.message_id in answered)
    audit.record(actor, "history_imported", mailbox=mailbox.address, messages=imported.stored)
    return imported


def _survey(mailbox: Mailbox, paths: Sequence[Path]) -> tuple[int, set[str]]:
    """How many messages there are, and which were answered. A bad file is refused before anything is stored."""
    total, answered, senders = 0, set[str](), Counter[str]()
    for _, mail in _mail_in(paths):
        total += 1
        if mail and _is_ours(mailbox, mail):
            answered.update(["", *ancestors(mail)])
        elif mail and mail.in_reply_to:
            senders[mail.senders[0].email] += 1
    if not answered and not mailbox.messages.filter(is_inbound=False).exists():
        hint = f" If the team writes as {senders.most_common(1)[0][0]}, add that to its aliases." if senders else ""
        raise RefusedError(
            f"None of the {total} messages is from {mailbox.address}, so there are no answers to learn from. "
            f"Give the sent mail too.{hint}"
        )
    return total, answered - {""}


def _mail_in(paths: Sequence[Path]) -> Iterator[tuple[bytes, ParsedMail | None]]:
    for path in paths:
        for label, raw in read_mail_files(path):
            mail = parse_mail(raw)
            folders = Path(label.rsplit("#", 1)[0] if "#" in label[-10:] else label).parts[len(path.parts) :]
            places = (*folders, *mail.header("x-gmail-labels").split(","))
            is_unsent = mail.header("x-unsent") == "1" or any(_NEVER_SENT.fullmatch(each.strip()) for each in places)
            yield raw, mail if mail.senders and not is_unsent else None


def _store(mailbox: Mailbox, raw: bytes, mail: ParsedMail, imported: Imported, *, was_answered: bool) -> None:
    is_inbound = not _is_ours(mailbox, mail)
    fetched = Fetched(raw, _written_at(mailbox, mail))
    described = describe_message(_all_history(mailbox), mail, fetched, is_inbound=is_inbound)
    # The mailbox itself may be about to deliver it. As history it would never be answered.
    awaits_answer = is_inbound and not was_answered and fetched.arrived_at >= mailbox.history_before
    if awaits_answer or was_erased(described):
        imported.left_out += 1
        return
    # By the fingerprint alone, or SQLite walks the mailbox's whole index for each message.
    copies = Message.objects.filter(fingerprint=described.fingerprint).order_by()
    if message := next(
        (each for each in copies if (each.mailbox_id, each.is_inbound) == (mailbox.pk, is_inbound)), None
    ):
        imported.known += 1
    else:
        message = store_message(described.mailbox, Ref("", "inbox" if is_inbound else "sent"), fetched)
        imported.stored += 1
    imported.threads.add(message.thread_id)


def _all_history(mailbox: Mailbox) -> Mailbox:
    """An unsaved copy, to which even today's mail is history."""
    unsaved = copy(mailbox)
    unsaved.history_before = datetime.max.replace(tzinfo=UTC)
    return unsaved


def _is_ours(mailbox: Mailbox, mail: ParsedMail) -> bool:
    """Also a colleague's reply from their own address at our domain."""
    ours, sender = {mailbox.address, *mailbox.spec.aliases}, mail.senders[0].email
    to_us = any(each.email in ours for each in mail.to)
    is_colleague = sender.rpartition("@")[2] == mailbox.address.rpartition("@")[2] and mailbox.owner_id is None
    return not to_us and (sender in ours or (is_colleague and bool(mail.in_reply_to)))


def _written_at(mailbox: Mailbox, mail: ParsedMail) -> datetime:
    try:
        written = parsedate_to_datetime(mail.header("date"))
        return min(written.replace(tzinfo=written.tzinfo or UTC).astimezone(UTC), timezone.now())
    except (ValueError, OverflowError):
        return mailbox.history_before - timedelta(seconds=1 if mail.in_reply_to else 2)
