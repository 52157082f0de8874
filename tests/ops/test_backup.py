import shutil
import zipfile
from pathlib import Path

import pytest

from replygate.apps.accounts.actors import RefusedError
from replygate.apps.accounts.secrets import seal
from replygate.apps.cases.models import Verdict
from replygate.apps.inbox.models import Mailbox
from replygate.apps.jobs.running import beat
from replygate.apps.ops.aftermath import hold_everything
from replygate.apps.ops.backup import restore_backup, write_backup
from tests.chat.desk import Desk
from tests.support.installation import Installation
from tests.support.letters import ANSWER, REFUND, SUPPORT, letter, shop_config
from tests.support.shop import failed, put_in_maildir


@pytest.fixture
def on_sqlite(tmp_path):
    other = Installation(tmp_path / "other")
    other.home.mkdir()
    yield other
    other.stop()


def test_a_backup_moves_between_databases_and_sends_nothing_again(installation, on_sqlite, smtp, tmp_path):
    """The installation is on PostgreSQL in the suite's second run."""
    original, inbox = on_sqlite, tmp_path / "mail"
    (inbox / "new").mkdir(parents=True)
    original.apply(shop_config({"address": SUPPORT, "provider": "maildir", "path": str(inbox), "smtp": smtp.config()}))
    smtp.answer("451 Later")
    for mail in (letter(), letter(), letter(REFUND)):
        put_in_maildir(inbox, mail)
    original.run("run", "--once")
    original.run("backup", tmp_path / "first.zip")
    cases, audit = original.json("cases"), original.json("audit")
    put_in_maildir(inbox, letter())
    original.run("run", "--once")
    assert len(smtp.messages) == 3

    assert "another key" in installation.run("restore", tmp_path / "first.zip", check=False).stderr
    shutil.copy(original.home / "secret.key", installation.home)
    installation.run("restore", tmp_path / "first.zip")
    pending_is_unknown = [case | {"delivery": "unknown"} if case["delivery"] == "queued" else case for case in cases]
    assert installation.json("cases") == pending_is_unknown
    assert installation.json("audit")[: len(audit)] == audit
    installation.run("run", "--once")
    cases = installation.json("cases")
    assert len(smtp.messages) == 3 and len(cases) == 4
    assert "in use" in installation.run("restore", tmp_path / "first.zip", check=False).stderr

    installation.run("backup", tmp_path / "second.zip")
    third = Installation(tmp_path / "third")
    third.run("restore", tmp_path / "second.zip", "--without-secrets")
    assert third.json("cases") == cases


def test_a_damaged_file_is_refused(db, tmp_path):
    zipfile.ZipFile(tmp_path / "empty.zip", "w").close()
    (tmp_path / "text.zip").write_text("no zip")
    for name in ("empty.zip", "text.zip"):
        with pytest.raises(RefusedError, match="not a Replygate backup"):
            restore_backup(tmp_path / name)


@pytest.mark.django_db(transaction=True)
def test_damage_inside_the_file_is_refused(shop, tmp_path):
    write_backup(path := tmp_path / "backup.zip")
    start = zipfile.ZipFile(path).getinfo("manifest.json").header_offset + 50
    path.write_bytes(path.read_bytes()[:start] + b"\xff" * 40 + path.read_bytes()[start + 40 :])
    with pytest.raises(RefusedError, match="damaged"):
        restore_backup(path)


def test_a_command_that_fails_keeps_the_earlier_file(installation, tmp_path):
    (earlier := tmp_path / "nightly.zip").write_text("earlier")
    assert "installation is empty" in installation.run("backup", earlier, check=False).stderr
    assert "not one email" in installation.run("customer", "export", "nobody", earlier, check=False).stderr
    assert [path.read_text() for path in tmp_path.glob("nightly*")] == ["earlier"]


@pytest.mark.django_db(transaction=True)
def test_it_asks_for_the_key_of_the_secrets_and_restores_for_its_owner_alone(shop, on_sqlite, settings, tmp_path):
    settings.SECRET_KEY = "old"
    Mailbox.objects.update(secrets=seal({"imap": "hunter2"}))
    settings.SECRET_KEY = "of a shell that lacks the service's variables"
    write_backup(tmp_path / "backup.zip")
    on_sqlite.environment["REPLYGATE_SECRET_KEY"] = "new, old"
    on_sqlite.run("restore", tmp_path / "backup.zip")
    assert (on_sqlite.home / "replygate.sqlite3").stat().st_mode & 0o077 == 0


def test_it_restores_nothing_beside_a_running_worker(db):
    beat()
    with pytest.raises(RefusedError, match="Stop Replygate first"):
        restore_backup(Path(__file__).parent / "stored" / "0.1.zip", without_secrets=True)


def test_what_the_original_sent_after_the_backup_is_no_persons_verdict(shop):
    shop.configure(policies=[{"mode": "auto_draft"}])
    shop.receive(question := letter(sender="ana@lind.example"))
    sent = letter(ANSWER, SUPPORT, "ana@lind.example", answering=question, Auto_Submitted="auto-replied")
    shop.deliver(sent, ".Sent")
    shop.run()
    assert not shop.drafts() and not Verdict.objects.exists()


def test_mail_that_was_approved_before_the_backup_only_gets_a_draft(shop):
    desk = Desk(shop)
    desk.approve(desk.propose(desk.old_mail()))
    hold_everything([shop.mailbox.pk], without_secrets=False)
    shop.configure(automation={"enabled": True})
    shop.run()
    assert failed(shop.cases()[-1]) == {"fresh_message"} and not shop.smtp.messages
