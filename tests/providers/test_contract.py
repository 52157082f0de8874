"""What every provider promises, checked on all four."""

import json
import os
from contextlib import closing

import pytest

from replygate.adapters.providers.base import PermanentError, Ref, TemporaryError, ThrottledError, UnknownOutcomeError
from replygate.core.mail.parse import parse_mail
from replygate.core.mail.types import Address, OutgoingFile
from tests.providers.mailboxes import (
    ANA,
    Imap,
    Maildir,
    OverSmtp,
    Reader,
    ago,
    our_reply,
    persons_reply,
    question,
    send,
)
from tests.support.stand_in import Answer, parsed

THREAD = ["<q1@customer.example>"]


@pytest.fixture(params=["imap", "maildir", "gmail", "graph"])
def mailbox(request, tmp_path):
    if request.param == "imap":
        return Imap(request.getfixturevalue("imap_account"), request.getfixturevalue("smtp"))
    if request.param == "maildir":
        return Maildir(tmp_path, request.getfixturevalue("smtp"))
    return request.getfixturevalue(request.param)


@pytest.fixture
def provider(mailbox):
    with closing(mailbox.provider()) as provider:
        yield provider


@pytest.fixture
def reader(provider):
    reader = Reader(provider)
    assert reader.refs() == []
    return reader


@pytest.fixture
def parent(mailbox, reader):
    mailbox.deliver(question())
    return reader.parent()


def test_it_hands_over_the_very_bytes_with_the_providers_time(mailbox, provider, reader):
    raw, arrived = question(extra="Date: Mon, 1 Jan 2001 00:00:00 +0000\r\n") + b"caf\xe9\r\n", ago(minutes=5)
    mailbox.deliver(raw, arrived)
    (ref,) = reader.refs()
    fetched = provider.fetch(ref)
    assert (ref.folder, fetched.raw) == ("inbox", raw)
    assert abs((fetched.arrived_at - arrived).total_seconds()) < 1


def test_it_lists_a_whole_burst_in_order(mailbox, reader):
    for number in range(14):
        mailbox.deliver(question(number), ago(seconds=60 - 2 * number))
    assert reader.subjects() == [f"Question {number}" for number in range(14)]


def test_it_lists_mail_that_arrives_with_an_earlier_time_than_the_last(mailbox, reader):
    mailbox.deliver(question(1))
    reader.refs()
    mailbox.deliver(question(2), ago(minutes=30))
    assert "Question 2" in reader.subjects()


def test_it_resumes_from_a_stored_cursor_on_a_new_connection(mailbox, reader):
    for number in range(5):
        mailbox.deliver(question(number))
    mailbox.deliver(question(5))
    reader.refs()
    stored = json.dumps(reader.cursor)
    mailbox.deliver(question(6))
    for _ in range(2):  # a crash before the cursor was saved replays the page
        with closing(mailbox.provider()) as provider:
            later = Reader(provider)
            later.cursor = json.loads(stored)
            subjects = later.subjects()
        assert "Question 6" in subjects


def test_it_starts_with_what_came_after_the_given_time(mailbox, provider):
    mailbox.deliver(question(1), ago(days=400))
    mailbox.deliver(question(2), ago(minutes=10))
    mailbox.deliver(question(3), ago(minutes=-10))
    assert Reader(provider, since=ago(minutes=-5)).subjects() == ["Question 3"]


def test_it_loses_nothing_when_the_cursor_expires(mailbox, reader):
    mailbox.deliver(question(1))
    reader.refs()
    mailbox.deliver(question(2))
    mailbox.forget_cursors()
    assert "Question 2" in reader.subjects()
    mailbox.deliver(question(3))
    assert "Question 3" in reader.subjects()


def test_it_lists_a_persons_reply_as_sent_and_a_draft_not_at_all(mailbox, provider, reader, parent):
    provider.put_draft(our_reply(), parent)
    mailbox.person_drafts(persons_reply(2))
    mailbox.person_sends(persons_reply(1))
    listed = [(ref.folder, provider.fetch(ref).raw) for ref in reader.refs() if ref.id != parent.id]
    assert listed == [("sent", persons_reply(1))]


def test_it_skips_mail_that_was_deleted_before_the_sync(mailbox, reader):
    mailbox.remove(mailbox.deliver(question(1)))
    mailbox.deliver(question(2))
    assert reader.subjects() == ["Question 2"]


def test_it_notices_that_a_person_removed_the_message(mailbox, provider, reader):
    message = mailbox.deliver(question())
    parent = reader.parent()
    assert provider.is_in_inbox(parent.id)
    mailbox.remove(message)
    assert not provider.is_in_inbox(parent.id)
    assert provider.fetch(Ref(parent.id, "inbox")) is None


def test_it_pages_through_all_history_newest_first(mailbox, provider):
    for number in range(60):
        mailbox.deliver(question(number), ago(days=100 - number))
    mailbox.person_sends(persons_reply(), ago(days=70))
    refs, cursor, more, pages = [], {}, True, 0
    while more:
        try:
            page = provider.history(cursor)
        except ThrottledError as pause:
            mailbox.clock.sleep(pause.retry_after)
            continue
        refs, cursor, more, pages = [*refs, *page.added], json.loads(json.dumps(page.cursor)), page.more, pages + 1
    subjects = [parse_mail(provider.fetch(ref).raw).subject for ref in refs if ref.folder == "inbox"]
    assert subjects == [f"Question {number}" for number in reversed(range(60))]
    assert len(refs) == 61 and pages > 1


def test_it_leaves_mail_unread_whatever_it_does(mailbox, provider, reader):
    message = mailbox.deliver(question())
    parent = reader.parent()
    provider.put_draft(our_reply(), parent)
    send(provider, our_reply("marker2"), parent)
    assert not mailbox.is_marked(message)
    provider.mark_answered(parent.id)
    provider.mark_answered(parent.id)
    assert mailbox.is_unread(message) and mailbox.is_marked(message)
    assert provider.is_in_inbox(parent.id)


def test_it_saves_finds_and_removes_a_draft(mailbox, provider, parent):
    draft = provider.put_draft(our_reply(automatic=False, cc=(Address("ben@customer.example"),)), parent)
    (saved,) = map(parsed, mailbox.drafts())
    assert (saved["In-Reply-To"], saved["Cc"]) == (THREAD[0], "ben@customer.example")
    assert provider.find_draft("marker1", parent) == draft
    assert provider.find_draft("marker", parent) is None
    assert "In two days." in parse_mail(provider.read_draft(draft)).text
    provider.delete_draft(draft)
    provider.delete_draft(draft)
    assert (mailbox.drafts(), provider.read_draft(draft), provider.find_draft("marker1", parent)) == ([], None, None)


def test_it_tells_a_persons_draft_from_ours(mailbox, provider, parent):
    ours = [provider.put_draft(our_reply(), parent)]
    mailbox.person_drafts(persons_reply(2))
    assert not provider.has_persons_draft(parent, THREAD, ours)
    mailbox.person_drafts(persons_reply(1))
    assert provider.has_persons_draft(parent, THREAD, ours)


def test_it_shows_that_a_draft_was_edited(mailbox, provider, parent):
    draft = provider.put_draft(our_reply(), parent)
    mailbox.person_edits_draft("In three days.")
    if raw := provider.read_draft(draft):
        assert "In three days." in parse_mail(raw).text
    else:
        assert provider.has_persons_draft(parent, THREAD, [draft])


def test_it_never_deletes_the_sent_copy_of_a_draft(mailbox, provider, reader, parent):
    draft = provider.put_draft(our_reply(), parent)
    mailbox.person_sends_draft()
    assert provider.read_draft(draft) is None
    provider.delete_draft(draft)
    assert reader.subjects("sent") == ["Re: Question 1"]


def test_it_sends_one_threaded_reply_from_the_alias_and_files_one_copy(mailbox, provider, reader, parent):
    mailbox.aliases.append("help@shop.example")
    raw = our_reply(sender="help@shop.example")
    copy = send(provider, raw, parent, "help@shop.example")
    provider.file_sent(raw, "marker1")
    provider.file_sent(raw, "marker1")
    (got,) = map(parse_mail, mailbox.delivered)
    assert (got.senders[0].email, [each.email for each in got.to]) == ("help@shop.example", [ANA])
    assert (got.in_reply_to, got.references, got.text.strip()) == (THREAD[0], tuple(THREAD), "In two days.\n.\n.Grüße")
    assert got.header("Auto-Submitted") == "auto-replied"
    assert got.message_id == (copy.message_id or parse_mail(raw).message_id)
    assert len(mailbox.sent()) == 1 and mailbox.drafts() == []
    found = provider.find_sent("marker1", parent)
    assert Ref(found.id, "sent") in reader.refs() and copy.id in ("", found.id)
    assert found.message_id == got.message_id
    assert provider.find_sent("marker2", parent) is None


def test_it_sends_mail_that_answers_nothing(mailbox, provider):
    raw = our_reply()
    send(provider, raw, None)
    provider.file_sent(raw, "marker1")
    assert len(mailbox.delivered) == 1 and provider.find_sent("marker1", None)


def test_it_sends_large_files_whole(mailbox, provider, parent):
    sizes = {"scan.pdf": 3_300_000, "note.pdf": 1_000}
    files = tuple(OutgoingFile(name, "application/pdf", os.urandom(size)) for name, size in sizes.items())
    send(provider, our_reply(files=files), parent)
    got = parsed(*mailbox.delivered)
    assert [(part.get_filename(), part.get_content()) for part in got.iter_attachments()] == [
        (file.filename, file.content) for file in files
    ]
    assert "In two days." in got.get_body(("plain",)).get_content()


def test_it_calls_a_send_unknown_when_the_line_drops_after_acceptance(mailbox, provider, parent):
    mailbox.smtp.drop() if isinstance(mailbox, OverSmtp) else mailbox.fail(mailbox.SEND, carried_out=True)
    with pytest.raises(UnknownOutcomeError):
        send(provider, our_reply(), parent)
    assert len(mailbox.delivered) == 1


@pytest.mark.parametrize(
    ("smtp_reply", "status", "error"), [("451 No", 429, TemporaryError), ("554 No", 400, PermanentError)]
)
def test_it_leaves_nothing_behind_when_a_send_is_refused(mailbox, provider, parent, smtp_reply, status, error):
    mailbox.smtp.answer(smtp_reply) if isinstance(mailbox, OverSmtp) else mailbox.fail(mailbox.SEND, Answer(status))
    with pytest.raises(error):
        send(provider, our_reply(), parent)
    assert (mailbox.delivered, mailbox.drafts(), mailbox.sent()) == ([], [], [])


def test_it_checks_a_mailbox_without_sending(mailbox, provider):
    steps = provider.check()
    assert len(steps) >= 4 and all(step.ok for step in steps)
    assert (mailbox.delivered, mailbox.drafts()) == ([], [])
