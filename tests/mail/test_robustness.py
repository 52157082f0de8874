"""Whatever arrives is read or refused, in bounded memory."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from replygate.core.mail import limits
from replygate.core.mail.envelope import read_envelope
from replygate.core.mail.parse import parse_mail
from tests.mail.messages import html, mail, multipart, raw, reply, run_under_memory_cap
from tests.mail.test_envelope import IDENTITY
from tests.mail.test_own_words import ATTRIBUTIONS, COPIED_HEADERS, FOOTER
from tests.support.strategies import soup

examples = settings(max_examples=200)


def assert_sound(parsed):
    assert not any("could not be read (" in problem for problem in parsed.problems)
    found = read_envelope(parsed, IDENTITY)
    texts = [parsed.subject, parsed.text, parsed.html, parsed.hidden_text, parsed.message_id, *sum(parsed.headers, ())]
    texts += [one.name + one.email for one in (*parsed.senders, *parsed.to, *found.cc)]
    texts += [one.filename + one.content_type for one in parsed.attachments]
    assert b"\x00" not in "".join(texts).encode()
    assert all(0 <= start < end <= len(parsed.own_text) for start, end in parsed.boilerplate)


@examples
@given(st.lists(st.tuples(st.integers(0, 500), st.integers(0, 20), st.binary(max_size=6)), max_size=6))
def test_it_reads_any_damaged_message(damage):
    file = "Content-Type: image/png; name*0*=utf-8''a; name*1=b\r\nContent-Transfer-Encoding: base64\r\n\r\nYWJj"
    message = bytearray(multipart("mixed", "\r\nHello", "Content-Type: text/html; charset=utf-7\r\n\r\n<p>+2AA-", file))
    for position, length, replacement in damage:
        message[position : position + length] = replacement
    assert_sound(parse_mail(bytes(message)))


@examples
@given(
    soup(
        *'<>()",;:@\\= ',
        "a@x.example",
        "=?utf-7?q?+2AA-=00?=",
        "=?utf-8?b?A?=",
        "=?",
        "?=",
        "dmarc=pass",
        "name*=",
        "\r\n ",
    )
)
def test_it_reads_any_header(value):
    names = ["From", "To", "Reply_To", "Subject", "Message_ID", "Authentication_Results", "Auto_Submitted"]
    assert_sound(mail(**dict.fromkeys(names, value), Content_Type=f"image/png; {value}"))


@examples
@given(
    soup(
        *"<>{}:;\"'&", "<p style='", "'>", "<style>", "</style>", "<blockquote>", "</p>", "<pre>", "<!--", "-->",
        "color:", "#12", "#12345", "rgb(", "hsl(0,0%,", "1,", ")", "font-size:", ".5em", "background:", "&#0;",
        "&#xD800;", "<li>", "<br>", "<?x",
    )
)  # fmt: skip
def test_it_reads_any_html(page):
    parsed = html(page)
    assert_sound(parsed)
    assert limits.BODY_TOO_LONG not in parsed.problems


@examples
@given(
    st.lists(
        st.sampled_from([*ATTRIBUTIONS, *COPIED_HEADERS, FOOTER, "", "> a", ">", "--", "Thanks", "see below", "b"])
    )
)
def test_every_line_is_either_the_senders_or_quoted(lines):
    parsed = reply("\n".join(lines))
    assert_sound(parsed)
    assert sorted(f"{parsed.own_text} {parsed.quoted_text}".split()) == sorted(parsed.text.split())


@examples
@given(st.lists(st.sampled_from(["> a", ">> b", "", "Refund me.", "No"])), st.sampled_from(ATTRIBUTIONS))
def test_no_line_among_quoted_ones_is_lost(lines, attribution):
    own = reply("\n".join([attribution, "> Well?", *lines])).own_text
    assert own.split() == " ".join(line for line in lines if not line.startswith(">")).split()


def nested(levels):
    return b"".join(b"Content-Type: multipart/mixed; boundary=%d\n\n--%d\n" % (n, n) for n in range(levels)) + b"\nHi"


@pytest.mark.parametrize(
    ("build", "most", "problem"),
    [
        (nested, 50, limits.TOO_DEEP),
        (lambda count: multipart("mixed", *["\r\nHi"] * count), 1_000, limits.TOO_MANY_PARTS),
        (lambda count: raw("a" * count), 20_000, limits.OWN_TEXT_TOO_LONG),
        (lambda size: b"Content-Type: image/png\n\n".ljust(size, b"a"), 50 << 20, limits.TOO_LARGE),
    ],
)
def test_it_reads_up_to_a_limit_and_no_further(build, most, problem):
    assert parse_mail(build(most)).problems == ()
    assert problem in parse_mail(build(most + 1)).problems


MULTIPART = rb"b'Content-Type: multipart/mixed; boundary=b\n\n'"
PAGE = rb"b'Content-Type: text/html\n\n'"


@pytest.mark.parametrize(
    ("message", "problem"),
    [
        (rb"b'\n' * 90_000_000", limits.TOO_LARGE),
        (MULTIPART + rb" + b'--b\n\n' * 9_000_000", limits.TOO_MANY_PARTS),
        (
            rb"b''.join(b'Content-Type: multipart/a; boundary=%d\n\n--%d\n' % (n, n) for n in range(99_999))",
            limits.TOO_DEEP,
        ),
        (rb"b'a: b\n' * 9_000_000", limits.HEADERS_TOO_LONG),
        (rb"b'To: a\n' + b' ,a\n' * 9_000_000", limits.HEADERS_TOO_LONG),
        (rb"b'a: b\n\n' + b'a\n' * 24_000_000", limits.OWN_TEXT_TOO_LONG),
        (PAGE + rb" + b'<div>' * 9_000_000", limits.BODY_TOO_LONG),
        (PAGE + rb" + b'<br>a' * 9_000_000", limits.BODY_TOO_LONG),
    ],
)
def test_it_refuses_mail_past_a_limit_under_a_memory_cap(message, problem):
    script = f"from replygate.core.mail.parse import parse_mail; print(*parse_mail({message.decode()}).problems)"
    assert problem in run_under_memory_cap(script, megabytes=250)
