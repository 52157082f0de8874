"""Against a stand-in identity provider, with the real server behind what looks like a TLS proxy."""

import json
import subprocess
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, urlsplit

import httpx
import pytest
from bs4 import BeautifulSoup

from tests.support.browser import serve
from tests.support.loopback import LoopbackHandler, LoopbackServer
from tests.support.programs import free_port
from tests.support.web import values_in

URL = "https://replygate.shop.example"


class IdentityProvider(LoopbackHandler):
    """The authorization code is the person's claims."""

    def do_GET(self):
        issuer = self.server.url
        endpoints = {f"{name}_endpoint": f"{issuer}/{name}" for name in ("authorization", "token", "userinfo")}
        self.answer(self.server.claims if self.path == "/userinfo" else {"issuer": issuer, **endpoints})

    def do_POST(self):
        form = parse_qs(self.read_body().decode())
        assert form["client_secret"] == ["hush"] and form["code_verifier"]
        self.server.claims = json.loads(form["code"][0])
        self.answer({"access_token": "token", "token_type": "Bearer"})

    def answer(self, document):
        self.respond(200, document, **{"Content-Type": "application/json"})


class Proxy(httpx.HTTPTransport):
    def __init__(self, port):
        super().__init__()
        self.port = port

    def handle_request(self, request):
        headers = {**request.headers, "X-Forwarded-Proto": "https", "X-Forwarded-For": "192.0.2.7", "Origin": URL}
        url = request.url.copy_with(scheme="http", host="127.0.0.1", port=self.port)
        return super().handle_request(httpx.Request(request.method, url, headers=headers, content=request.read()))


def submit(client, path, **changes):
    page = client.get(path)
    form = BeautifulSoup(page.text, "lxml").select_one("main form")
    return client.post(form.get("action", path), data=values_in(form) | changes)


@pytest.fixture
def issuer():
    with LoopbackServer(IdentityProvider) as server:
        yield server.url


def test_it_signs_in_members_and_the_invited_by_a_verified_address(installation, issuer, smtp):
    port = free_port()
    variables = {"URL": URL, "OIDC_ISSUER": issuer, "OIDC_CLIENT_ID": "replygate", "OIDC_CLIENT_SECRET": "hush"}
    variables |= {"SMTP_HOST": "127.0.0.1", "SMTP_PORT": str(smtp.port), "SMTP_SECURITY": "none"}
    installation.environment |= {f"REPLYGATE_{name}": value for name, value in variables.items()}
    output = installation.start("serve", "--port", port, stdout=subprocess.PIPE).stdout
    link = [output.readline() for _ in range(2)][1].split()[-1]

    def browser():
        return httpx.Client(base_url=URL, transport=Proxy(port), timeout=90)

    def gets_in(email, *, verified=True):
        with browser() as client:
            consent = parse_qs(urlsplit(submit(client, "/accounts/login/").headers["Location"]).query)
            claims = {"sub": email, "email": email, "email_verified": verified}
            client.get(consent["redirect_uri"][0], params={"state": consent["state"][0], "code": json.dumps(claims)})
            return client.get("/settings/account/").status_code == 200

    with browser() as admin:
        created = submit(admin, link, name="Ada", email="ada@shop.example", password="a walk in the hills")
        submit(admin, "/settings/members/invite/", email="nina@shop.example")
    assert {"Secure" in cookie for cookie in created.headers.get_list("Set-Cookie")} == {True}
    assert "max-age" in created.headers["Strict-Transport-Security"]
    assert f"{URL}/invitation/" in smtp.messages[0].get_content()
    assert not gets_in("ada@shop.example", verified=False)
    assert not gets_in("nina@shop.example", verified=False)
    assert not gets_in("stranger@shop.example")
    assert gets_in("Ada@shop.example")
    assert gets_in("nina@shop.example")


def test_it_says_when_the_identity_provider_does_not_answer(installation):
    with LoopbackServer(BaseHTTPRequestHandler) as broken:
        installation.environment |= {"REPLYGATE_OIDC_ISSUER": broken.url, "REPLYGATE_OIDC_CLIENT_ID": "replygate"}
        with httpx.Client(base_url=serve(installation).url, trust_env=False, timeout=90) as client:
            response = submit(client, "/accounts/login/")
    assert response.status_code == 502 and "did not answer" in response.text
