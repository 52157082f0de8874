from dataclasses import replace
from datetime import UTC, datetime
from email import message_from_bytes, policy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from replygate.core.mail.compose import ComposeError, compose, message_id_for, reply_subject, typed_message
from replygate.core.mail.parse import attachment_content, parse_mail
from replygate.core.mail.safe_html import safe_html
from replygate.core.mail.types import Address, OutgoingFile, OutgoingMail
from tests.mail.messages import ANA, SHOP, mail

REPLY = OutgoingMail(
    Address(SHOP, "Shop"), (Address(ANA),), "Re: Grüße", "Morgen früh.\n.\nFrom us", datetime(2027, 1, 4, tzinfo=UTC),
    marker="m1", installation="i1", automatic=True,
)  # fmt: skip


def test_it_threads_with_long_ids_intact_and_quotes_nothing():
    long_id = f"<{'A' * 150}@outlook.example>"
    sent = compose(replace(REPLY, parent=mail("Internal talk", Message_ID=long_id, In_Reply_To="<0@x>")))
    assert f"In-Reply-To: {long_id}\r\nReferences: <0@x>\r\n {long_id}\r\n".encode() in sent
    assert (parse_mail(sent).text, parse_mail(sent).message_id) == (REPLY.body, message_id_for("m1", SHOP))


def test_it_shortens_a_long_chain_to_its_root_and_newest():
    parent = mail(Message_ID="<last@x>", References=" ".join(f"<{number}@x>" for number in range(99)))
    references = parse_mail(compose(replace(REPLY, parent=parent))).references
    assert (len(references), references[0], references[-1]) == (21, "<0@x>", "<last@x>")


@pytest.mark.parametrize(("automatic", "expected"), [(True, "auto-replied"), (False, "")])
def test_it_marks_only_automatic_mail_as_such(automatic, expected):
    sent = parse_mail(compose(replace(REPLY, automatic=automatic)))
    assert (sent.header("Auto-Submitted"), sent.header("X-Replygate-Marker")) == (expected, "m1")


def test_it_attaches_files_the_same_way_each_time():
    outgoing = replace(REPLY, files=(OutgoingFile("Maße.pdf", "application/pdf", b"\x00\xff\n"),))
    assert compose(outgoing) == compose(outgoing)
    assert attachment_content(compose(outgoing), 0) == b"\x00\xff\n"


def test_it_writes_international_domains_in_ascii():
    assert b"To: a@xn--mller-kva.example\r\n" in compose(replace(REPLY, to=(Address("a@müller.example"),)))


@pytest.mark.parametrize("email", ["", "a@x.example\r\nBcc: b@x.example", "a@x.example, b@x.example", "jörg@x.example"])
def test_it_refuses_an_address_that_it_cannot_write(email):
    with pytest.raises(ComposeError):
        compose(replace(REPLY, to=(Address(email),)))


PIECES = [
    "\r\n",
    "\n\n",
    "Bcc: b@x.example",
    ",",
    '"',
    "\\",
    "<b@x.example>",
    "=?utf-8?q?=0D=0A?=",
    "é",
    " ",
    "word" * 9,
    ".",
]
HOSTILE = st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=12).map("".join)


@settings(max_examples=150)
@given(HOSTILE, HOSTILE, HOSTILE)
def test_no_text_adds_a_header_or_a_recipient(name, subject, body):
    files = (OutgoingFile(name, subject, b"x"),)
    sent = compose(replace(REPLY, to=(Address(ANA, name),), subject=subject, body=body, files=files))
    message = message_from_bytes(sent, policy=policy.default)
    assert message.keys() == message_from_bytes(compose(replace(REPLY, files=files))).keys()
    assert [one.addr_spec for one in message["To"].addresses] == [ANA]
    assert sent.isascii()
    assert all(len(line) <= 998 and b"\n" not in line and b"\r" not in line for line in sent.split(b"\r\n"))


@pytest.mark.parametrize(
    ("subject", "expected"), [("Hi", "Re: Hi"), ("RE: Hi", "RE: Hi"), ("", "Re:"), ("a\r\nb", "Re: a b")]
)
def test_it_prefixes_a_subject_once(subject, expected):
    assert reply_subject(subject) == expected


def test_it_wraps_a_typed_question():
    typed = parse_mail(typed_message("Bcc: x\n\nWo ist's? ü", sender=ANA, to=SHOP))
    assert (typed.own_text, typed.senders, typed.to) == ("Bcc: x\n\nWo ist's? ü", (Address(ANA),), (Address(SHOP),))


@pytest.mark.parametrize(
    "hostile",
    [
        "<script>evil()</script>",
        "<p onclick=evil()>",
        "<a href='javascript:evil()'>",
        "<a href='/evil'>",
        "<a href='data:text/html,evil'>",
        "<img src='https://evil.example/x'>",
        "<img src='//evil.example/x' srcset='https://evil.example/x'>",
        "<p style='background:url(https://evil.example)' class=evil id=evil hx-get=/evil>",
        "<style>@import 'evil'</style>",
        "<form action=evil><input name=evil></form>",
    ],
)
def test_it_makes_html_safe(hostile):
    cleaned = safe_html(f"<b>Hello</b>{hostile}")
    assert cleaned.startswith("<b>Hello</b>")
    assert "evil" not in cleaned


def test_it_loads_remote_images_on_request():
    assert 'src="https://x.example/a.png"' in safe_html("<img src='https://x.example/a.png'>", remote_images=True)
