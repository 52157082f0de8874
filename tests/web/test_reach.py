"""No setting lets an organization's admin reach the server's files, environment or private network."""

import pytest
from django.test import Client

from replygate.apps.inbox.models import Mailbox
from replygate.apps.inbox.sections import MAILBOXES
from replygate.apps.knowledge.models import Article, Site
from replygate.apps.rules.llm import LLM
from tests.support.letters import SUPPORT
from tests.support.llm import ScriptedLlm
from tests.support.shop import run_jobs
from tests.support.smtp import SmtpServer
from tests.support.web import saved, submit, text_of

THE_MAILBOX = f"/settings/mailboxes/edit/{SUPPORT}/"


def connect(web, account, **changes):
    server = {"imap__host": "127.0.0.1", "imap__port": account.server.tls_port, "imap__security": "tls"}
    login = {"address": SUPPORT, "imap__username": account.username, "imap__password": account.password}
    return submit(web, "/settings/mailboxes/new/", service="other", **(server | login | changes))


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_it_connects_to_a_private_mail_server_only_where_that_is_allowed(web, imap_account, settings, host):
    assert "private" in text_of(connect(web, imap_account, imap__host=host))
    assert not Mailbox.objects.exists()
    settings.ALLOW_PRIVATE_HOSTS = True
    saved(connect(web, imap_account))


def test_it_stores_a_password_sealed_and_takes_it_to_no_other_server(web, imap_account, settings):
    settings.ALLOW_PRIVATE_HOSTS = True
    saved(connect(web, imap_account))
    assert imap_account.password not in str(Mailbox.objects.values().get()) + web.get(THE_MAILBOX).content.decode()
    assert "The connection works" in text_of(submit(web, THE_MAILBOX, test=""))
    moved = submit(web, THE_MAILBOX, imap__port=imap_account.server.port, imap__security="none", test="")
    assert "does not work" in text_of(moved)


def test_it_takes_no_path_or_variable_from_a_form(web, shop, tmp_path):
    before = MAILBOXES.load(shop.organization)
    saved(submit(web, THE_MAILBOX, path=tmp_path, smtp__password_env="REPLYGATE_HOME", provider="imap"))
    saved(submit(web, "/settings/llm/", model="openai:m", api_key_env="REPLYGATE_HOME"))
    assert MAILBOXES.load(shop.organization) == before
    assert LLM.find(shop.organization).api_key_env == ""


def test_it_does_not_carry_a_config_files_trust_to_another_port(web, shop):
    with SmtpServer() as other:
        assert "private" in text_of(submit(web, THE_MAILBOX, smtp__port=other.port))


def test_it_sends_a_key_from_the_environment_to_no_other_address(web, shop, settings, monkeypatch):
    settings.ALLOW_PRIVATE_HOSTS = True
    monkeypatch.setenv("LLM_KEY", "sk-of-the-server")
    with ScriptedLlm() as first, ScriptedLlm() as second:
        shop.configure(llm=first.config(api_key_env="LLM_KEY"))
        submit(web, "/settings/llm/", test="")
        submit(web, "/settings/llm/", base_url=second.url, test="")
    assert "sk-of-the-server" in str(first.calls[0].headers)
    assert "sk-of-the-server" not in str(second.calls[0].headers)


def test_it_calls_no_llm_on_a_private_address(web):
    with ScriptedLlm() as llm:
        assert "private" in text_of(submit(web, "/settings/llm/", **llm.config(), test=""))
    assert llm.calls == []


def test_it_imports_from_no_private_address_and_no_file(web, tmp_path):
    (tmp_path / "secret.md").write_text("# Secret\n\nText.")
    assert submit(web, "/settings/articles/import/", url=(tmp_path / "secret.md").as_uri()).status_code == 200
    with ScriptedLlm() as private:
        saved(submit(web, "/settings/articles/import/", url=private.url))
        run_jobs("read_new_site")
    assert "private" in Site.objects.get().problem
    assert not Article.objects.exists()


def test_it_answers_only_under_its_own_host_names(db):
    elsewhere = Client(headers={"Host": "rebound.example"})
    assert "set REPLYGATE_URL" in elsewhere.get("/accounts/login/").content.decode()
    assert elsewhere.get("/healthz").status_code != 400
