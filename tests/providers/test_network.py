"""The guard. Addresses other than our own loopback servers meet only a mocked resolver and socket."""

import socket
from unittest import mock

import httpx
import pytest

from replygate.adapters import network
from replygate.adapters.http import RefusedHostError, guarded_client
from replygate.adapters.network import PrivateAddressError, open_socket
from tests.support.loopback import LoopbackHandler, LoopbackServer

PUBLIC = "93.184.215.14"
PRIVATE = [
    *("127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1", "224.0.0.1"),
    *("::1", "::", "fe80::1", "fd00::1", "fec0::1", "ff02::1", "::ffff:10.0.0.1", "::10.0.0.1"),
    *("64:ff9b::10.0.0.1", "2002:a00:1::1"),
]


def answer(*addresses):
    return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (address, 993)) for address in addresses]


@pytest.fixture
def sockets():
    with mock.patch.object(network, "socket") as module:
        yield module


@pytest.fixture
def site():
    class Handler(LoopbackHandler):
        def do_GET(self):
            server.seen.append((self.path, self.headers["Authorization"]))
            elsewhere = f"http://localhost:{server.server_port}/elsewhere"
            self.respond(302 if self.path == "/away" else 200, Location=elsewhere)

    with LoopbackServer(Handler) as server:
        server.seen = []
        yield server


@pytest.mark.parametrize("address", PRIVATE)
def test_it_refuses_a_name_with_any_private_address(sockets, address):
    sockets.getaddrinfo.return_value = answer(PUBLIC, address)
    with pytest.raises(PrivateAddressError):
        open_socket("mail.example", 993, allow_private=False, timeout=1)
    sockets.socket.assert_not_called()


@pytest.mark.parametrize("address", [PUBLIC, "2606:2800::1", f"64:ff9b::{PUBLIC}"])
def test_it_connects_to_the_address_that_it_checked(sockets, address):
    sockets.getaddrinfo.side_effect = [answer(address), answer("127.0.0.1")]
    open_socket("mail.example", 993, allow_private=False, timeout=1).connect.assert_called_once_with((address, 993))


def test_it_tries_the_next_address_when_one_is_down(sockets):
    sockets.getaddrinfo.return_value = answer("2606:2800::1", PUBLIC)
    sockets.socket.return_value.connect.side_effect = [OSError("unreachable"), None]
    open_socket("mail.example", 993, allow_private=False, timeout=1).connect.assert_called_with((PUBLIC, 993))


def test_it_reaches_a_private_site_only_when_allowed(site):
    with guarded_client(allow_private=False) as client, pytest.raises(RefusedHostError):
        client.get(site.url)
    assert site.seen == []
    with guarded_client(allow_private=True) as client:
        assert client.get(site.url).status_code == 200


def test_it_checks_the_address_after_a_redirect(site, monkeypatch):
    verdicts = iter([True])
    monkeypatch.setattr(network, "is_public", lambda address: next(verdicts, False))
    with guarded_client(allow_private=False) as client, pytest.raises(RefusedHostError):
        client.get(f"{site.url}/away", follow_redirects=True)
    assert site.seen == [("/away", None)]


def test_it_takes_no_proxy_or_password_from_the_environment(site, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("default login me password secret")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("http_proxy", site.url)
    monkeypatch.setenv("no_proxy", "")
    with guarded_client(allow_private=True) as client:
        client.get(f"{site.url}/page")
    assert site.seen == [("/page", None)]


def test_it_reports_a_failed_connection_as_httpx_does():
    with socket.socket() as closed, guarded_client(allow_private=True) as client:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(httpx.ConnectError):
            client.get(f"http://127.0.0.1:{closed.getsockname()[1]}")
