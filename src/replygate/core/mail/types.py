"""A message as the rest of Replygate sees it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

Authentication = Literal["pass", "fail", "unknown"]

# Every reply and notice that we compose carries these headers, so that we know it when it comes back.
MARKER_HEADER = "X-Replygate-Marker"
INSTALLATION_HEADER = "X-Replygate-Installation"


@dataclass(frozen=True)
class Address:
    email: str  # lower case
    name: str = ""


@dataclass(frozen=True)
class Attachment:
    index: int
    filename: str
    content_type: str
    size: int
    inline: bool  # part of the page, such as a logo in a signature


@dataclass(frozen=True)
class ParsedMail:
    message_id: str = ""  # with its angle brackets; empty when absent or unusable
    in_reply_to: str = ""
    references: tuple[str, ...] = ()
    subject: str = ""
    senders: tuple[Address, ...] = ()
    reply_to: tuple[Address, ...] = ()
    to: tuple[Address, ...] = ()
    cc: tuple[Address, ...] = ()
    headers: tuple[tuple[str, str], ...] = ()  # names in lower case, in the message's order
    text: str = ""  # the whole visible body
    html: str = ""  # not yet made safe
    own_text: str = ""  # the sender's new words, signature included
    boilerplate: tuple[tuple[int, int], ...] = ()  # ranges of own_text that are a signature or a legal footer
    quoted_text: str = ""
    hidden_text: str = ""  # in the message, but not shown to a person who opens it
    forwarded: bool = False
    attachments: tuple[Attachment, ...] = ()
    reported_ids: tuple[str, ...] = ()  # for a delivery report: the ids of the messages that it concerns
    problems: tuple[str, ...] = ()  # why it could not be read whole; never quotes the message
    calendar_method: str = ""  # of an invitation or a response to one: request, reply, cancel, ...

    def header(self, name: str) -> str:
        return next((value for key, value in self.headers if key == name.lower()), "")

    @property
    def is_auto_submitted(self) -> bool:
        return self.header("auto-submitted").lower().startswith("auto")


@dataclass(frozen=True)
class MailboxIdentity:
    """What a mailbox's settings say about who is who."""

    addresses: frozenset[str]  # the mailbox and its aliases
    organization_addresses: frozenset[str] = frozenset()  # those of all the organization's mailboxes
    relays: frozenset[str] = frozenset()
    ignore_senders: frozenset[str] = frozenset()  # addresses, or domains as "@example.com"
    trusted_authserv_ids: frozenset[str] = frozenset()
    trusts_unnamed_results: bool = False  # Exchange Online writes no authserv-id
    primary_address: str = ""  # replies come from here when the message names none of `addresses`


@dataclass(frozen=True)
class Machine:
    kind: str  # bounce, auto_reply, list, own, ...
    reason: str


@dataclass(frozen=True)
class Envelope:
    """Who wrote a message and whom a reply goes to. Code decides this, never a model."""

    machine: Machine | None
    author: Address | None  # the real author, behind a listed relay too; a reply goes here
    cc: tuple[Address, ...]  # kept on a draft for a person, never on an auto-send
    written_to: str  # our address or alias that the reply comes from
    authentication: Authentication  # of the author
    doubts: tuple[str, ...]  # each fails the recipient guardrail; never quotes the message


@dataclass(frozen=True)
class OutgoingFile:
    filename: str
    content_type: str
    content: bytes


@dataclass(frozen=True)
class OutgoingMail:
    sender: Address
    to: tuple[Address, ...]
    subject: str
    body: str
    date: datetime
    marker: str  # unique to this reply; also the local part of its Message-ID
    installation: str
    automatic: bool  # adds Auto-Submitted
    cc: tuple[Address, ...] = ()
    parent: ParsedMail | None = None
    files: tuple[OutgoingFile, ...] = ()
