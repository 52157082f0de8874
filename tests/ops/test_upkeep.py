import json
import logging
import subprocess
from contextlib import suppress

import httpx
import psycopg
import pytest

from replygate.apps.accounts.secrets import seal, unseal
from replygate.apps.inbox.models import Mailbox
from replygate.apps.jobs.running import log_failure
from replygate.apps.ops.doctor import examine
from replygate.apps.ops.keys import rotate_key
from replygate.interfaces.web.server import THREADS
from replygate.logs import JsonFormatter
from tests.support.browser import serve
from tests.support.letters import SUPPORT


def test_a_rotated_key_alone_opens_every_secret(shop, settings, tmp_path):
    settings.HOME, settings.SECRET_KEY, settings.SECRET_KEY_FALLBACKS = tmp_path, "old", []
    (tmp_path / "secret.key").write_text("old")
    Mailbox.objects.update(secrets=seal({"imap": "hunter2"}))
    rotate_key()
    [settings.SECRET_KEY], settings.SECRET_KEY_FALLBACKS = (tmp_path / "secret.key").read_text().split(), []
    assert settings.SECRET_KEY != "old" and unseal(shop.mailbox.secrets) == {"imap": "hunter2"}


def test_metrics_need_their_token(client, shop, settings):
    shop.smtp.drop()
    shop.receive()
    assert client.get("/metrics").status_code == 404
    settings.METRICS_TOKEN = "sesame"
    assert client.get("/metrics", headers={"Authorization": "Bearer wrong"}).status_code == 404
    text = client.get("/metrics", headers={"Authorization": "Bearer sesame"}).text
    assert 'replygate_replies{state="unknown"} 1.0' in text


def test_a_log_line_never_quotes_an_exception(caplog):
    words = "my password is hunter2"
    try:
        raise ValueError(words)
    except ValueError as error:
        with caplog.at_level(logging.ERROR):
            log_failure("Reading", error)
    line = JsonFormatter().format(caplog.records[0])
    assert json.loads(line)["error"] == "ValueError" and "hunter2" not in line


def test_it_stays_live_while_every_page_waits_for_the_database(installation):
    database = installation.environment["REPLYGATE_DATABASE_URL"]
    if not database:
        pytest.skip("SQLite's readers never wait")
    url = serve(installation).url
    with httpx.Client(base_url=url, trust_env=False, timeout=60) as client, psycopg.connect(database) as other:
        assert client.get("/healthz").status_code == 200
        other.execute("LOCK accounts_apitoken")
        for _ in range(THREADS):
            with suppress(httpx.TimeoutException):
                client.get("/api/v1/cases", headers={"Authorization": "Bearer rg_none"}, timeout=0.1)
        with pytest.raises(httpx.TimeoutException):
            client.get("/healthz", timeout=0.5)
        assert client.get("/livez", timeout=10).status_code == 200


def test_a_worker_stops_cleanly_after_its_connections_were_dropped(installation):
    database = installation.environment["REPLYGATE_DATABASE_URL"]
    if not database:
        pytest.skip("SQLite has no server")
    worker = installation.start("worker", stderr=subprocess.PIPE)
    assert "running" in worker.stderr.readline()
    with psycopg.connect(database, autocommit=True) as other:
        other.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
            "WHERE datname = current_database() AND pid != pg_backend_pid()"
        )
        worker.terminate()
        worker.communicate(timeout=60)
        assert worker.returncode == 0 and not other.execute("SELECT * FROM jobs_worker").fetchall()


def test_doctor_names_the_mailbox_whose_secret_is_under_another_key(shop, settings):
    shop.configure_mailbox(smtp=shop.smtp.config() | {"username": "support"})
    Mailbox.objects.update(secrets=seal({"smtp": "hunter2"}))
    settings.SECRET_KEY = "another"
    [(subject, step)] = [(subject, step) for subject, step in examine(shop.actor) if not step.ok]
    assert subject == SUPPORT and "another key" in step.detail
