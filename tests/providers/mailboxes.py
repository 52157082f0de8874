"""IMAP and Maildir behind the same verbs as the Gmail and Graph stand-ins, and the mail that the tests use."""

import itertools
import os
from datetime import UTC, datetime, timedelta

from replygate.adapters.providers.base import Parent
from replygate.adapters.providers.imap.provider import ImapProvider
from replygate.adapters.providers.maildir.provider import MaildirProvider
from replygate.core.mail.compose import compose
from replygate.core.mail.parse import parse_mail
from replygate.core.mail.types import Address, OutgoingMail
from tests.support.stand_in import as_a_client_saves

US, ANA = "support@shop.example", "ana@customer.example"


def ago(**span):
    return datetime.now(UTC) - timedelta(**span)


def question(number=1, extra=""):
    return (
        f"From: Ana <{ANA}>\r\nTo: {US}\r\nSubject: Question {number}\r\nMessage-ID: <q{number}@customer.example>\r\n"
        f"{extra}\r\nWhen does it come?\r\n"
    ).encode()


def persons_reply(number=1):
    return (
        f"From: {US}\r\nTo: {ANA}\r\nSubject: Re: Question {number}\r\nMessage-ID: <r{number}@shop.example>\r\n"
        f"In-Reply-To: <q{number}@customer.example>\r\n\r\nTomorrow.\r\n"
    ).encode()


def our_reply(marker="marker1", sender=US, automatic=True, **more):
    mail = OutgoingMail(
        sender=Address(sender, "Shop"),
        to=(Address(ANA, "Ana"),),
        subject="Re: Question 1",
        body="In two days.\n.\n.Grüße",
        date=datetime.now(UTC),
        marker=marker,
        installation="installation1",
        automatic=automatic,
        parent=parse_mail(question()),
        **more,
    )
    return compose(mail)


def send(provider, raw, parent, sender=US):
    with provider.sending(raw, sender, [ANA], parent) as hand_over:
        return hand_over()


class Reader:
    """Follows a mailbox as the sync does."""

    def __init__(self, provider, since=None):
        self.provider, self.since, self.cursor = provider, since or ago(hours=1), {}

    def refs(self):
        found, more = [], True
        while more:
            page = self.provider.changes(self.cursor, self.since)
            found += page.added
            self.cursor, more = page.cursor, page.more
        return list(dict.fromkeys(found))

    def subjects(self, folder="inbox"):
        fetched = [self.provider.fetch(ref) for ref in self.refs() if ref.folder == folder]
        return [parse_mail(each.raw).subject for each in fetched if each]

    def parent(self):
        (ref,) = self.refs()
        return Parent(ref.id, self.provider.fetch(ref).thread_id, "<q1@customer.example>")


class OverSmtp:
    def __init__(self, smtp):
        self.smtp = smtp
        self.aliases = []

    @property
    def delivered(self):
        return [each.raw for each in self.smtp.received]

    def person_edits_draft(self, text):
        (old,) = self.drafts()
        self.person_deletes_draft()
        self.person_drafts(as_a_client_saves(old, text))

    def person_sends_draft(self, text=None):
        (old,) = self.drafts()
        self.person_deletes_draft()
        self.person_sends(as_a_client_saves(old, text))


class Imap(OverSmtp):
    def __init__(self, account, smtp):
        super().__init__(smtp)
        self.account = account

    def provider(self):
        return ImapProvider(self.account.login(), self.smtp.login())

    def deliver(self, raw, arrived_at=None):
        return self.account.deliver(raw, arrived_at=arrived_at)

    def person_sends(self, raw, arrived_at=None):
        self.account.deliver(raw, self.account.sent_folder, arrived_at=arrived_at)

    def person_drafts(self, raw):
        self.account.deliver(raw, "Drafts", ["\\Draft"])

    def person_deletes_draft(self):
        self.account.delete(*self.account.raw("Drafts"), "Drafts")

    def remove(self, uid):
        self.account.delete(uid, expunge=False)

    def forget_cursors(self):
        self.account.renumber()

    def drafts(self):
        return list(self.account.raw("Drafts").values())

    def sent(self):
        return list(self.account.raw(self.account.sent_folder).values())

    def is_unread(self, uid):
        return "\\Seen" not in self.account.flags(uid)

    def is_marked(self, uid):
        return "AutoAnswered" in self.account.flags(uid)


class Maildir(OverSmtp):
    def __init__(self, path, smtp):
        super().__init__(smtp)
        self.path = path
        self._numbers = itertools.count(1000)

    def provider(self):
        return MaildirProvider(self.path, self.smtp.login() if self.smtp else None)

    def deliver(self, raw, arrived_at=None, folder=""):
        name = f"{next(self._numbers)}.test"
        for part in ("tmp", "new", "cur"):
            (self.path / folder / part).mkdir(parents=True, exist_ok=True)
        file = self.path / folder / "tmp" / name
        file.write_bytes(raw)
        if arrived_at:
            os.utime(file, (arrived_at.timestamp(),) * 2)
        file.rename(self.path / folder / "new" / name)
        return name

    def person_sends(self, raw, arrived_at=None):
        self.deliver(raw, arrived_at, ".Sent")

    def person_drafts(self, raw):
        self.deliver(raw, folder=".Drafts")

    def person_deletes_draft(self):
        next(self.path.glob(".Drafts/*/*")).unlink()

    def flag(self, name, flags):
        self._file(name).rename(self.path / "cur" / f"{name}:2,{flags}")

    def remove(self, name):
        self.flag(name, "T")

    def forget_cursors(self):
        """As a restore does: the same files in another directory."""
        old = (self.path / "new").rename(self.path / "old")
        (self.path / "new").mkdir()
        for file in old.iterdir():
            file.rename(self.path / "new" / file.name)

    def drafts(self):
        return [file.read_bytes() for file in self.path.glob(".Drafts/*/*")]

    def sent(self):
        return [file.read_bytes() for file in self.path.glob(".Sent/*/*")]

    def is_unread(self, name):
        return "S" not in self._file(name).name.partition(":2,")[2]

    def is_marked(self, name):
        return "R" in self._file(name).name.partition(":2,")[2]

    def _file(self, name):
        return next(self.path.glob(f"*/{name}*"))
