"""A real SMTP server on loopback that records what it accepts, and fails when told to."""

import asyncio
import email
import email.policy
import logging
import threading
from collections import deque
from dataclasses import dataclass
from types import SimpleNamespace

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from replygate.adapters.providers.login import ServerLogin
from tests.support.certificates import server_context
from tests.support.programs import free_port

logging.getLogger("mail.log").setLevel(logging.ERROR)


@dataclass(frozen=True)
class Received:
    sender: str
    recipients: list[str]
    raw: bytes

    @property
    def message(self):
        return email.message_from_bytes(self.raw, policy=email.policy.default)


class SmtpServer:
    """`with SmtpServer() as smtp: ...; smtp.received`. Each scripted fault strikes one message, in order."""

    def __init__(self, security="none", username="", password="", certificate=None, **options):
        self.security, self.username, self.password = security, username, password
        self.port = free_port()
        self.received = []
        self.dropped = []  # taken, but never confirmed
        self.hanging = threading.Event()
        self._released = threading.Event()
        self._arrival = threading.Condition()
        self._faults = {"MAIL": deque(), "RCPT": deque(), "DATA": deque(), "QUIT": deque()}
        if security == "tls":
            options["ssl_context"] = server_context(certificate)
        if security == "starttls":
            options |= {"tls_context": server_context(certificate), "require_starttls": True}
        if username:
            options |= {"authenticator": self._authenticate, "auth_required": security == "starttls"}
            options["auth_require_tls"] = security == "starttls"
        # Not self: on each connection aiosmtpd reads its handler's every attribute, and `messages` parses all mail.
        hooks = SimpleNamespace(**{f"handle_{step}": getattr(self, f"handle_{step}") for step in self._faults})
        self._controller = Controller(
            hooks, "127.0.0.1", self.port, server_hostname="smtp.test", ready_timeout=30, **options
        )

    def __enter__(self):
        self._controller.start()
        return self

    def __exit__(self, *_):
        self.release()
        self._controller.stop()

    def login(self):
        return ServerLogin("127.0.0.1", self.port, self.security, self.username, self.password, allow_private=True)

    def config(self, password_env="MAIL_PASSWORD"):
        """The `smtp:` section of a config file."""
        account = {"username": self.username, "password_env": password_env} if self.username else {}
        return {"host": "127.0.0.1", "port": self.port, "security": self.security, **account}

    @property
    def messages(self):
        return [each.message for each in self.received]

    def wait_for(self, count, timeout=60):
        with self._arrival:
            assert self._arrival.wait_for(lambda: len(self.received) >= count, timeout), "The mail did not come"

    def answer(self, reply, at="DATA"):
        """Such as "451 Later" or "550 No such user", at MAIL, RCPT or DATA (after the final dot)."""
        self._faults[at].append(reply)

    def drop(self, at="DATA"):
        """Hangs up without an answer. At DATA, the message has been taken by then."""
        self._faults[at].append("drop")

    def hang(self):
        """Takes the message, sets `hanging`, and keeps back its answer until release()."""
        self.hanging.clear()
        self._released.clear()
        self._faults["DATA"].append("hang")

    def release(self):
        self._released.set()

    def _authenticate(self, server, session, envelope, mechanism, given):
        right = (given.login, given.password) == (self.username.encode(), self.password.encode())
        return AuthResult(success=right, handled=False)

    def _next_fault(self, at):
        return self._faults[at].popleft() if self._faults[at] else None

    def _reply(self, server, fault, usual="250 OK"):
        if fault == "drop":
            server.transport.abort()
        return usual if fault in (None, "drop", "hang") else fault

    async def handle_MAIL(self, server, session, envelope, address, options):
        if self.username and not session.authenticated:
            return "530 Authentication required"
        envelope.mail_from = address
        return self._reply(server, self._next_fault("MAIL"))

    async def handle_RCPT(self, server, session, envelope, address, options):
        envelope.rcpt_tos.append(address)
        return self._reply(server, self._next_fault("RCPT"))

    async def handle_DATA(self, server, session, envelope):
        fault = self._next_fault("DATA")
        if not fault or fault[0] not in "45":
            with self._arrival:
                self.received.append(Received(envelope.mail_from, list(envelope.rcpt_tos), envelope.original_content))
                self._arrival.notify_all()
        if fault == "drop":
            self.dropped.append(self.received[-1])
        if fault == "hang":
            self.hanging.set()
            await asyncio.to_thread(self._released.wait)
        return self._reply(server, fault)

    async def handle_QUIT(self, server, session, envelope):
        return self._reply(server, self._next_fault("QUIT"), "221 Bye")
