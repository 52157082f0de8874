"""What Gmail and Graph have in common as HTTP services."""

import pytest

from replygate.adapters.providers.base import (
    AuthorizationError,
    PermanentError,
    TemporaryError,
    ThrottledError,
    UnknownOutcomeError,
)
from tests.providers.mailboxes import US, Reader, ago, our_reply, question, send
from tests.support.stand_in import Answer


@pytest.fixture
def reader(service):
    reader = Reader(service.provider())
    yield reader
    reader.provider.close()


@pytest.fixture
def parent(service, reader):
    service.deliver(question())
    return reader.parent()


@pytest.mark.parametrize("status", [307, 408, 500, 502, 503, 504])
def test_it_never_repeats_a_send_that_may_have_worked(service, reader, parent, status):
    service.fail(service.SEND, Answer(status, headers={"Retry-After": 0, "Location": service.url}), carried_out=True)
    with pytest.raises(UnknownOutcomeError):
        send(reader.provider, our_reply(), parent)
    assert service.count(service.SEND) == 1
    assert reader.provider.find_sent("marker1", parent).message_id != "<marker1@shop.example>"


def test_it_finds_a_sent_copy_only_once_it_is_filed(service, reader, parent):
    service.late_copies = True
    assert not send(reader.provider, our_reply(), parent).id
    assert reader.provider.find_sent("marker1", parent) is None
    assert reader.provider.find_draft("marker1", parent) is None
    assert not reader.provider.has_persons_draft(parent, [parent.message_id], [])
    service.file_late_copies()
    assert reader.provider.find_sent("marker1", parent).id in [ref.id for ref in reader.refs()]
    assert len(service.delivered) == 1


def test_it_counts_a_send_as_done_whatever_fails_afterwards(service, reader, parent):
    service.fail(service.SEND, Answer(200, b"<html>"), carried_out=True)
    send(reader.provider, our_reply(), parent)
    assert len(service.delivered) == 1


def test_it_keeps_drafts_and_replies_in_the_providers_thread(service, reader, parent):
    reader.provider.put_draft(our_reply(), parent)
    send(reader.provider, our_reply("marker2"), parent)
    assert service.thread_count() == 1


def test_it_still_replies_when_the_parent_is_gone_for_good(service, reader, parent):
    (service.mail if service.name == "gmail" else service.items).clear()
    send(reader.provider, our_reply(), parent)
    assert len(service.delivered) == 1


def test_it_refuses_headers_that_name_other_recipients(service, reader, parent):
    with pytest.raises(PermanentError, match="other recipients"):
        send(reader.provider, b"Bcc: eve@other.example\r\n" + our_reply(), parent)
    assert service.delivered == []


def test_it_refuses_an_alias_that_the_provider_does_not_allow(service, reader, parent):
    with pytest.raises(PermanentError, match=r"Send mail as|Send As"):
        send(reader.provider, our_reply(sender="help@shop.example"), parent, "help@shop.example")
    assert (service.delivered, service.drafts()) == ([], [])


def test_it_gets_a_new_token_when_one_is_rejected(service, reader, parent):
    service.fail(service.SEND, service.unauthenticated())
    send(reader.provider, our_reply(), parent)
    assert len(service.delivered) == 1


def test_it_asks_to_reconnect_when_the_new_token_is_rejected_too(service, reader):
    for _ in range(2):
        service.fail("GET", service.unauthenticated())
    with pytest.raises(AuthorizationError, match="reconnect"):
        reader.refs()


def test_it_stays_quiet_for_as_long_as_it_is_asked(service, reader):
    service.deliver(question())
    service.fail("GET", service.throttling(90.5))
    for _ in range(2):
        with pytest.raises(ThrottledError) as pause:
            reader.refs()
        assert 80 < pause.value.retry_after <= 90.5
    assert len(service.requests) == 1
    service.clock.sleep(91)
    assert reader.subjects() == ["Question 1"]


def test_it_goes_on_reading_when_only_sending_is_throttled(service, reader, parent):
    service.fail(service.SEND, service.throttling(3600))
    with pytest.raises(ThrottledError):
        send(reader.provider, our_reply(), parent)
    assert reader.provider.is_in_inbox(parent.id) and service.drafts() == []


@pytest.mark.parametrize("answer", [None, Answer(503), Answer(200, b"<html>")])
def test_it_loses_nothing_when_a_sync_fails_halfway(service, reader, answer):
    reader.refs()
    service.deliver(question())
    service.fail("GET .*(history|sentitems)", answer)
    with pytest.raises(TemporaryError):
        reader.refs()
    assert reader.subjects() == ["Question 1"]


def test_it_reads_a_large_burst_within_the_quota(service, reader):
    for number in range(350):
        service.add_old_mail(question(number), ago(minutes=1))
    assert len(reader.subjects()) == 350
    assert service.throttled == 0 and service.clock.skipped < 90


def test_it_leaves_room_for_new_mail_while_it_reads_history(service, reader):
    for number in range(100):
        service.add_old_mail(question(number), ago(days=9))
    page = reader.provider.history({})
    with pytest.raises(ThrottledError):
        reader.provider.history(page.cursor)
    service.deliver(question(100))
    assert reader.subjects() == ["Question 100"] and service.clock.skipped == 0


def test_it_verifies_whose_mailbox_it_is(service, reader):
    assert reader.provider.verify() == US
    service.signed_in_as = "ben@shop.example"
    with pytest.raises(AuthorizationError, match=r"is ben@shop\.example, not support@"):
        reader.provider.verify()
