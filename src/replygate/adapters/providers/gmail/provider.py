"""A Gmail or Google Workspace mailbox. An id is "folder:id", as one Gmail message can be in both folders."""

import base64
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import nullcontext, suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any

from replygate.adapters.providers.base import (
    FETCH_LIMIT,
    AuthorizationError,
    CheckStep,
    Cursor,
    Fetched,
    Page,
    Parent,
    PermanentError,
    ProviderError,
    Ref,
    Sending,
    SentCopy,
    TemporaryError,
)
from replygate.adapters.providers.checks import run_probes
from replygate.adapters.providers.gmail import listing
from replygate.adapters.providers.gmail.api import DRAFT, LIST, MODIFY, READ, SEND, SMALL, THREAD, GmailApi
from replygate.adapters.providers.headers import answers, carries_marker, header, require_recipients
from replygate.adapters.providers.rest import Json, NotFoundError, TokenSource

ANSWERED_LABEL = "Answered automatically"
LATEST = 5  # how many sent messages or drafts are opened when the thread does not lead to ours


class GmailProvider:
    def __init__(self, address: str, tokens: TokenSource, aliases: Collection[str] = ()) -> None:
        self._address = address.lower()
        self._aliases = aliases
        self._api = GmailApi(self._address, tokens)

    def verify(self) -> str:
        """The account that signed in, which must be this very mailbox."""
        account = str(self._api.get("/profile", SMALL)["emailAddress"]).lower()
        if account != self._address:
            raise AuthorizationError(
                f"Google says that this account is {account}, not {self._address}. Sign in as {self._address}; "
                f"if that is an alias or a group, add {account} as the mailbox and list {self._address} there."
            )
        return account

    def changes(self, cursor: Cursor, since: datetime) -> Page:
        return listing.changes(self._api, cursor, since)

    def history(self, cursor: Cursor) -> Page:
        return listing.history(self._api, cursor)

    def fetch(self, ref: Ref) -> Fetched | None:
        message = self._find(f"/messages/{_gmail_id(ref.id)}", READ, format="raw")
        labels = set(message.get("labelIds", []))
        if not message or labels & listing.NOT_MAIL:
            return None
        raw = _decoded(message)
        # What a website's form sends through the mailbox to itself is inbound mail, and nobody's reply.
        if ref.folder == "sent" and "INBOX" in labels and not header(raw, "In-Reply-To"):
            return None
        return Fetched(raw, datetime.fromtimestamp(int(message["internalDate"]) / 1000, UTC), message["threadId"])

    def is_in_inbox(self, message: str) -> bool:
        labels = set(self._find(f"/messages/{_gmail_id(message)}", READ, format="minimal").get("labelIds", []))
        return "INBOX" in labels and not labels & listing.NOT_MAIL

    def put_draft(self, raw: bytes, parent: Parent) -> str:
        response = _in_thread(parent, lambda thread: self._api.post_mail("/drafts", DRAFT, {"message": thread}, raw))
        return str(response.json()["id"])

    def find_draft(self, marker: str, parent: Parent) -> str | None:
        drafts = self._drafts_in(parent)
        return next((draft for draft in drafts if carries_marker(self._draft_head(draft), marker)), None)

    def has_persons_draft(self, parent: Parent, header_ids: Collection[str], ours: Collection[str]) -> bool:
        others = [draft for draft in self._drafts_in(parent) if draft not in ours]
        return any(parent.thread_id or answers(self._draft_head(draft), header_ids) for draft in others)

    def read_draft(self, draft: str) -> bytes | None:
        message = self._find(f"/drafts/{draft}", READ, format="raw").get("message")
        return _decoded(message) if message and not {"TRASH", "SENT"} & set(message.get("labelIds", [])) else None

    def delete_draft(self, draft: str) -> None:
        with suppress(NotFoundError):
            self._api.request("DELETE", f"/drafts/{draft}", DRAFT)

    def sending(self, raw: bytes, sender: str, recipients: list[str], parent: Parent | None) -> Sending:
        return nullcontext(partial(self._send, raw, sender, recipients, parent))

    def _send(self, raw: bytes, sender: str, recipients: list[str], parent: Parent | None) -> SentCopy:
        require_recipients(raw, recipients)
        self._require_senders([sender])
        response = _in_thread(
            parent, lambda thread: self._api.post_mail("/messages/send", SEND, thread, raw, sends=True)
        )
        copy = SentCopy()
        with suppress(ProviderError, ValueError, KeyError):  # it has left, whatever happens from here
            copy = _sent_copy(self._api.get(f"/messages/{response.json()['id']}", READ, format="metadata"))
        return copy

    def file_sent(self, raw: bytes, marker: str) -> None:
        """Gmail files it."""

    def find_sent(self, marker: str, parent: Parent | None) -> SentCopy | None:
        sent = (message for message in self._messages_near(parent) if "SENT" in message.get("labelIds", []))
        return next((_sent_copy(message) for message in sent if carries_marker(_head(message), marker)), None)

    def mark_answered(self, message: str) -> None:
        change = {"addLabelIds": [self._answered_label()]}
        with suppress(NotFoundError):
            self._api.request("POST", f"/messages/{_gmail_id(message)}/modify", MODIFY, json=change)

    def wait(self, seconds: float) -> None:
        time.sleep(seconds)

    def check(self) -> list[CheckStep]:
        return run_probes(
            ("Google", lambda: f"Signed in as {self.verify()}."),
            ("Inbox", lambda: self._describe("INBOX")),
            ("Sent", lambda: self._describe("SENT")),
            ("Drafts", lambda: self._describe("DRAFT")),
            ("Sending", lambda: f"Gmail can send as {self._require_senders([self._address, *self._aliases])}."),
        )

    def close(self) -> None:
        self._api.close()

    def _describe(self, label: str) -> str:
        return f"It holds {self._api.get(f'/labels/{label}', SMALL).get('messagesTotal', 0):,} messages."

    def _require_senders(self, senders: list[str]) -> str:
        """Gmail would replace any other From without a word."""
        if aliases := {sender.lower() for sender in senders} - {self._address}:
            listed = self._api.get("/settings/sendAs", SMALL).get("sendAs", [])
            aliases -= {each["sendAsEmail"].lower() for each in listed if each.get("verificationStatus") != "pending"}
        if aliases:
            raise PermanentError(
                f"Gmail cannot send as {', '.join(sorted(aliases))}. "
                "Add and confirm it in Gmail under Settings, Accounts, Send mail as."
            )
        return ", ".join(senders)

    def _find(self, path: str, cost: int, **params: Any) -> Json:
        try:
            return self._api.get(path, cost, **params)
        except NotFoundError:
            return {}

    def _drafts_in(self, parent: Parent) -> list[str]:
        """Those of its thread or, where that is not known, the latest."""
        drafts = [draft for page in listing.pages(self._api, "/drafts", LIST) for draft in page.get("drafts", [])]
        in_thread = [draft for draft in drafts if draft["message"]["threadId"] == parent.thread_id]
        return [draft["id"] for draft in (in_thread if parent.thread_id else drafts[:LATEST])]

    def _draft_head(self, draft: str) -> bytes:
        return _head(self._find(f"/drafts/{draft}", READ, format="metadata").get("message", {}))

    def _messages_near(self, parent: Parent | None) -> Iterator[Json]:
        if parent and parent.thread_id:
            yield from self._find(f"/threads/{parent.thread_id}", THREAD, format="metadata").get("messages", [])
        # Gmail begins a new thread when the subject differs, and after 100 messages.
        for message in self._api.get("/messages", LIST, labelIds="SENT", maxResults=LATEST).get("messages", []):
            yield self._find(f"/messages/{message['id']}", READ, format="metadata")

    def _answered_label(self) -> str:
        def find() -> str:
            labels = self._api.get("/labels", SMALL).get("labels", [])
            return next((each["id"] for each in labels if each["name"].lower() == ANSWERED_LABEL.lower()), "")

        try:
            return find() or str(self._api.call("POST", "/labels", MODIFY, json={"name": ANSWERED_LABEL})["id"])
        except TemporaryError:  # 409: another worker has just made it
            if label := find():
                return label
            raise


def _in_thread(parent: Parent | None, post: Callable[[Json], Any]) -> Any:
    if parent and parent.thread_id:
        with suppress(NotFoundError):  # the thread was deleted, and so the request was refused whole
            return post({"threadId": parent.thread_id})
    return post({})


def _gmail_id(message: str) -> str:
    return message.partition(":")[2]


def _decoded(message: Json) -> bytes:
    return base64.urlsafe_b64decode(message.get("raw", "") + "==")[:FETCH_LIMIT]


def _head(message: Json) -> bytes:
    headers = message.get("payload", {}).get("headers", [])
    return "".join(f"{each['name']}: {each['value']}\r\n" for each in headers).encode(errors="replace")


def _sent_copy(message: Json) -> SentCopy:
    return SentCopy(f"sent:{message['id']}", header(_head(message), "Message-ID"))
