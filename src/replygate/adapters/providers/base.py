"""The one interface to a mailbox. Retries, duplicates and takeover live above it."""

from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, Protocol

from replygate.core.mail.limits import MESSAGE_BYTES

Folder = Literal["inbox", "sent"]
Cursor = dict[str, Any]  # JSON, and the provider's own business; empty at first

FOLDERS: tuple[Folder, ...] = ("inbox", "sent")
# One byte past the limit of a message: a larger one is cut here, and still reads as too large.
FETCH_LIMIT = MESSAGE_BYTES + 1
HISTORY_PAGE = 50
RECENT_SENT = 500  # how far back a sent copy is looked for


class ProviderError(Exception):
    """Its text names the fault and the fix, and holds no secret or mail."""


class TemporaryError(ProviderError):
    """Certainly nothing happened, and it may work later."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class ThrottledError(TemporaryError):
    """Nothing is broken: the provider's quota is used up for now."""


class PermanentError(ProviderError):
    """Certainly nothing happened, and trying again will not help."""


class UnreadableError(PermanentError):
    """This one message is there, but the provider will never hand it over."""


class AuthorizationError(ProviderError):
    """Certainly nothing happened: the login was refused, and a person must reconnect."""


class UnknownOutcomeError(ProviderError):
    """The mail may have left. It is never sent again by itself."""


@dataclass(frozen=True)
class Ref:
    """A message in the mailbox. Drafts, scheduled and deleted mail are never listed."""

    id: str  # unique in the mailbox; after a resync the same message may come under another
    folder: Folder


@dataclass(frozen=True)
class Page:
    added: tuple[Ref, ...]  # may repeat earlier pages
    cursor: Cursor  # to be stored only with or after the page's messages
    more: bool


@dataclass(frozen=True)
class Fetched:
    raw: bytes  # at most FETCH_LIMIT
    arrived_at: datetime  # by the provider's clock
    thread_id: str = ""  # the provider's own, where it has one
    marker: str = ""  # ours, where the provider keeps it apart from the headers, which it may drop


@dataclass(frozen=True)
class Parent:
    """The message that a reply answers."""

    id: str
    thread_id: str = ""
    message_id: str = ""  # its Message-ID header


@dataclass(frozen=True)
class SentCopy:
    id: str = ""  # as changes() will list it; empty while the copy has something more to tell
    message_id: str = ""  # when the provider rewrote ours


Sending = AbstractContextManager[Callable[[], SentCopy]]


@dataclass(frozen=True)
class CheckStep:
    name: str
    ok: bool
    detail: str  # what was found, or the fault and its fix


class Provider(Protocol):
    """One connection, for one thread at a time. It connects on first use. Nothing changes a message's unread state."""

    def changes(self, cursor: Cursor, since: datetime) -> Page:
        """New mail in the inbox and in Sent. An empty or expired cursor starts over with all that came after since."""

    def history(self, cursor: Cursor) -> Page:
        """All mail in the inbox and in Sent, each newest first, in small pages. ThrottledError sets the pace."""

    def fetch(self, ref: Ref) -> Fetched | None:
        """None when it is gone."""

    def is_in_inbox(self, message: str) -> bool:
        """False once a person has moved or deleted it."""

    def put_draft(self, raw: bytes, parent: Parent) -> str: ...

    def find_draft(self, marker: str, parent: Parent) -> str | None: ...

    def has_persons_draft(self, parent: Parent, header_ids: Collection[str], ours: Collection[str]) -> bool:
        """Is a draft whose id is not in `ours` in the parent's thread, or a reply to one of these Message-IDs?"""

    def read_draft(self, draft: str) -> bytes | None: ...

    def delete_draft(self, draft: str) -> None: ...

    def sending(self, raw: bytes, sender: str, recipients: list[str], parent: Parent | None) -> Sending:
        """Entering prepares, but hands nothing over. The call sends once: it returns on acceptance, or raises."""

    def file_sent(self, raw: bytes, marker: str) -> None:
        """Puts a copy in Sent unless one is there or the provider files it. Safe to repeat."""

    def find_sent(self, marker: str, parent: Parent | None) -> SentCopy | None: ...

    def mark_answered(self, message: str) -> None:
        """Shows colleagues, by a flag, label or category, that it was answered automatically."""

    def wait(self, seconds: float) -> None:
        """Returns when new mail may have come, or after so many seconds."""

    def check(self) -> list[CheckStep]:
        """Tests the connection step by step, and sends nothing."""

    def close(self) -> None: ...
