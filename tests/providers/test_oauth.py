"""Connecting, staying connected, and noticing when a mailbox no longer is."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from urllib.parse import urlsplit

import pytest
from django.db import connection
from django.utils import timezone
from pydantic import ValidationError

from replygate.adapters.providers.base import AuthorizationError, TemporaryError
from replygate.apps.accounts.actors import NotFoundError, RefusedError
from replygate.apps.accounts.models import AuditEvent
from replygate.apps.inbox.connections import check_connection, close_connections
from replygate.apps.inbox.models import Binding, Mailbox
from replygate.apps.inbox.oauth_apps import VARIABLES, app_of
from replygate.apps.inbox.oauth_tokens import access_token
from replygate.apps.inbox.sections import MAILBOXES
from replygate.apps.inbox.specs import MailboxSpec
from replygate.apps.jobs.models import Job
from replygate.apps.notices.models import Notice
from tests.providers.mailboxes import ago
from tests.support.hosted import APP, agree, sign_in
from tests.support.letters import SUPPORT, letter
from tests.support.shop import failed, run_jobs
from tests.support.stand_in import CLIENT_ID, CLIENT_SECRET, Answer

CONNECT = f"/oauth/connect/{SUPPORT}"


def come_back(client):
    """Goes to the consent page, and returns the path to which it sends the browser."""
    back = urlsplit(agree(client.get(CONNECT)["Location"]))
    return f"{back.path}?{back.query}"


def let_the_token_expire():
    Binding.objects.update(expires_at=timezone.now())
    close_connections()


@pytest.fixture
def browser(client, admin):
    client.force_login(admin.member.user)
    return client


def test_it_connects_from_the_banner_and_records_who_did(unconnected, service, browser, admin):
    assert CONNECT in browser.get("/", follow=True).text
    page = browser.get(come_back(browser), follow=True)
    assert "is connected" in page.text and "gets no mail" not in page.text
    binding = Binding.objects.get()
    assert (binding.member, binding.account, binding.mailbox.needs_reconnect) == (admin.member, SUPPORT, False)
    stored = str([*Binding.objects.values(), *Mailbox.objects.values(), *AuditEvent.objects.values()])
    assert not any(secret in stored for secret in (*service.refresh_tokens, *service.access_tokens, CLIENT_SECRET))
    assert {step.ok for step in check_connection(binding.mailbox)} == {True} and service.delivered == []


def test_it_adds_a_mailbox_in_the_settings_and_keeps_it_connected_through_an_edit(service, browser):
    form = {"address": SUPPORT, "oauth__client_id": CLIENT_ID, "oauth__access": "own"}
    new = f"/settings/mailboxes/new/{service.name}/"
    assert "Enter this app" in browser.post(new, form).text
    page = browser.post(new, form | {"oauth__client_secret": CLIENT_SECRET}, follow=True)
    assert "One step is left" in page.text and CLIENT_SECRET not in page.text
    assert "Signed in as" in browser.get(come_back(browser), follow=True).text
    browser.post(page.request["PATH_INFO"], form | {"sharing": "team", "tags": "support"})
    assert Mailbox.objects.get().spec.tags == ("support",)
    assert (
        "The connection works" in browser.post(page.request["PATH_INFO"], form | {"sharing": "team", "test": ""}).text
    )


def test_it_takes_an_answer_once_and_only_in_the_session_that_asked(unconnected, browser, admin):
    back = come_back(browser)
    assert browser.get(back.replace("state=", "state=é")).status_code == 409
    other = type(browser)()
    other.force_login(admin.member.user)
    assert other.get(back).status_code == 409 and not Binding.objects.exists()
    assert (browser.get(back).status_code, browser.get(back).status_code) == (302, 409)


def test_it_refuses_a_code_from_another_sign_in(unconnected, browser):
    earlier, latest = come_back(browser), come_back(browser)
    page = browser.get(f"{earlier.partition('&')[0]}&{latest.partition('&')[2]}", follow=True)
    assert "refused the sign-in" in page.text and not Binding.objects.exists()


def test_it_says_so_when_the_person_declines(unconnected, browser):
    state = come_back(browser).partition("&")[2]
    assert "access_denied" in browser.get(f"/oauth/callback?error=access_denied&{state}", follow=True).text


def test_it_refuses_another_account_and_keeps_the_working_one(hosted, service, admin):
    service.signed_in_as = "ada@shop.example"
    with pytest.raises(RefusedError, match=r"is ada@shop\.example, not support"):
        sign_in(admin)
    service.signed_in_as = SUPPORT
    assert Binding.objects.get().member is None and hosted.receive()["delivery"] == "sent"


def test_it_refuses_a_consent_that_lacks_a_permission(unconnected, service, admin):
    service.withheld_scopes = {"gmail.modify", "Mail.Send"}
    with pytest.raises(RefusedError, match=r"did not grant \S+(gmail\.modify|Mail\.Send)"):
        sign_in(admin)


def test_only_admins_and_its_owner_can_connect_a_mailbox(unconnected, operator, viewer, outsider):
    unconnected.configure_mailbox(owner=operator.label)
    for actor in (viewer, outsider):
        with pytest.raises(NotFoundError):
            sign_in(actor)
    assert sign_in(operator).member == operator.member


def test_mail_from_before_the_consent_is_history(unconnected, service, admin):
    Mailbox.objects.update(connected_at=ago(days=1), history_before=ago(days=1))
    unconnected.deliver(letter(), arrived_at=ago(hours=1))
    with pytest.raises(AuthorizationError, match="Choose Connect"):
        unconnected.sync()
    sign_in(admin)
    unconnected.run()
    assert (unconnected.cases(), service.delivered, Notice.objects.count()) == ([], [], 0)


def test_it_keeps_each_new_refresh_token(hosted, service):
    for _ in range(3):
        let_the_token_expire()
        hosted.sync()
    service.access_tokens.clear()
    hosted.sync()
    assert service.refreshes == 4


def test_workers_that_need_a_token_at_once_refresh_once(transactional_db, hosted, service):
    app, mailbox_id = app_of(hosted.mailbox), hosted.mailbox.pk

    def work(_):
        try:
            return access_token(mailbox_id, app, "")
        finally:
            connection.close()

    for _ in range(3):
        let_the_token_expire()
        with ThreadPoolExecutor(6) as workers:
            assert len(set(workers.map(work, range(6)))) == 1
    assert service.refreshes == 3


def test_a_refresh_that_died_or_failed_blocks_no_other(hosted, service):
    let_the_token_expire()
    Binding.objects.update(refreshing_until=ago(seconds=1))
    service.fail("token", Answer(503, {"error": "temporarily_unavailable"}))
    with pytest.raises(TemporaryError):
        hosted.sync()
    assert not hosted.mailbox.needs_reconnect and hosted.receive()["delivery"] == "sent"


def test_a_revoked_mailbox_is_reported_once_and_reconnected_with_one_button(hosted, service, browser, admin):
    service.revoke()
    for _ in range(2):
        with pytest.raises(AuthorizationError):
            hosted.sync()
    (notice,) = Notice.objects.all()
    assert notice.member == admin.member and "must be reconnected" in notice.text
    hosted.deliver(letter())
    assert CONNECT in browser.get("/", follow=True).text
    browser.get(come_back(browser))
    hosted.run()
    assert failed(*hosted.cases()) == {"fresh_message"} and (len(hosted.drafts()), service.delivered) == (1, [])


def test_the_alert_is_mailed_by_the_installations_own_server(hosted, service, admin, settings, smtp):
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", smtp.port
    settings.EMAIL_USE_SSL = settings.EMAIL_USE_TLS = False
    settings.DEFAULT_FROM_EMAIL = "replygate@shop.example"
    service.revoke()
    with pytest.raises(AuthorizationError):
        hosted.sync()
    Job.objects.update(due_at=timezone.now())
    run_jobs()
    (alert,) = smtp.received
    assert alert.recipients == [admin.label] and "must be reconnected" in alert.message.get_content()


def test_a_mailbox_that_keeps_failing_is_reported_after_an_hour(hosted, service, admin):
    def fail_to_sync():
        service.fail("GET", Answer(503))
        with pytest.raises(TemporaryError):
            hosted.sync()
        return Notice.objects.filter(text__contains="has not synced").count()

    for earlier_reports in (0, 1):
        assert fail_to_sync() == earlier_reports
        Mailbox.objects.update(failing_since=ago(minutes=61))
        assert fail_to_sync() == fail_to_sync() == earlier_reports + 1
        hosted.sync()


def test_a_mailbox_that_nothing_syncs_is_shown_as_stale(hosted, browser):
    assert "has not synced" not in browser.get("/", follow=True).text
    Mailbox.objects.update(synced_at=ago(hours=2), connected_at=timezone.now() - timedelta(days=1))
    assert "has not synced" in browser.get("/", follow=True).text


def test_a_new_client_secret_needs_no_new_consent(hosted, service):
    service.client_secret = "renewed"
    let_the_token_expire()
    with pytest.raises(AuthorizationError, match="secret"):
        hosted.sync()
    hosted.configure_mailbox(oauth=APP | {"client_secret": "renewed"})
    hosted.sync()
    assert not hosted.mailbox.needs_reconnect


def test_tokens_and_secret_go_with_their_app_or_mailbox(hosted):
    hosted.configure_mailbox(oauth={"client_id": CLIENT_ID}, tags=["support"])
    assert hosted.mailbox.secrets and Binding.objects.exists()
    hosted.configure_mailbox(oauth={"client_id": "another"})
    assert not hosted.mailbox.secrets and not Binding.objects.exists() and hosted.mailbox.needs_reconnect
    hosted.configure_mailbox()
    hosted.connect()
    hosted.configure(mailboxes=[])
    assert not Binding.objects.exists()


def test_it_uses_the_installations_app_when_the_mailbox_names_none(unconnected, service, monkeypatch):
    unconnected.configure_mailbox(oauth=None)
    assert f"{VARIABLES[service.name]}_CLIENT_ID" in check_connection(unconnected.mailbox)[0].detail
    monkeypatch.setenv(f"{VARIABLES[service.name]}_CLIENT_ID", CLIENT_ID)
    monkeypatch.setenv(f"{VARIABLES[service.name]}_CLIENT_SECRET", CLIENT_SECRET)
    unconnected.connect()
    assert unconnected.receive()["delivery"] == "sent"


def test_a_member_cannot_borrow_the_servers_secrets(admin):
    mailbox = {"address": SUPPORT, "provider": "microsoft"}
    with pytest.raises(ValidationError, match="of its own"):
        MailboxSpec(**mailbox, oauth={"access": "app", "tenant": "shop.example"})
    with pytest.raises(RefusedError, match="config file"):
        MAILBOXES.save(admin, MailboxSpec(**mailbox, oauth={"client_id": "mine", "client_secret_env": "SECRET"}))
