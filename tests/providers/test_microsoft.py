import pytest

from replygate.adapters.providers.base import AuthorizationError, TemporaryError, UnknownOutcomeError
from replygate.adapters.providers.microsoft import provider as provider_module
from tests.providers.mailboxes import ANA, US, Reader, ago, our_reply, question, send
from tests.support.graph import refusal
from tests.support.stand_in import parsed


@pytest.fixture
def reader(graph):
    return Reader(graph.provider())


@pytest.fixture
def parent(graph, reader):
    graph.deliver(question(extra="Reply-To: eve@other.example\r\n"))
    return reader.parent()


def test_it_takes_a_202_with_retry_after_as_final(graph, reader, parent):
    send(reader.provider, our_reply(), parent)
    assert graph.count(graph.SEND) == 1


def test_it_replaces_the_recipient_that_exchange_chose(graph, reader, parent):
    send(reader.provider, our_reply(), parent)
    assert parsed(*graph.delivered)["To"] == f"Ana <{ANA}>"


@pytest.mark.parametrize("treatment", ["ignored", "rejected"])
def test_it_knows_its_own_mail_when_exchange_drops_the_headers(graph, reader, parent, treatment):
    graph.header_properties = treatment
    copy = send(reader.provider, our_reply(), parent)
    (sent,) = [reader.provider.fetch(ref) for ref in reader.refs() if ref.folder == "sent"]
    assert b"marker1" not in sent.raw and sent.marker == "marker1"
    assert parsed(*graph.delivered)["X-Auto-Response-Suppress"]
    assert reader.provider.find_sent("marker1", parent) == copy


@pytest.mark.parametrize("step", ["createReply", "PATCH"])
def test_it_knows_that_nothing_left_when_preparing_fails(graph, reader, parent, step):
    graph.fail(step)
    with pytest.raises(TemporaryError):
        send(reader.provider, our_reply(), parent)
    assert (graph.delivered, graph.drafts(), graph.is_unread(parent.id[6:])) == ([], [], True)


def test_it_calls_a_send_unknown_when_its_draft_has_vanished(graph, reader, parent):
    graph.fail(graph.SEND, refusal(404, "ErrorItemNotFound"))
    with pytest.raises(UnknownOutcomeError):
        send(reader.provider, our_reply(), parent)


def test_it_does_not_take_an_unsent_submission_for_a_sent_copy(graph, reader, parent):
    graph.fail(graph.SEND)
    with pytest.raises(UnknownOutcomeError):
        send(reader.provider, our_reply(), parent)
    assert reader.provider.find_sent("marker1", parent) is None


def test_it_lists_more_than_a_filtered_delta_returns(graph, reader):
    graph.delta_page = 1000
    for _ in range(5_010):
        graph.add_old_mail(question(), ago(minutes=5))
    assert len(reader.refs()) == 5_010


def test_it_keeps_a_persons_categories_and_read_state(graph, reader, parent):
    item = graph.items[parent.id[6:]]
    item.categories, item.is_read = ["Red"], True
    reader.provider.put_draft(our_reply(), parent)
    reader.provider.mark_answered(parent.id)
    assert (item.categories, item.is_read) == (["Red", "Answered automatically"], True)


def test_it_sends_its_token_to_no_other_host(graph, gmail, reader, parent):
    reader.cursor["inbox"] = f"{gmail.url}/elsewhere"
    assert reader.subjects() == ["Question 1"] and gmail.requests == []


def test_it_reads_no_more_of_a_huge_message_than_the_limit(graph, reader, monkeypatch):
    monkeypatch.setattr(provider_module.MicrosoftProvider._mime, "__defaults__", (1000,))
    graph.deliver(question() + b"filler\r\n" * 100_000)
    assert len(reader.provider.fetch(*reader.refs()).raw) == 1000


@pytest.mark.parametrize("access", ["shared", "app"])
def test_it_files_a_shared_mailboxs_replies_in_that_mailbox(graph, access):
    graph.signed_in_as, graph.delegates = "ben@shop.example", ["ben@shop.example"]
    graph.deliver(question())
    reader = Reader(graph.provider(access))
    assert reader.provider.verify() == {"shared": "ben@shop.example", "app": ""}[access]
    send(reader.provider, our_reply(), reader.parent())
    assert graph.count(f"POST /v1.0/users/{US}/.*/send") == len(graph.sent()) == 1


def test_it_asks_for_full_access_when_a_delegate_has_lost_it(graph):
    graph.signed_in_as = "ben@shop.example"
    with pytest.raises(AuthorizationError, match="Full Access"):
        Reader(graph.provider("shared")).refs()
