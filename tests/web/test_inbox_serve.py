import socket
from http.client import HTTPConnection

import httpx

from tests.support.browser import serve


def test_it_serves_on_loopback_once_ready_and_stops_cleanly(installation):
    served = serve(installation)

    with httpx.Client(timeout=90, trust_env=False) as client:
        assert served.url.startswith("http://127.0.0.1:")
        assert client.get(f"{served.url}/healthz").status_code == 200
        assert "script-src 'self'" in client.get(served.first_run_link).headers["Content-Security-Policy"]
        assert client.get(f"{served.url}/static/css/tokens.css").status_code == 200
    installation.processes[-1].terminate()
    assert installation.processes[-1].wait(60) == 0


def test_it_refuses_an_oversized_upload_before_it_arrives(installation):
    connection = HTTPConnection(serve(installation).url.removeprefix("http://"), timeout=30)
    token = "a" * 32
    headers = {
        "Content-Type": "multipart/form-data; boundary=b",
        "Content-Length": 10**9,
        "Cookie": f"csrftoken={token}",
    }

    connection.request("POST", "/accounts/login/", headers=headers)

    assert connection.getresponse().status == 413
    connection.close()


def test_it_says_when_the_port_is_taken(installation):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = installation.run("serve", "--port", taken.getsockname()[1], check=False)

    assert result.returncode == 1
    assert "Try another --port" in result.stderr
