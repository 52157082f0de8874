"""Finds drafts and sent copies by reading their headers, as several large services cannot search by header."""

from collections.abc import Callable
from typing import Any

from replygate.adapters.providers.base import RECENT_SENT
from replygate.adapters.providers.imap.session import OpenFolder
from replygate.core.mail.types import MARKER_HEADER

FINDING_HEADERS = f"BODY.PEEK[HEADER.FIELDS (MESSAGE-ID IN-REPLY-TO REFERENCES {MARKER_HEADER})]"


class Heads:
    """Those of one folder. The message under a UID never changes, so the server is asked only for new ones."""

    def __init__(self) -> None:
        self._known: dict[int, bytes] = {}
        self._validity, self._first_unread = 0, 1
        self._read_as: OpenFolder | None = None

    def find(self, client: Any, folder: OpenFolder, wanted: Callable[[bytes], bool]) -> dict[str, bytes]:
        """Ids and headers, newest first."""
        self._catch_up(client, folder)
        fitting = [uid for uid, head in self._known.items() if wanted(head)]
        if not fitting:
            return {}
        present = set(client.search(["UID", f"{min(fitting)}:{max(fitting)}", "UNDELETED"]))
        return {folder.id_of(uid): self._known[uid] for uid in sorted(present.intersection(fitting), reverse=True)}

    def _catch_up(self, client: Any, folder: OpenFolder) -> None:
        window = min(folder.count, RECENT_SENT) if folder.role == "sent" else folder.count
        if folder.validity != self._validity or len(self._known) > window + RECENT_SENT:
            self._known, self._validity, self._first_unread, self._read_as = {}, folder.validity, 1, None
        if folder == self._read_as:
            return
        listed = client.search([f"{folder.count - window + 1}:*", "UID", f"{self._first_unread}:*"])
        unread = [uid for uid in listed if uid not in self._known]
        for start in range(0, len(unread), RECENT_SENT):
            found = client.fetch(unread[start : start + RECENT_SENT], [FINDING_HEADERS])
            self._known |= {uid: section(answer) or b"" for uid, answer in found.items()}
        withheld = [uid for uid in unread if uid not in self._known]
        self._first_unread = min(withheld, default=max([self._first_unread - 1, *listed]) + 1)
        self._read_as = None if withheld else folder


def section(answer: dict[bytes, Any]) -> bytes | None:
    """Servers differ in how they echo the name of the section that was asked for."""
    return next((value for key, value in answer.items() if key.startswith(b"BODY[")), None)
