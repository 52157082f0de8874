import httpx
import pytest

from replygate.adapters.providers.base import PermanentError
from tests.providers.mailboxes import Reader, our_reply, persons_reply, question, send
from tests.support.gmail import refusal


@pytest.fixture(params=[False, True], ids=["bare history", "history with labels"])
def reader(gmail, request):
    gmail.history_names_labels = request.param
    reader = Reader(gmail.provider())
    reader.refs()
    return reader


def listed(reader):
    return [ref.folder for ref in reader.refs() if reader.provider.fetch(ref)]


def test_it_is_not_stalled_by_scheduled_mail_and_sees_it_leave(gmail, reader):
    scheduled = gmail.deliver(persons_reply(), labels=[])
    gmail.deliver(question(2))
    assert listed(reader) == ["inbox"]
    gmail.relabel(scheduled, add=["SENT"])
    assert listed(reader) == ["sent"]


def test_it_takes_a_forms_mail_to_itself_for_inbound(gmail, reader):
    gmail.deliver(question(), labels=["SENT", "INBOX"])
    assert listed(reader) == ["inbox"]


def test_it_sees_a_reply_that_also_went_to_the_mailbox_as_sent(gmail, reader):
    gmail.deliver(persons_reply(), labels=["SENT", "INBOX"])
    assert listed(reader) == ["inbox", "sent"]


def test_it_lists_spam_only_once_a_person_has_rescued_it(gmail, reader):
    spam = gmail.deliver(question(), labels=["SPAM"])
    gmail.deliver(question(2), labels=["INBOX", "DRAFT"])
    assert listed(reader) == []
    gmail.relabel(spam, add=["INBOX"], remove=["SPAM"])
    assert listed(reader) == ["inbox"]
    gmail.relabel(spam, add=["STARRED"])
    assert listed(reader) == []


def test_it_finds_a_reply_that_gmail_put_in_another_thread(gmail, reader):
    gmail.deliver(question().replace(b"Question 1", b"Another subject"))
    parent = reader.parent()
    copy = send(reader.provider, our_reply(), parent)
    assert gmail.thread_count() == 2 and reader.provider.find_sent("marker1", parent) == copy


def test_it_reports_an_unconfirmed_alias(gmail):
    gmail.aliases.append("help@shop.example")
    gmail.unconfirmed_aliases.append("help@shop.example")
    last = gmail.provider().check()[-1]
    assert not last.ok and "help@shop.example" in last.detail


def test_it_says_when_the_api_is_turned_off(gmail):
    gmail.fail("GET", refusal(403, "accessNotConfigured"))
    with pytest.raises(PermanentError, match="Enable it"):
        gmail.provider().verify()


@pytest.mark.parametrize("path", ["/histories", "/history?startHistoryID=1", "/messages/1?format=mime"])
def test_the_stand_in_rejects_what_the_discovery_document_lacks(gmail, path):
    httpx.get(f"{gmail.url}/gmail/v1/users/me{path}", trust_env=False)
    assert "AssertionError" in gmail.violations.pop()
