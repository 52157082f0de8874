"""A Microsoft 365 or Outlook.com mailbox, through Graph. An id is "folder:immutable id"."""

import time
from collections.abc import Collection
from contextlib import nullcontext, suppress
from datetime import datetime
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
    UnknownOutcomeError,
)
from replygate.adapters.providers.checks import run_probes
from replygate.adapters.providers.headers import HEAD_BYTES, carries_marker, require_recipients
from replygate.adapters.providers.microsoft import listing
from replygate.adapters.providers.microsoft.api import Access, GraphApi, literal, message_path
from replygate.adapters.providers.microsoft.listing import FOLDER_PATHS
from replygate.adapters.providers.microsoft.writing import WITH_MARKER, create_draft, discard, marked, marker_of
from replygate.adapters.providers.rest import Json, NotFoundError, TokenSource

ANSWERED_CATEGORY = "Answered automatically"


class MicrosoftProvider:
    def __init__(self, address: str, tokens: TokenSource, access: Access = "own") -> None:
        self._address = address.lower()
        self._access = access
        self._api = GraphApi(self._address, access, tokens)
        self._folder_ids: dict[str, str] = {}

    def verify(self) -> str:
        """The account that signed in, or "" for the app itself. It must be this mailbox, or be able to open it."""
        account = ""
        if self._access != "app":
            me = self._api.query(self._api.me, select="mail,userPrincipalName")
            account = (me.get("mail") or me["userPrincipalName"]).lower()
        if self._access == "own" and account != self._address:
            raise AuthorizationError(
                f"Microsoft says that this account is {account}, not {self._address}. "
                f"Sign in as {self._address}, or connect it as a shared mailbox."
            )
        try:
            self._folder_id("inbox")
        except NotFoundError as error:  # Exchange's answer to someone who lacks access
            raise AuthorizationError(
                f"{account or 'The app'} cannot open {self._address}. Give it Full Access to that mailbox."
            ) from error
        return account

    def changes(self, cursor: Cursor, since: datetime) -> Page:
        try:
            return listing.changes(self._api, cursor, since)
        except NotFoundError:
            self._folder_ids.clear()
            self.verify()
            raise

    def history(self, cursor: Cursor) -> Page:
        return listing.history(self._api, cursor)

    def fetch(self, ref: Ref) -> Fetched | None:
        item = self._in_place(ref.id, "receivedDateTime", "conversationId", expand=WITH_MARKER)
        raw = self._mime(ref.id) if item else None
        if not item or raw is None:
            return None
        arrived = datetime.fromisoformat(item["receivedDateTime"])
        return Fetched(raw, arrived, item.get("conversationId") or "", marker_of(item)[1])

    def is_in_inbox(self, message: str) -> bool:
        return message.startswith("inbox:") and self._in_place(message) is not None

    def put_draft(self, raw: bytes, parent: Parent) -> str:
        return create_draft(self._api, raw, parent, "draft")

    def find_draft(self, marker: str, parent: Parent) -> str | None:
        found = self._api.collect(f"{FOLDER_PATHS['drafts']}/messages", filter=marked("draft", marker), select="id")
        if found:
            return f"drafts:{found[0]['id']}"
        # A crash may have come between making the draft and giving it the property.
        drafts = self._drafts_in(parent)
        return next((draft for draft in drafts if carries_marker(self._mime(draft, HEAD_BYTES) or b"", marker)), None)

    def has_persons_draft(self, parent: Parent, header_ids: Collection[str], ours: Collection[str]) -> bool:
        return any(draft not in ours for draft in self._drafts_in(parent))

    def read_draft(self, draft: str) -> bytes | None:
        return self._mime(draft) if self._in_place(draft) else None

    def delete_draft(self, draft: str) -> None:
        # Once a person has sent the draft, its id is that of their sent copy.
        if draft.startswith("drafts:") and self._in_place(draft):
            with suppress(NotFoundError):
                self._api.request("DELETE", message_path(draft))

    def sending(self, raw: bytes, sender: str, recipients: list[str], parent: Parent | None) -> Sending:
        return nullcontext(partial(self._send, raw, recipients, parent))

    def _send(self, raw: bytes, recipients: list[str], parent: Parent | None) -> SentCopy:
        require_recipients(raw, recipients)
        submission = create_draft(self._api, raw, parent, "submission")
        try:
            self._api.request("POST", f"{message_path(submission)}/send", sends=True)
        except UnknownOutcomeError:
            raise
        except NotFoundError as error:
            raise UnknownOutcomeError("Someone sent or deleted the message in Outlook just before we could.") from error
        except ProviderError:
            discard(self._api, submission)
            raise
        copy = None
        with suppress(ProviderError):  # it is queued, whatever happens from here; the copy may come much later
            copy = _sent_copy(self._in_place(f"sent:{submission.partition(':')[2]}", "internetMessageId"))
        return copy or SentCopy()

    def file_sent(self, raw: bytes, marker: str) -> None:
        """Exchange files it."""

    def find_sent(self, marker: str, parent: Parent | None) -> SentCopy | None:
        path = f"{FOLDER_PATHS['sent']}/messages"
        for purpose in ("submission", "draft"):
            for item in self._api.collect(path, filter=marked(purpose, marker), select="isDraft,internetMessageId"):
                if not item["isDraft"]:
                    return _sent_copy(item)
        return None

    def mark_answered(self, message: str) -> None:
        with suppress(NotFoundError):
            categories = self._api.query(message_path(message), select="categories").get("categories", [])
            if ANSWERED_CATEGORY not in categories:
                self._api.request("PATCH", message_path(message), json={"categories": [*categories, ANSWERED_CATEGORY]})

    def wait(self, seconds: float) -> None:
        time.sleep(seconds)

    def check(self) -> list[CheckStep]:
        return run_probes(
            ("Microsoft", lambda: f"Signed in as {self.verify() or 'the app'}."),
            ("Inbox", lambda: self._describe("inbox")),
            ("Sent", lambda: self._describe("sent")),
            ("Drafts", self._try_a_draft),
        )

    def close(self) -> None:
        self._api.close()

    def _describe(self, role: str) -> str:
        folder = self._api.query(FOLDER_PATHS[role], select="displayName,totalItemCount")
        return f"{folder['displayName']} holds {folder['totalItemCount']:,} messages."

    def _try_a_draft(self) -> str:
        try:
            draft = self._api.call("POST", "/messages", json={"subject": "Replygate is checking this mailbox"})
        except AuthorizationError as error:
            raise PermanentError("The app may read mail but not write drafts. Grant it Mail.ReadWrite.") from error
        self._api.request("DELETE", message_path(f"drafts:{draft['id']}"))
        return "Made a draft and removed it. Only a real reply can show that Exchange allows sending."

    def _folder_id(self, role: str) -> str:
        if role not in self._folder_ids:
            self._folder_ids[role] = self._api.query(FOLDER_PATHS[role], select="id")["id"]
        return self._folder_ids[role]

    def _in_place(self, message: str, *fields: str, **options: Any) -> Json | None:
        """An immutable id still answers after a move or a deletion, so the folder decides."""
        role = message.partition(":")[0]
        folder = self._folder_id(role)
        try:
            select = ",".join(["parentFolderId", "isDraft", *fields])
            item = self._api.query(message_path(message), select=select, **options)
        except NotFoundError:
            return None
        return item if item["parentFolderId"] == folder and item["isDraft"] == (role == "drafts") else None

    def _mime(self, message: str, limit: int = FETCH_LIMIT) -> bytes | None:
        try:
            return self._api.request("GET", f"{message_path(message)}/$value", limit=limit).content
        except NotFoundError:
            return None

    def _drafts_in(self, parent: Parent) -> list[str]:
        """Those of its conversation, apart from what we have submitted and Exchange has yet to send."""
        path, conversation = f"{FOLDER_PATHS['drafts']}/messages", f"conversationId eq {literal(parent.thread_id)}"
        items = (
            self._api.collect(path, filter=conversation, select="id", expand=WITH_MARKER) if parent.thread_id else []
        )
        return [f"drafts:{item['id']}" for item in items if marker_of(item)[0] != "submission"]


def _sent_copy(item: Json | None) -> SentCopy | None:
    return SentCopy(f"sent:{item['id']}", item.get("internetMessageId") or "") if item else None
