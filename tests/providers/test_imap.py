import logging
import socket
import threading
from contextlib import closing
from dataclasses import replace

import pytest
from imapclient import IMAPClient

from replygate.adapters.providers.base import AuthorizationError, Parent, PermanentError
from replygate.adapters.providers.imap import listing
from replygate.adapters.providers.imap import provider as provider_module
from replygate.adapters.providers.imap.provider import ImapProvider
from replygate.adapters.providers.login import ServerLogin
from tests.providers.mailboxes import Reader, ago, our_reply, persons_reply, question
from tests.support.dovecot import Dovecot

NO_PARENT = Parent("")


@pytest.fixture
def provider(imap_account):
    with closing(ImapProvider(imap_account.login(), None)) as provider:
        yield provider


@pytest.fixture(scope="module")
def plain_server():
    """Without IDLE, UIDPLUS or marked folders, and with every folder under INBOX."""
    with Dovecot("imap_capability = IMAP4rev1 NAMESPACE", namespace="prefix = INBOX.") as server:
        yield server


@pytest.mark.parametrize("security", ["tls", "starttls", "none"])
def test_it_connects_with_each_kind_of_security(imap_account, security):
    imap_account.deliver(question())
    with closing(ImapProvider(imap_account.login(security), None)) as provider:
        assert Reader(provider).subjects() == ["Question 1"]


@pytest.mark.parametrize("security", ["tls", "starttls"])
def test_it_refuses_a_certificate_that_it_cannot_trust(imap_account, monkeypatch, security):
    monkeypatch.delenv("SSL_CERT_FILE")
    with pytest.raises(PermanentError, match="not trusted"):
        Reader(ImapProvider(imap_account.login(security), None)).refs()


def test_it_refuses_a_private_host_unless_allowed(imap_account):
    with pytest.raises(PermanentError, match="private"):
        Reader(ImapProvider(replace(imap_account.login(), allow_private=False), None)).refs()


@pytest.mark.parametrize("password", ["wrong", "wröng\r\nA1 LOGOUT"])
def test_it_asks_for_the_password_again_when_it_is_refused(imap_account, password):
    provider = ImapProvider(replace(imap_account.login(), password=password), None)
    with pytest.raises(AuthorizationError) as refusal:
        Reader(provider).refs()
    assert password not in str(refusal.value)


def test_it_logs_neither_mail_nor_passwords(imap_account, provider, caplog):
    imap_account.deliver(question())
    caplog.set_level(logging.DEBUG)
    assert Reader(provider).subjects()
    assert imap_account.password not in caplog.text and "Question" not in caplog.text


def test_it_comes_back_after_the_line_was_dropped(imap_account, provider):
    reader = Reader(provider)
    reader.refs()
    for _ in range(2):
        provider._session.client.socket().shutdown(socket.SHUT_RDWR)
        provider.put_draft(our_reply(), NO_PARENT)
    assert len(imap_account.drafts()) == 2


def test_it_wakes_when_mail_comes(imap_account, provider):
    reader = Reader(provider)
    reader.refs()
    imap_account.client.noop()
    delivery = threading.Timer(0.1, imap_account.deliver, [question()])
    delivery.start()
    provider.wait(3600)
    delivery.join()
    assert reader.subjects() == ["Question 1"]


def test_it_does_not_wait_for_mail_that_came_just_before(imap_account, provider):
    reader = Reader(provider)
    reader.refs()
    imap_account.deliver(question())
    provider.wait(3600)
    assert reader.subjects() == ["Question 1"]


@pytest.mark.parametrize("security", ["tls", "none"])
def test_it_does_not_wait_for_mail_that_came_as_it_began_to_idle(imap_account, monkeypatch, security):
    idle = IMAPClient.idle

    def deliver_and_idle(client):
        imap_account.deliver(question())
        idle(client)

    monkeypatch.setattr(IMAPClient, "idle", deliver_and_idle)
    with closing(ImapProvider(imap_account.login(security), None)) as provider:
        reader = Reader(provider)
        reader.refs()
        waiting = threading.Thread(target=provider.wait, args=[3600], daemon=True)
        waiting.start()
        waiting.join(20)
        assert not waiting.is_alive() and reader.subjects() == ["Question 1"]


def test_it_lists_nothing_twice_when_nothing_is_new(imap_account, provider):
    imap_account.deliver(question(), flags=["\\Seen"])
    reader = Reader(provider)
    assert (len(reader.refs()), reader.refs()) == (1, [])


def test_it_pages_through_many_messages_with_gaps(imap_account, provider, monkeypatch):
    monkeypatch.setattr(listing, "CHANGES_PAGE", 2)
    monkeypatch.setattr(listing, "WIDEST_SEARCH", 3)
    for number in range(12):
        uid = imap_account.deliver(question(number), arrived_at=ago(hours=2 if number % 4 == 0 else 0))
        if number in (5, 6, 7):
            imap_account.delete(uid)
    assert Reader(provider).subjects() == [f"Question {number}" for number in (1, 2, 3, 9, 10, 11)]


def test_it_does_not_trust_an_id_from_before_a_renumbering(imap_account, provider):
    draft = provider.put_draft(our_reply(), NO_PARENT)
    imap_account.renumber("Drafts")
    provider.close()
    provider.delete_draft(draft)
    assert len(imap_account.drafts()) == 1
    assert provider.find_draft("marker1", NO_PARENT) not in (None, draft)


def test_it_expunges_only_its_own_draft(imap_account, provider):
    theirs = imap_account.deliver(persons_reply(), "Drafts", ["\\Deleted"])
    provider.delete_draft(provider.put_draft(our_reply(), NO_PARENT))
    assert list(imap_account.raw("Drafts")) == [theirs]


def test_it_reads_no_more_of_a_huge_message_than_the_limit(imap_account, provider, monkeypatch):
    monkeypatch.setattr(provider_module, "FETCH_LIMIT", 1000)
    imap_account.deliver(question() + b"filler\r\n" * 1000)
    assert len(provider.fetch(*Reader(provider).refs()).raw) == 1000


@pytest.mark.parametrize(
    ("host", "delegate", "copies"),
    [
        ("smtp.gmail.com", "", 0),
        ("SMTP.office365.com", "", 0),
        ("smtp.office365.com", "ben", 1),
        ("mail.shop.example", "", 1),
    ],
)
def test_it_files_no_second_copy_where_the_server_files_one(imap_account, host, delegate, copies):
    never_called = ServerLogin(host, 587, "starttls", delegate or imap_account.username)
    with closing(ImapProvider(imap_account.login(), never_called)) as provider:
        provider.file_sent(our_reply(), "marker1")
    assert len(imap_account.sent()) == copies


def test_it_uses_a_configured_folder_with_spaces_and_accents(imap_account):
    imap_account.client.create_folder("Envoyés & classés")
    with closing(ImapProvider(imap_account.login(), None, sent_folder="envoyés & classés")) as provider:
        provider.file_sent(our_reply(), "marker1")
    assert len(imap_account.messages("Envoyés & classés")) == 1


def test_it_names_the_folders_when_the_configured_one_is_missing(imap_account):
    with closing(ImapProvider(imap_account.login(), None, sent_folder="Snet")) as provider:
        (fault,) = [step for step in provider.check() if not step.ok]
    assert "Snet" in fault.detail and "Sent Items" in fault.detail


def test_it_works_on_a_server_without_extensions(plain_server):
    with closing(plain_server.account()) as account, closing(ImapProvider(account.login(), None)) as provider:
        account.client.create_folder("INBOX.Gesendete Objekte")
        provider.file_sent(our_reply(), "marker1")
        draft = provider.put_draft(our_reply(), NO_PARENT)
        assert len(account.messages("INBOX.Drafts")) == len(account.messages("INBOX.Gesendete Objekte")) == 1
        provider.delete_draft(draft)
        assert provider.find_draft("marker1", NO_PARENT) is None
        provider.wait(0.01)
