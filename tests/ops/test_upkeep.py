import io
import json
import logging
import zipfile
from datetime import timedelta

import pytest
from django.apps import apps
from django.utils import timezone

from replygate.apps.accounts.actors import ForbiddenError
from replygate.apps.accounts.secrets import seal, unseal
from replygate.apps.cases import answering, operating
from replygate.apps.inbox.models import Mailbox, Message, Thread
from replygate.apps.inbox.search import search_threads
from replygate.apps.jobs.queue import schedule_periodic_jobs
from replygate.apps.jobs.running import log_failure
from replygate.apps.knowledge.models import Example
from replygate.apps.ops.keys import rotate_key
from replygate.apps.ops.personal_data import erase_customer, export_customer
from replygate.logs import JsonFormatter
from tests.support.letters import QUESTION, letter

ZELDA = "zelda@quokka.example"


def everything_stored():
    rows = (row for model in apps.get_models() for row in model._base_manager.values_list())
    return " ".join(
        str(bytes(value) if isinstance(value, memoryview) else value) for row in rows for value in row
    ).lower()


@pytest.fixture
def zeldas_mail(shop, admin):
    """A thread of her own with a verdict and a note, and one message on someone else's."""
    shop.configure_mailbox(managers=[admin.member.user.email])
    shop.configure(automation={"enabled": False})
    thread = shop.receive(f"{QUESTION} I live at Quokka Lane.", sender=f"Zelda Quokka <{ZELDA}>")["thread"]
    operating.add_note(admin, thread, "Zelda called too.")
    answering.send_reply(admin, thread, answering.revision(Thread.objects.get()), answering.Answer())
    shop.receive(bens := letter(sender="ben@other.example"))
    shop.receive("Quokka Lane is my street as well.", sender=ZELDA, answering=bens)
    shop.run_delayed()


def test_it_exports_one_customer_alone(zeldas_mail, admin, operator):
    export_customer(admin, ZELDA.upper(), file := io.BytesIO())
    archive = zipfile.ZipFile(file)
    assert len([name for name in archive.namelist() if name.endswith(".eml")]) == 3
    assert [case["from"] for case in json.loads(archive.read("cases.json"))] == [ZELDA, ZELDA]
    with pytest.raises(ForbiddenError):
        export_customer(operator, ZELDA, file)


def test_erasure_leaves_no_trace_in_any_table_and_lasts(zeldas_mail, shop, admin, outsider):
    assert Example.objects.exists() and "quokka" in everything_stored()
    assert erase_customer(outsider, ZELDA) == 0
    assert erase_customer(admin, ZELDA) == 3
    shop.run_delayed()
    assert "quokka" not in everything_stored() and "zelda" not in everything_stored()
    assert not Example.objects.exists() and not search_threads(Thread.objects.all(), "quokka")
    assert [message.author for message in Message.objects.all()] == ["ben@other.example"]


def test_retention_erases_only_quiet_threads_and_only_when_set(shop):
    old, recent = (shop.receive()["thread"] for _ in range(2))
    Thread.objects.filter(pk=old).update(last_at=timezone.now() - timedelta(days=31))
    for retention, left in ((None, [old, recent]), ({"days": 30}, [recent])):
        shop.configure(retention=retention)
        schedule_periodic_jobs()
        shop.run_delayed()
        assert sorted(Thread.objects.values_list("pk", flat=True)) == left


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


def test_erased_mail_stays_erased_when_its_mailbox_is_added_again(zeldas_mail, shop, admin):
    erase_customer(admin, ZELDA)
    shop.configure(mailboxes=[])
    shop.configure_mailbox()
    shop.run_delayed()
    assert shop.mailbox.history_done and "quokka" not in everything_stored()
    assert shop.receive(sender=ZELDA)["from"] == ZELDA
