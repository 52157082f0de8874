"""Hands one message to an SMTP server, and knows at every point whether it can have left."""

import base64
import re
import smtplib
import socket
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

from replygate.adapters.network import tls_context
from replygate.adapters.providers.base import (
    AuthorizationError,
    CheckStep,
    PermanentError,
    ProviderError,
    SentCopy,
    TemporaryError,
    UnknownOutcomeError,
)
from replygate.adapters.providers.checks import run_probes
from replygate.adapters.providers.headers import envelope_address, with_crlf
from replygate.adapters.providers.login import ServerLogin

COMMAND_SECONDS = 120
FINAL_DOT_SECONDS = 600  # RFC 5321, 4.5.3.2.6: giving up sooner makes delivered mail look lost
QUIT_SECONDS = 2
LOGIN_NEEDED = {530, 534, 535, 538}


def send_by_smtp(login: ServerLogin | None, raw: bytes, sender: str, recipients: list[str]) -> SentCopy:
    """All recipients or none. Only a failure from the final dot onwards is an UnknownOutcomeError."""
    with sending_by_smtp(login, raw, sender, recipients) as send:
        return send()


@contextmanager
def sending_by_smtp(
    login: ServerLogin | None, raw: bytes, sender: str, recipients: list[str]
) -> Iterator[Callable[[], SentCopy]]:
    """Signs in and names the recipients. The server sees nothing of the message until the call."""
    message = with_crlf(raw).removesuffix(b"\r\n") + b"\r\n"
    with ExitStack() as line:
        try:
            if login is None:
                raise PermanentError("This mailbox has no SMTP server, so it cannot send. Add one to its settings.")
            server = line.enter_context(_session(login))
            server.address(envelope_address(sender), [envelope_address(each) for each in recipients], message)
            send = partial(server.hand_over, message)
        except ProviderError as error:
            send = partial(_fail, error)
        yield send


def check_smtp(login: ServerLogin | None) -> list[CheckStep]:
    def probe() -> str:
        if login is None:
            return "No SMTP server is set: this mailbox drafts, and cannot send."
        with _session(login):
            return f"Signed in to {login}." if login.username else f"Connected to {login}, without a login."

    return run_probes(("SMTP", probe))


def _fail(error: ProviderError) -> SentCopy:
    raise error


@contextmanager
def _session(login: ServerLogin) -> Iterator["_Server"]:
    server = _Server(login)
    try:
        with _explained(login):
            server.open()
        yield server
    finally:
        server.leave()


@contextmanager
def _explained(login: ServerLogin) -> Iterator[None]:
    try:
        yield
    except OSError as error:  # smtplib's own errors are among these
        raise login.explain(error) from error


class _Server(smtplib.SMTP):
    def __init__(self, login: ServerLogin) -> None:
        super().__init__(local_hostname="localhost")  # given, or smtplib asks DNS for this machine's name
        self._login = login
        self._host = login.host  # starttls() checks the certificate against it

    def _get_socket(self, host: str, port: int, timeout: float) -> socket.socket:
        connection = self._login.connect()
        own = connection.getsockname()[0]
        self.local_hostname = f"[IPv6:{own}]" if ":" in own else f"[{own}]"
        return connection

    def open(self) -> None:
        self.expect(self.connect(self._login.host, self._login.port), "the connection", 220)
        self._allow(COMMAND_SECONDS)
        self.ehlo_or_helo_if_needed()
        if self._login.security == "starttls":
            if not self.has_extn("starttls"):
                raise PermanentError(f"{self._login} does not offer STARTTLS. Check the port and security.")
            self.starttls(context=tls_context())
            self.ehlo_or_helo_if_needed()
        if self._login.username:
            self._sign_in(self._login.username, self._login.password)

    def _sign_in(self, username: str, password: str) -> None:
        offered = self.esmtp_features.get("auth", "").upper().split()
        if "PLAIN" in offered:  # smtplib's own login() takes ASCII only
            reply = self.docmd("AUTH PLAIN", _base64(f"\0{username}\0{password}"))
        elif "LOGIN" in offered:
            reply = self.docmd("AUTH LOGIN")
            for answer in (username, password):
                reply = self.docmd(_base64(answer)) if reply[0] == 334 else reply
        else:
            raise AuthorizationError(
                f"{self._login} offers no password login on this connection. Check the port and security, "
                "or remove the SMTP username if the server needs none."
            )
        if reply[0] >= 500:
            raise AuthorizationError(f"{self._login} refused the username or password ({reply[0]}). Enter them again.")
        self.expect(reply, "the login", 235)

    def address(self, sender: str, recipients: list[str], message: bytes) -> None:
        if not recipients:
            raise PermanentError("The message has no recipient.")
        options = self._options(message)
        with _explained(self._login):
            self.expect(self.docmd("MAIL", " ".join([f"FROM:<{sender}>", *options])), "the sender", 250)
            for recipient in recipients:
                self.expect(self.docmd("RCPT", f"TO:<{recipient}>"), "a recipient", 250, 251)

    def hand_over(self, message: bytes) -> SentCopy:
        with _explained(self._login):
            self.expect(self.docmd("DATA"), "the message", 354)
            self._write(re.sub(rb"(?m)^\.", b"..", message))
        return SentCopy(message_id=_rewritten_id(self._login.host, self._finish()))

    def _options(self, message: bytes) -> list[str]:
        options = []
        if self.has_extn("size"):
            limit = self.esmtp_features["size"]
            if limit.isdecimal() and 0 < int(limit) < len(message):
                raise PermanentError(f"The message has {len(message):,} bytes; {self._login} takes {int(limit):,}.")
            options.append(f"SIZE={len(message)}")
        if self.has_extn("8bitmime") and not message.isascii():
            options.append("BODY=8BITMIME")
        return options

    def _write(self, data: bytes) -> None:
        # In pieces, because the socket's timeout covers a whole call.
        for start in range(0, len(data), 2**18):
            self.send(data[start : start + 2**18])

    def _finish(self) -> str:
        self._allow(FINAL_DOT_SECONDS)
        try:
            self.send(b".\r\n")
            code, text = self.getreply()
        except OSError as error:
            raise self._unknown() from error
        if 400 <= code < 600:
            raise self._refusal(code, text, "the message")
        if not 200 <= code < 300:
            raise self._unknown()
        return text.decode(errors="replace")

    def leave(self) -> None:
        with suppress(OSError):  # a failed QUIT undoes nothing
            self._allow(QUIT_SECONDS)
            self.quit()
        self.close()

    def expect(self, reply: tuple[int, bytes], what: str, *good: int) -> None:
        if reply[0] not in good:
            raise self._refusal(*reply, what)

    def _refusal(self, code: int, text: bytes, what: str) -> ProviderError:
        said = f"{self._login} refused {what}: {code} {' '.join(text.decode(errors='replace').split())[:200]}"
        if code in LOGIN_NEEDED:
            return AuthorizationError(f"{said}. Check the SMTP username, password and security.")
        return PermanentError(said) if code >= 500 else TemporaryError(said)

    def _unknown(self) -> UnknownOutcomeError:
        return UnknownOutcomeError(f"{self._login} took the whole message but did not confirm it. It may have left.")

    def _allow(self, seconds: float) -> None:
        if self.sock:
            self.sock.settimeout(seconds)


def _base64(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


def _rewritten_id(host: str, reply: str) -> str:
    """Exchange and Amazon SES may replace the Message-ID, and name the new one in their last reply."""
    if exchange := re.search(r"(<[^<>\s]+@[^<>\s]+>) \[(?:Hostname|InternalId)=", reply):
        return exchange[1]
    region = re.fullmatch(r"email-smtp\.([a-z0-9-]+)\.amazonaws\.com", host.lower())
    if region and (queued := re.fullmatch(r"Ok ([0-9a-f-]+)", reply.strip())):
        return f"<{queued[1]}@{'email' if region[1] == 'us-east-1' else region[1]}.amazonses.com>"
    return ""
