"""A mailbox in a Maildir on this machine. An id is "role:name", where the name lacks the file's flags."""

import os
import time
import uuid
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TypeVar

from replygate.adapters.providers.base import (
    FETCH_LIMIT,
    FOLDERS,
    HISTORY_PAGE,
    RECENT_SENT,
    CheckStep,
    Cursor,
    Fetched,
    Page,
    Parent,
    PermanentError,
    Ref,
    Sending,
    SentCopy,
    TemporaryError,
)
from replygate.adapters.providers.checks import run_probes
from replygate.adapters.providers.headers import HEAD_BYTES, answers, carries_marker, header
from replygate.adapters.providers.login import ServerLogin
from replygate.adapters.providers.maildir.directory import Directory, Entry, Stamp, directory_at
from replygate.adapters.providers.smtp import check_smtp, sending_by_smtp

T = TypeVar("T")
SUBFOLDERS = {"inbox": "", "sent": ".Sent", "drafts": ".Drafts"}
CLOCK_LAG_NS = 20 * 10**6  # the kernel stamps files by a clock that trails the real one by a tick
WATCH_SECONDS = 0.1


class MaildirProvider:
    def __init__(self, path: Path, smtp: ServerLogin | None) -> None:
        self._path = path
        self._smtp = smtp
        self._prepared = False
        self._seen: list[int] | None = None

    def changes(self, cursor: Cursor, since: datetime) -> Page:
        found: list[tuple[Entry, Ref]] = []
        following = {}
        with self._files():
            self._seen = self._change_times()
            for role in FOLDERS:
                for directory in self._directories(role):
                    name = f"{role}/{directory.path.name}"
                    entries, stamp = _placed_since(directory, Stamp(*cursor[name]) if name in cursor else None, since)
                    found += [(entry, Ref(f"{role}:{entry.key}", role)) for entry in entries if _is_mail(entry, role)]
                    following[name] = list(stamp)
        return Page(tuple(ref for _, ref in sorted(found, key=lambda each: each[0])), following, more=False)

    def history(self, cursor: Cursor) -> Page:
        found = []
        with self._files():
            for role in FOLDERS:
                for directory in self._directories(role):
                    entries = directory.read().oldest_first
                    end = bisect_left(entries, tuple(cursor["before"])) if cursor else len(entries)
                    found += [(entry, role) for entry in entries[max(0, end - HISTORY_PAGE - 1) : end]]
        page = sorted(found, reverse=True)[:HISTORY_PAGE]
        added = tuple(Ref(f"{role}:{entry.key}", role) for entry, role in page if _is_mail(entry, role))
        return Page(added, {"before": list(page[-1][0][:2])} if page else cursor, len(found) > len(page))

    def fetch(self, ref: Ref) -> Fetched | None:
        return self._with_file(ref.id, _read)

    def is_in_inbox(self, message: str) -> bool:
        return message.startswith("inbox:") and self._with_file(message, Path.stat) is not None

    def put_draft(self, raw: bytes, parent: Parent) -> str:
        return self._store("drafts", raw, "DS")

    def find_draft(self, marker: str, parent: Parent) -> str | None:
        return next((draft for draft, head in self._heads("drafts") if carries_marker(head, marker)), None)

    def has_persons_draft(self, parent: Parent, header_ids: Collection[str], ours: Collection[str]) -> bool:
        return any(draft not in ours and answers(head, header_ids) for draft, head in self._heads("drafts"))

    def read_draft(self, draft: str) -> bytes | None:
        fetched = self._with_file(draft, _read)
        return fetched.raw if fetched else None

    def delete_draft(self, draft: str) -> None:
        if draft.startswith("drafts:"):
            self._with_file(draft, Path.unlink)

    def sending(self, raw: bytes, sender: str, recipients: list[str], parent: Parent | None) -> Sending:
        return sending_by_smtp(self._smtp, raw, sender, recipients)

    def file_sent(self, raw: bytes, marker: str) -> None:
        if not self.find_sent(marker, None):
            self._store("sent", raw, "S")

    def find_sent(self, marker: str, parent: Parent | None) -> SentCopy | None:
        copies = ((copy, head) for copy, head in self._heads("sent", RECENT_SENT) if carries_marker(head, marker))
        return next((SentCopy(copy, header(head, "Message-ID")) for copy, head in copies), None)

    def mark_answered(self, message: str) -> None:
        def mark(file: Path) -> None:
            name, _, flags = file.name.partition(":2,")
            file.rename(file.parent.with_name("cur") / f"{name}:2,{''.join(sorted({*flags, 'R'}))}")

        self._with_file(message, mark)

    def wait(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        with self._files():
            seen = self._seen or self._change_times()
            while (now := self._change_times()) == seen and (left := deadline - time.monotonic()) > 0:
                time.sleep(min(WATCH_SECONDS, left))
            self._seen = now

    def check(self) -> list[CheckStep]:
        probes = [(role.title(), partial(self._describe, role)) for role in SUBFOLDERS]
        return run_probes(*probes) + check_smtp(self._smtp)

    def _describe(self, role: str) -> str:
        folder = self._path / SUBFOLDERS[role]
        with self._files():
            count = sum(len(directory.read().by_name) for directory in self._directories(role))
        if not os.access(folder / "cur", os.W_OK):
            raise PermanentError(f"Replygate's user may not write to {folder}. Change its owner or permissions.")
        return f"{folder} holds {count:,} messages."

    def close(self) -> None:
        """Nothing is held open."""

    @contextmanager
    def _files(self) -> Iterator[None]:
        try:
            self._prepare()
            yield
        except OSError as error:
            self._prepared = False
            raise TemporaryError(f"The Maildir {self._path} cannot be used: {error}.") from error

    def _prepare(self) -> None:
        if not self._prepared:
            for subfolder in SUBFOLDERS.values():
                (self._path / subfolder).mkdir(0o700, parents=True, exist_ok=True)
                for part in ("tmp", "new", "cur"):
                    (self._path / subfolder / part).mkdir(0o700, exist_ok=True)
            self._prepared = True

    def _directories(self, role: str) -> list[Directory]:
        # In the order in which a file moves, so that one in motion is seen at least once.
        return [directory_at(self._path.absolute() / SUBFOLDERS[role] / part) for part in ("new", "cur")]

    def _change_times(self) -> list[int]:
        return [directory.stamp().changed_ns for role in FOLDERS for directory in self._directories(role)]

    def _with_file(self, message: str, use: Callable[[Path], T]) -> T | None:
        """Mail clients rename files at any moment, so a miss counts only on a fresh listing."""
        role, _, key = message.partition(":")
        with self._files():
            for fresh in (False, True, True):
                for directory in self._directories(role):
                    entry = (directory.read() if fresh else directory.last).by_key.get(key)
                    if entry and "T" not in entry.flags:
                        with suppress(FileNotFoundError):
                            return use(directory.path / entry.name)
        return None

    def _heads(self, role: str, limit: int | None = None) -> Iterator[tuple[str, bytes]]:
        """Ids and the first bytes of a folder's messages, newest first."""
        with self._files():
            entries = [entry for directory in self._directories(role) for entry in directory.read().oldest_first]
        for entry in sorted(entries, reverse=True)[:limit]:
            if fetched := self._with_file(f"{role}:{entry.key}", partial(_read, limit=HEAD_BYTES)):
                yield f"{role}:{entry.key}", fetched.raw

    def _store(self, role: str, raw: bytes, flags: str) -> str:
        name = f"{int(time.time())}.R{uuid.uuid4().hex}.replygate"
        folder = self._path / SUBFOLDERS[role]
        with self._files():
            with (folder / "tmp" / name).open("xb") as file:
                file.write(raw)
                file.flush()
                os.fsync(file.fileno())
            (folder / "tmp" / name).rename(folder / "cur" / f"{name}:2,{flags}")
        return f"{role}:{name}"


def _placed_since(directory: Directory, last: Stamp | None, since: datetime) -> tuple[list[Entry], Stamp]:
    """Goes by ctime, which a move sets, so a file that brings an old mtime along is not missed."""
    if last and last.settled and last == directory.stamp():
        return [], last
    listing = directory.read()
    entries = listing.by_name.values()
    if last and last.inode == listing.stamp.inode and last.changed_ns <= listing.stamp.changed_ns:
        return [entry for entry in entries if entry.placed_ns >= last.changed_ns], listing.stamp
    start = int(since.timestamp() * 10**9) - CLOCK_LAG_NS
    return [entry for entry in entries if max(entry.arrived_ns, entry.placed_ns) >= start], listing.stamp


def _is_mail(entry: Entry, role: str) -> bool:
    return "T" not in entry.flags and not (role == "inbox" and "D" in entry.flags)


def _read(path: Path, limit: int = FETCH_LIMIT) -> Fetched:
    with path.open("rb") as file:
        status = os.fstat(file.fileno())
        return Fetched(file.read(min(limit, status.st_size)), datetime.fromtimestamp(status.st_mtime, UTC))
