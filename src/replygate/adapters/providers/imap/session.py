"""One IMAP connection: signing in, finding folders, and coming back after the line drops."""

import imaplib
import socket
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from imapclient import IMAPClient

from replygate.adapters.network import tls_context
from replygate.adapters.providers.base import FETCH_LIMIT, AuthorizationError, PermanentError, TemporaryError
from replygate.adapters.providers.login import ServerLogin

T = TypeVar("T")
Role = Literal["inbox", "sent", "drafts"]

COMMAND_SECONDS = 120
# RFC 5530's codes for a login that failed through no fault of the password, and Gmail's words for the same.
BUSY_SIGNS = ("[UNAVAILABLE]", "[INUSE]", "[LIMIT]", "[SERVERBUG]", "TOO MANY")
# For servers that do not mark their folders (RFC 6154). The first is created when there is none.
USUAL_NAMES: dict[Role, list[str]] = {
    "sent": [
        *("Sent", "Sent Items", "Sent Messages", "Sent Mail", "Gesendet", "Gesendete Elemente", "Gesendete Objekte"),
        *("Envoyés", "Éléments envoyés", "Enviados", "Elementos enviados", "Itens Enviados", "Posta inviata"),
        *("Verzonden", "Verzonden items", "Wysłane", "Skickat", "Отправленные"),
    ],
    "drafts": [
        *("Drafts", "Draft", "Entwürfe", "Brouillons", "Borradores", "Rascunhos", "Bozze", "Concepten"),
        *("Kopie robocze", "Utkast", "Черновики"),
    ],
}


@dataclass(frozen=True)
class OpenFolder:
    role: Role
    validity: int
    next_uid: int
    count: int
    takes_keywords: bool

    def id_of(self, uid: int) -> str:
        return f"{self.role}:{self.validity}:{uid}"


class _Line(imaplib.IMAP4):
    def __init__(self, login: ServerLogin) -> None:
        self._login = login
        super().__init__(login.host, login.port)

    def _create_socket(self, timeout: float | None) -> socket.socket:
        return self._login.connect()

    def read(self, size: int) -> bytes:
        if size > FETCH_LIMIT:
            raise self.abort("the server sent more than was asked for")
        return super().read(size)


class _Client(IMAPClient):  # type: ignore[misc]
    def __init__(self, login: ServerLogin) -> None:
        self._login = login
        super().__init__(login.host, login.port, ssl=login.security == "tls", timeout=COMMAND_SECONDS)
        self.normalise_times = False
        self._imap.debug = 0  # or a debug log would hold mail and passwords

    def _create_IMAP4(self) -> _Line:
        return _Line(self._login)

    def forget_notices(self) -> None:
        """imaplib keeps what the server said unasked, and would pass it off as the next command's answer."""
        self._imap.untagged_responses.clear()

    def await_notice(self, seconds: float) -> None:
        self.idle()
        if not self.idle_check(0):
            self.idle_check(seconds)
        self.idle_done()

    def _poll_socket(self, sock: socket.socket, timeout: float | None = None) -> Any:
        """A notice that came with the answer to IDLE is in imaplib's buffer, where polling cannot see it."""
        return timeout == 0 or super()._poll_socket(sock, timeout)


class Session:
    def __init__(self, login: ServerLogin, configured: dict[Role, str]) -> None:
        self.login = login
        self._configured = configured
        self._client: Any = None
        self._names: dict[Role, str] = {}
        self._selected: OpenFolder | None = None

    @property
    def client(self) -> Any:
        if self._client is None:
            self._connect()
        return self._client

    def run(self, work: Callable[[], T], *, repeatable: bool = True) -> T:
        """Servers drop idle lines without a word, so work that is safe to repeat gets one fresh connection."""
        reused = self._client is not None
        try:
            return work()
        except (OSError, imaplib.IMAP4.abort) as error:
            self._drop()
            if reused and repeatable:
                return self.run(work)
            raise self.login.explain(error) from error
        except imaplib.IMAP4.error as error:
            self._drop()
            raise TemporaryError(f"{self.login} refused a command: {str(error)[:200]}") from error

    def open(self, role: Role, *, write: bool = False) -> OpenFolder | None:
        name = self.name_of(role)
        if name is None:
            return None
        self._selected = None
        state = self.client.select_folder(name, readonly=not write)
        self.client.forget_notices()
        count = state[b"EXISTS"]
        next_uid = state.get(b"UIDNEXT") or (max(self.client.search("UID *"), default=0) if count else 0) + 1
        takes_keywords = b"\\*" in state.get(b"PERMANENTFLAGS", ())
        self._selected = OpenFolder(role, state[b"UIDVALIDITY"], next_uid, count, takes_keywords)
        return self._selected

    def stay_in(self, role: Role) -> OpenFolder | None:
        """For reading by UID. Opening a large folder again is slow, so its count and next UID may be out of date."""
        if self._selected is None or self._selected.role != role:
            return self.open(role)
        self.client.noop()
        self.client.forget_notices()
        return self._selected

    def name_of(self, role: Role) -> str | None:
        if role == "inbox":
            return "INBOX"
        if role not in self._names and (name := self._find(role)):
            self._names[role] = name
        return self._names.get(role)

    def ensure(self, role: Role) -> str:
        if name := self.name_of(role):
            return name
        name = self._prefix() + USUAL_NAMES[role][0]
        self.client.create_folder(name)
        self.client.subscribe_folder(name)
        return name

    def close(self) -> None:
        if self._client is not None:
            with suppress(OSError, imaplib.IMAP4.error):
                self._client.socket().settimeout(2)
                self._client.logout()
        self._drop()

    def _drop(self) -> None:
        client = self._client
        self._client, self._names, self._selected = None, {}, None
        if client is not None:
            with suppress(OSError):
                client.shutdown()

    def _connect(self) -> None:
        self._client = _Client(self.login)
        try:
            self._secure()
            self._sign_in()
        except BaseException:
            self._drop()
            raise

    def _secure(self) -> None:
        if self.login.security == "starttls":
            if not self._client.has_capability("STARTTLS"):
                raise PermanentError(f"{self.login} does not offer STARTTLS. Check the port and security.")
            self._client.starttls(tls_context())

    def _sign_in(self) -> None:
        username, password = self.login.username, self.login.password
        simple = (username + password).isascii() and (username + password).isprintable()
        try:
            if simple and not self._client.has_capability("LOGINDISABLED"):
                # Not through IMAPClient, which reports a dropped line as a refused password.
                self._client._imap.login(self._client._imap._quote(username), password)
            else:
                self._client._imap.authenticate("PLAIN", lambda _: f"\0{username}\0{password}".encode())
        except imaplib.IMAP4.abort:
            raise
        except imaplib.IMAP4.error as error:
            raise self._refused_login(str(error).upper()) from None
        self._client._cached_capabilities = None

    def _refused_login(self, said: str) -> Exception:
        if any(sign in said for sign in BUSY_SIGNS):
            return TemporaryError(f"{self.login} cannot take a login just now.")
        if "PRIVACYREQUIRED" in said:
            return PermanentError(f"{self.login} takes passwords only over TLS. Set security to tls or starttls.")
        return AuthorizationError(
            f"{self.login} refused the username or password. Enter them again; some services need an app password."
        )

    def _find(self, role: Role) -> str | None:
        listed = [(str(name), {flag.lower() for flag in flags}) for flags, _, name in self.client.list_folders()]
        folders = {name: flags for name, flags in listed if not flags & {b"\\noselect", b"\\nonexistent"}}
        wanted = self._configured[role]
        if not wanted and (marked := [name for name, flags in folders.items() if f"\\{role}".encode() in flags]):
            return marked[0]
        by_name = {name.casefold(): name for name in folders} | {name: name for name in folders}
        prefix = self._prefix()
        for name in [wanted] if wanted else USUAL_NAMES[role]:
            for spelling in (name, name.casefold(), (prefix + name).casefold()):
                if spelling in by_name:
                    return by_name[spelling]
        if wanted:
            raise PermanentError(f"{self.login} has no folder {wanted!r}. It has: {', '.join(list(folders)[:30])}.")
        return None

    def _prefix(self) -> str:
        personal = self.client.namespace().personal if self.client.has_capability("NAMESPACE") else None
        return str(personal[0][0]) if personal else ""
