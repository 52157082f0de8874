"""What the Gmail and Graph stand-ins share: an HTTP server on loopback, OAuth, a quota and scripted faults."""

import base64
import email
import email.policy
import hashlib
import json
import os
import re
import secrets
import threading
import time
from collections import deque
from contextlib import ExitStack
from dataclasses import dataclass, field
from unittest import mock
from urllib.parse import parse_qs, unquote, urlencode, urlsplit

from replygate.adapters.providers import pacing
from tests.support.loopback import LoopbackHandler, LoopbackServer

CLIENT_ID, CLIENT_SECRET = "stand-in-client", "stand-in-secret"
POLICY = email.policy.SMTP.clone(max_line_length=998, refold_source="none")


def parsed(raw):
    return email.message_from_bytes(raw, policy=POLICY)


def with_headers(raw, **changes):
    """Replaces headers, or removes those given as None. An underscore in a name is a hyphen."""
    message = parsed(raw)
    for name, value in changes.items():
        del message[name.replace("_", "-")]
        if value is not None:
            message[name.replace("_", "-")] = value
    return message.as_bytes()


def as_a_client_saves(raw, text=None):
    """Gmail and Outlook write a draft anew: as HTML too, under their own id, without our headers."""
    old, new = parsed(raw), email.message.EmailMessage(POLICY)
    for name in ("From", "To", "Cc", "Subject", "In-Reply-To", "References", "Date"):
        if name in old:
            new[name] = old[name]
    new["Message-ID"] = f"<{secrets.token_hex(8)}@client.example>"
    text = text or old.get_body(("plain",)).get_content()
    new.set_content(text)
    new.add_alternative(f"<div>{'<br>'.join(text.splitlines())}</div>", subtype="html")
    return new.as_bytes()


class Clock:
    """Real time plus all the sleep that was skipped, so that pacing takes no waiting."""

    def __init__(self):
        self.skipped = 0.0

    def monotonic(self):
        return time.monotonic() + self.skipped

    def sleep(self, seconds):
        self.skipped += seconds


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: object
    body: bytes

    def param(self, name, default=None):
        return self.query.get(name, [default])[0]

    def json(self):
        return json.loads(self.body)


@dataclass
class Answer(Exception):
    status: int
    body: object = b""
    headers: dict = field(default_factory=dict)


@dataclass
class Fault:
    pattern: str
    answer: Answer | None  # None hangs up
    carried_out: bool


class Handler(LoopbackHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        url = urlsplit(self.path)
        request = Request(self.command, url.path, parse_qs(url.query), self.headers, self.read_body())
        if (answer := self.server.owner.answer(request)) is None:
            self.close_connection = True
        else:
            self.respond(answer.status, answer.body, **answer.headers)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve


class StandIn:
    """While it is entered, this process and its children take it for the real service."""

    variables = ()
    quota = (0, 0)  # units, seconds
    rotates_refresh_tokens = False

    def __init__(self, address="support@shop.example"):
        self.address = self.signed_in_as = address
        self.aliases = []
        self.delivered = []  # what the recipients got
        self.requests = []
        self.violations = []
        self.clock = Clock()
        self.busiest_window = self.throttled = self.refreshes = 0
        self.withheld_scopes = set()
        self.client_secret = CLIENT_SECRET
        self.access_tokens, self.refresh_tokens = {}, {}
        self.lock = threading.RLock()
        self._codes, self._faults, self._spent, self._in_window = {}, [], deque(), 0

    def __enter__(self):
        pacing.pacer_for.cache_clear()
        self._stack = ExitStack()
        self.url = self._stack.enter_context(LoopbackServer(Handler, self)).url
        for name in self.variables:
            os.environ[name] = self.url
            self._stack.callback(os.environ.pop, name)
        self._stack.enter_context(mock.patch.object(pacing, "time", self.clock))
        return self

    def __exit__(self, *_):
        self._stack.close()
        assert not self.violations, self.violations

    def fail(self, pattern, answer=None, carried_out=False):
        """The next request whose "METHOD path" matches gets this answer or, without one, a dropped line."""
        self._faults.append(Fault(pattern, answer, carried_out))

    def count(self, pattern):
        return sum(bool(re.search(pattern, line)) for line in self.requests)

    def issue_token(self, scopes="all"):
        token = secrets.token_hex(8)
        self.access_tokens[token] = scopes
        return token

    def issue_refresh_token(self, scopes="all"):
        token = secrets.token_hex(8)
        self.refresh_tokens[token] = scopes
        return token

    def revoke(self):
        self.access_tokens.clear()
        self.refresh_tokens.clear()

    def answer(self, request):
        line = f"{request.method} {unquote(request.path)}"
        with self.lock:
            self.requests.append(line)
            fault = next((each for each in self._faults if re.search(each.pattern, line)), None)
            if fault is None:
                return self._carry_out(request)
            self._faults.remove(fault)
            if fault.carried_out:
                self._carry_out(request)
            return fault.answer

    def _carry_out(self, request):
        try:
            if request.path.endswith(("/auth", "/authorize")):
                return self._consent(request)
            result = self._token(request) if request.path.endswith("/token") else self.route(request)
        except Answer as answer:
            return answer
        except Exception as error:
            self.violations.append(f"{request.method} {request.path}: {error!r}")
            return Answer(400)
        return result if isinstance(result, Answer) else Answer(200, result)

    def scopes_of(self, request):
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if token not in self.access_tokens:
            raise self.unauthenticated()
        return self.access_tokens[token]

    def spend(self, units):
        now, (allowed, seconds) = self.clock.monotonic(), self.quota
        while self._spent and self._spent[0][0] <= now - seconds:
            self._in_window -= self._spent.popleft()[1]
        if self._in_window + units > allowed:
            self.throttled += 1
            raise self.throttling()
        self._spent.append((now, units))
        self._in_window += units
        self.busiest_window = max(self.busiest_window, self._in_window)

    def _consent(self, request):
        """The person signs in as `signed_in_as` and agrees."""
        asked = {name: values[0] for name, values in request.query.items()}
        assert (asked["client_id"], asked["response_type"]) == (CLIENT_ID, "code")
        assert asked["code_challenge_method"] == "S256"
        code = secrets.token_hex(8)
        self._codes[code] = asked
        back = f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}"
        return Answer(302, headers={"Location": back})

    def _token(self, request):
        form = {name: values[0] for name, values in parse_qs(request.body.decode()).items()}
        if (form.get("client_id"), form.get("client_secret")) != (CLIENT_ID, self.client_secret):
            raise self.oauth_error("invalid_client")
        if form["grant_type"] == "authorization_code":
            scopes, lasting = self._redeem(form)
        elif form["grant_type"] == "refresh_token":
            scopes, lasting = self._refresh(form["refresh_token"]), self.rotates_refresh_tokens
        else:
            assert form["scope"].endswith("/.default") and "/common/" not in request.path
            return {"access_token": self.issue_token("app"), "expires_in": 3599, "token_type": "Bearer"}
        grant = {"access_token": self.issue_token(scopes), "expires_in": 3599, "token_type": "Bearer", "scope": scopes}
        return grant | ({"refresh_token": self.issue_refresh_token(scopes)} if lasting else {})

    def _redeem(self, form):
        asked = self._codes.pop(form["code"], {})
        digest = hashlib.sha256(form["code_verifier"].encode()).digest()
        proof = (base64.urlsafe_b64encode(digest).rstrip(b"=").decode(), form["redirect_uri"])
        if proof != (asked.get("code_challenge"), asked.get("redirect_uri")):
            raise self.oauth_error("invalid_grant")
        assert 43 <= len(form["code_verifier"]) <= 128
        granted = [each for each in asked["scope"].split() if each.rpartition("/")[2] not in self.withheld_scopes]
        lasting = asked.get("access_type") == "offline" or "offline_access" in granted
        return " ".join(each for each in granted if each != "offline_access") or "openid", lasting

    def _refresh(self, token):
        if token not in self.refresh_tokens:
            raise self.oauth_error("invalid_grant")
        self.refreshes += 1
        # Stricter than Microsoft, where the old token lives on until its 90 days are over.
        return self.refresh_tokens.pop(token) if self.rotates_refresh_tokens else self.refresh_tokens[token]

    def oauth_error(self, error):
        return Answer(400, {"error": error})
