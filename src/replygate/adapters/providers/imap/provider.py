"""A mailbox read over IMAP and answered over SMTP. An id is "role:UIDVALIDITY:UID"."""

import heapq
import re
import time
from collections.abc import Callable, Collection
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from typing import Any, cast

from replygate.adapters.providers.base import (
    FETCH_LIMIT,
    FOLDERS,
    HISTORY_PAGE,
    CheckStep,
    Cursor,
    Fetched,
    Folder,
    Page,
    Parent,
    Ref,
    Sending,
    SentCopy,
    TemporaryError,
)
from replygate.adapters.providers.checks import run_probes
from replygate.adapters.providers.headers import answers, carries_marker, header, with_crlf
from replygate.adapters.providers.imap.heads import Heads, section
from replygate.adapters.providers.imap.listing import arrivals, new_uids, older_uids
from replygate.adapters.providers.imap.session import Role, Session
from replygate.adapters.providers.login import ServerLogin
from replygate.adapters.providers.smtp import check_smtp, sending_by_smtp
from replygate.core.mail.types import MARKER_HEADER

ANSWERED_KEYWORD = "AutoAnswered"
LONGEST_IDLE = 25 * 60  # RFC 2177 lets a server hang up after 30 minutes
SERVERS_THAT_FILE = {"smtp.gmail.com", "smtp.googlemail.com", "smtp.office365.com", "smtp-mail.outlook.com"}


class ImapProvider:
    def __init__(
        self, imap: ServerLogin, smtp: ServerLogin | None, *, sent_folder: str = "", drafts_folder: str = ""
    ) -> None:
        self._session = Session(imap, {"sent": sent_folder, "drafts": drafts_folder})
        self._smtp = smtp
        self._heads: dict[Role, Heads] = {"sent": Heads(), "drafts": Heads()}
        self._next_inbox_uid: int | None = None  # as last seen, so that wait() notices mail that came just before it

    @property
    def _client(self) -> Any:
        return self._session.client

    def changes(self, cursor: Cursor, since: datetime) -> Page:
        return self._session.run(lambda: self._changes(cursor, since))

    def _changes(self, cursor: Cursor, since: datetime) -> Page:
        added, following, more = [], dict(cursor), False
        for role in FOLDERS:
            if folder := self._session.open(role):
                uids, following[role] = new_uids(self._client, folder, cursor.get(role, {}), since)
                added += [Ref(folder.id_of(uid), role) for uid in uids]
                more = more or following[role]["next"] < folder.next_uid
                if role == "inbox":
                    self._next_inbox_uid = folder.next_uid
        return Page(tuple(added), following, more)

    def history(self, cursor: Cursor) -> Page:
        listed = [self._session.run(partial(self._older, role, cursor.get(role))) for role in FOLDERS]
        newest = [ref for _, ref in islice(heapq.merge(*listed, key=lambda each: each[0], reverse=True), HISTORY_PAGE)]
        following = cursor | {ref.folder: ref.id for ref in newest}
        by_folder = sorted(newest, key=lambda ref: ref.folder)  # so that fetching them opens each folder once
        return Page(tuple(by_folder), following, sum(map(len, listed)) > len(newest))

    def _older(self, role: Folder, last: str | None) -> list[tuple[datetime, Ref]]:
        folder = self._session.open(role)
        if folder is None:
            return []
        resumes = last is not None and last == folder.id_of(_uid(last))
        uids = older_uids(self._client, folder, _uid(last) if last and resumes else folder.next_uid)
        return [(arrived, Ref(folder.id_of(uid), role)) for uid, arrived in arrivals(self._client, uids).items()]

    def fetch(self, ref: Ref) -> Fetched | None:
        return self._session.run(lambda: self._fetch(ref.id))

    def _fetch(self, message: str) -> Fetched | None:
        found = self._look_up(message, "INTERNALDATE", f"BODY.PEEK[]<0.{FETCH_LIMIT}>")
        if found is None:
            return None
        raw = section(found)
        if raw is None:
            raise TemporaryError(f"{self._session.login} listed a message but did not hand it over.")
        return Fetched(raw, (found.get(b"INTERNALDATE") or datetime.now(UTC)).astimezone(UTC))

    def is_in_inbox(self, message: str) -> bool:
        return message.startswith("inbox:") and self._session.run(lambda: self._look_up(message)) is not None

    def put_draft(self, raw: bytes, parent: Parent) -> str:
        receipt = self._append("drafts", raw, ["\\Draft", "\\Seen"])
        if stored := re.search(rb"APPENDUID (\d+) (\d+)", receipt):
            return f"drafts:{int(stored[1])}:{int(stored[2])}"
        if draft := self.find_draft(header(raw, MARKER_HEADER), parent):
            return draft
        raise TemporaryError(f"{self._session.login} took the draft but does not list it yet.")

    def find_draft(self, marker: str, parent: Parent) -> str | None:
        return next(iter(self._marked("drafts", marker)), None)

    def has_persons_draft(self, parent: Parent, header_ids: Collection[str], ours: Collection[str]) -> bool:
        drafts = self._session.run(lambda: self._recent("drafts", lambda head: answers(head, header_ids)))
        return any(draft not in ours for draft in drafts)

    def read_draft(self, draft: str) -> bytes | None:
        fetched = self._session.run(lambda: self._fetch(draft))
        return fetched.raw if fetched else None

    def delete_draft(self, draft: str) -> None:
        def delete() -> None:
            if draft.startswith("drafts:") and self._look_up(draft, write=True) is not None:
                self._client.add_flags([_uid(draft)], ["\\Deleted"], silent=True)
                # A plain EXPUNGE would also destroy what other people have marked as deleted.
                if self._client.has_capability("UIDPLUS"):
                    self._client.uid_expunge([_uid(draft)])

        self._session.run(delete)

    def sending(self, raw: bytes, sender: str, recipients: list[str], parent: Parent | None) -> Sending:
        return sending_by_smtp(self._smtp, raw, sender, recipients)

    def file_sent(self, raw: bytes, marker: str) -> None:
        if not self._server_files_sent() and not self._marked("sent", marker):
            self._append("sent", raw, ["\\Seen"])

    def _server_files_sent(self) -> bool:
        """They file it in the account that signed in, which for a delegate is not this mailbox."""
        if self._smtp is None or self._smtp.host.lower() not in SERVERS_THAT_FILE:
            return False
        return self._smtp.username.lower() == self._session.login.username.lower()

    def find_sent(self, marker: str, parent: Parent | None) -> SentCopy | None:
        copies = self._marked("sent", marker)
        return next((SentCopy(copy, header(head, "Message-ID")) for copy, head in copies.items()), None)

    def mark_answered(self, message: str) -> None:
        def mark() -> None:
            folder = self._session.open("inbox", write=True)
            if folder and folder.id_of(_uid(message)) == message:
                keywords = [ANSWERED_KEYWORD] if folder.takes_keywords else []
                self._client.add_flags([_uid(message)], ["\\Answered", *keywords], silent=True)

        self._session.run(mark)

    def wait(self, seconds: float) -> None:
        self._session.run(lambda: self._wait(seconds))

    def _wait(self, seconds: float) -> None:
        inbox = self._session.open("inbox")
        seen, self._next_inbox_uid = self._next_inbox_uid, inbox.next_uid if inbox else None
        if seen not in (None, self._next_inbox_uid):
            return
        if self._client.has_capability("IDLE"):
            self._client.await_notice(min(seconds, LONGEST_IDLE))
        else:
            time.sleep(seconds)

    def check(self) -> list[CheckStep]:
        imap = run_probes(
            ("IMAP", partial(self._session.run, self._describe_login)),
            ("Inbox", partial(self._session.run, partial(self._describe, "inbox"))),
            ("Sent", partial(self._session.run, partial(self._describe, "sent"))),
            ("Drafts", partial(self._session.run, partial(self._describe, "drafts"))),
        )
        return imap + check_smtp(self._smtp)

    def _describe_login(self) -> str:
        pace = "announces new mail at once" if self._client.has_capability("IDLE") else "has no IDLE, so it is polled"
        return f"Signed in to {self._session.login}, which {pace}."

    def _describe(self, role: Role) -> str:
        folder = self._session.open(role)
        if folder is None:
            return f"None was found, so one will be created. If your mail client has one, name it in {role}_folder."
        return f"{self._session.name_of(role)} holds {folder.count:,} messages."

    def close(self) -> None:
        self._session.close()

    def _look_up(self, message: str, *items: str, write: bool = False) -> dict[bytes, Any] | None:
        """None when it is gone or marked as deleted, or when the folder has been renumbered."""
        role = cast(Role, message.partition(":")[0])
        folder = self._session.open(role, write=True) if write else self._session.stay_in(role)
        uid = _uid(message)
        if folder is None or folder.id_of(uid) != message:
            return None
        found: dict[bytes, Any] | None = self._client.fetch([uid], ["FLAGS", *items]).get(uid)
        return None if found is None or b"\\Deleted" in found.get(b"FLAGS", ()) else found

    def _append(self, role: Role, raw: bytes, flags: list[str]) -> bytes:
        def prepare() -> str:
            self._client.noop()
            return self._session.ensure(role)

        name = self._session.run(prepare)
        return self._session.run(lambda: bytes(self._client.append(name, with_crlf(raw), flags)), repeatable=False)

    def _marked(self, role: Role, marker: str) -> dict[str, bytes]:
        return self._session.run(lambda: self._recent(role, lambda head: carries_marker(head, marker)))

    def _recent(self, role: Role, wanted: Callable[[bytes], bool]) -> dict[str, bytes]:
        folder = self._session.open(role)
        return self._heads[role].find(self._client, folder, wanted) if folder and folder.count else {}


def _uid(message: str) -> int:
    return int(message.rpartition(":")[2])
