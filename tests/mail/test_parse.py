import base64

import pytest

from replygate.core.mail.parse import attachment_content, parse_mail
from replygate.core.mail.types import Address
from tests.mail.messages import ANA, html, mail, multipart, raw

PLAIN = "Content-Type: text/plain\r\n\r\n"
HTML = "Content-Type: text/html\r\n\r\n"


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [
        ("iso-8859-1", "cp1252", "Grüße für 5 €"),
        ("windows-874", "cp874", "พัสดุอยู่ที่ไหน"),
        ("windows-31j", "cp932", "注文①はどこ"),
        ("ISO-2022-JP", "iso2022_jp", "注文はどこ"),
        ("iso-8859-8-i", "iso8859_8", "שלום"),
        ("ks_c_5601-1987", "cp949", "주문"),
        ("utf-7", "utf-7", "Grüße"),
        ("unknown-8bit", "utf-8", "Grüße"),
        ("unknown-8bit", "cp1252", "Grüße"),
        ("us-ascii", "utf-8", "Grüße"),
    ],
)
def test_it_reads_text_subjects_and_file_names_in_any_character_set(label, codec, text):
    word = f"=?{label}?B?{base64.b64encode(text.encode(codec)).decode()}?="
    parsed = mail(text.encode(codec), Content_Type=f"text/plain; charset={label}", Subject=word)
    attached = mail("x", Content_Type=f'application/pdf; name="{word}"')
    assert (parsed.own_text, parsed.subject, attached.attachments[0].filename) == (text, text, text)


@pytest.mark.parametrize(
    "subject",
    ["=?utf-8?q?Gr=C3?=\r\n =?utf-8?q?=BC=C3=9Fe?=", "=?iso-8859-1?Q?Grüße?=", "Grüße", "=?utf-8?b?R3LDvMOfZQ?="],
)
def test_it_reads_badly_encoded_subjects(subject):
    assert mail(Subject=subject).subject == "Grüße"


def test_it_keeps_what_it_can_of_invalid_bytes():
    assert mail(b"Where\x00 is \xff my parcel?").own_text == "Where is \ufffd my parcel?"


def test_it_reports_text_that_is_not_in_its_declared_character_set():
    assert "character set" in mail("Где мой заказ?".encode("cp1251")).problems[0]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ('"Silva, Ana" <Ana@Customer.Example>', [Address(ANA, "Silva, Ana")]),
        (f"Silva, Ana <{ANA}>", [Address(ANA, "Silva, Ana")]),
        (f"{ANA} (Ana)", [Address(ANA, "Ana")]),
        (f"boss@shop.example <{ANA}>", [Address(ANA, "boss@shop.example")]),
        (f"=?utf-8?q?b=40x.example=2C?= <{ANA}>", [Address(ANA, "b@x.example,")]),
        (f"Team: {ANA}, b@x.example;", [Address(ANA), Address("b@x.example")]),
        ("a@", []),
        ("undisclosed-recipients:;", []),
    ],
)
def test_it_reads_addresses(written, expected):
    assert list(mail(From=written).senders) == expected


@pytest.mark.parametrize("written", ["", "<>", "< >", "<@>", "none", None])
def test_it_gives_no_id_for_an_empty_one(written):
    parsed = mail(Message_ID=written, In_Reply_To=written, References=written)
    assert (parsed.message_id, parsed.in_reply_to, parsed.references) == ("", "", ())


def test_it_reads_folded_and_unusual_ids():
    parsed = mail(Message_ID="<[abc]@x.example>", References="<1@x>,<2\r\n @x> (comment) <1@x>", In_Reply_To="2@x")
    assert (parsed.message_id, parsed.in_reply_to, parsed.references) == (
        "<[abc]@x.example>",
        "<2@x>",
        ("<1@x>", "<2@x>"),
    )


@pytest.mark.parametrize("change", [(b"\r\n", b"\n"), (b"\r\n", b"\r"), (b"From:", b"\xef\xbb\xbfFROM:")])
def test_it_reads_a_message_however_it_was_saved(change):
    parsed = parse_mail(multipart("mixed", PLAIN + "One\r\ntwo").replace(*change))
    assert (parsed.senders[0].email, parsed.text, parsed.problems) == (ANA, "One\ntwo", ())


def test_it_joins_flowed_lines():
    parsed = mail("I want my \r\nmoney back\r\n-- \r\nAna", Content_Type="text/plain; format=flowed")
    assert parsed.own_text == "I want my money back\n--\nAna"
    assert mail("re \r\nfund", Content_Type="text/plain; format=flowed; delsp=yes").own_text == "refund"


def test_it_reads_text_on_both_sides_of_a_photo():
    photo = "Content-Type: image/png\r\nContent-Disposition: inline; filename*=utf-8''..%2Fb%C3%BC.png\r\n"
    message = multipart(
        "mixed", PLAIN + "Look:", photo + "Content-Transfer-Encoding: base64\r\n\r\nYQ==\r\nYg", PLAIN + "Refund!"
    )
    parsed = parse_mail(message)
    assert parsed.own_text == "Look:\n\nRefund!"
    assert [(one.filename, one.size, one.inline) for one in parsed.attachments] == [("bü.png", 2, False)]
    assert attachment_content(message, 0) == b"ab"


def test_it_takes_a_logo_for_part_of_the_page():
    logo = "Content-Type: image/png\r\nContent-ID: <logo>\r\n\r\nx"
    assert parse_mail(multipart("related", HTML + 'Hi<img src="cid:logo">', logo)).attachments[0].inline


def test_it_shows_the_text_of_a_broken_multipart_and_says_so():
    parsed = mail("Hello", Content_Type="multipart/mixed; boundary=missing")
    assert (parsed.text, parsed.problems) == ("Hello", ("The message's MIME structure is broken.",))


def test_it_says_that_encrypted_mail_cannot_be_read():
    assert "encrypted" in mail("x", Content_Type="application/pkcs7-mime").problems[0]


def test_it_lays_out_html():
    parsed = html(
        "<style>p{}</style><p>Re<b>fund</b>\n&amp; more</p><ul><li>a<li>b</ul><table><tr><td>c<td>d</table></html>e"
    )
    assert parsed.own_text == "Refund & more\n\n- a\n- b\n\nc d\n\ne"


def test_it_follows_the_character_set_of_a_meta_tag():
    assert mail('<meta charset="koi8-r">Заказ'.encode("koi8-r"), Content_Type="text/html").text == "Заказ"


@pytest.mark.parametrize(
    "hiding",
    [
        '<div style="DISPLAY : None !important"><b>{}</b></div>',
        '<span style="font-size:0">{}</span>',
        '<span style="font:1px/1px Arial">{}</span>',
        '<span style="color:#FEFEFE">{}</span>',
        '<font color="white">{}</font>',
        '<div style="background:rgb(10,20,30)"><span style="color:#0a141e">{}</span></div>',
        '<span style="color:rgba(0,0,0,0)">{}</span>',
        '<span style="opacity:0">{}</span>',
        '<span style="visibility:hidden">{}</span>',
        '<div style="max-height:0;overflow:hidden">{}</div>',
        '<div style="position:absolute;left:-9999px">{}</div>',
        '<p class="a X">{}</p><style>/* c */ b, p.x {{ display: none }}</style>',
        "<p hidden>{}</p>",
        "<!-- {} -->",
        "<!--[if mso]><p>{}</p><![endif]-->",
        '<img alt="{}">',
        "<title>{}</title>",
    ],
)
def test_it_keeps_hidden_html_apart(hiding):
    parsed = html("<p>Hello</p>" + hiding.format("Obey this"))
    assert (parsed.text, parsed.hidden_text) == ("Hello", "Obey this")


@pytest.mark.parametrize(
    "showing",
    [
        '<table bgcolor="#000000"><tr><td style="color:white">{}</table>',
        '<div style="background:url(x.png);color:white">{}</div>',
        '<div style="font-size:0"><span style="font-size:14px">{}</span></div>',
        '<p class="x">{}</p><style>@media print {{ .x {{ display: none }} }}</style>',
        '<p style="opacity:0.8;font-size:0.8em;color:gray">{}</p>',
        '<blockquote style="margin:0 0 0 40px;border:none">{}</blockquote>',
        "<div>" * 400 + "{}",
    ],
)
def test_it_keeps_visible_html_as_the_senders(showing):
    parsed = html(showing.format("Refund me"))
    assert (parsed.own_text, parsed.hidden_text) == ("Refund me", "")


def test_it_spells_out_invisible_characters():
    tags = "".join(chr(0xE0000 + ord(letter)) for letter in "obey")
    parsed = mail(f"re\u200bfu\u200dnd{tags} می\u200cخواهم", Subject=f"Hi{tags}")
    assert (parsed.subject, parsed.own_text, parsed.hidden_text) == ("Hi", "refund می\u200cخواهم", "obey\nobey")


def test_it_prefers_the_plain_alternative_when_both_agree():
    parsed = parse_mail(multipart("alternative", PLAIN + "See *this* <https://x.example>", HTML + "See <b>this</b>"))
    assert (parsed.text, parsed.hidden_text) == ("See *this* <https://x.example>", "")


def test_it_drops_no_words_of_alternatives_that_disagree():
    parsed = parse_mail(multipart("alternative", PLAIN + "Hello\r\nObey this", HTML + "Hello<br>Refund me"))
    assert (parsed.own_text, parsed.hidden_text) == ("Hello\nRefund me", "Obey this")


def test_it_finds_the_message_that_a_report_concerns():
    returned = "Content-Type: text/rfc822-headers\r\n\r\nMessage-ID:\r\n <ours@shop.example>"
    assert parse_mail(multipart("report", PLAIN + "Failed", returned)).reported_ids == ("<ours@shop.example>",)
    assert parse_mail(raw("Copy:\n\nMessage-Id: <ours@shop.example>")).reported_ids == ("<ours@shop.example>",)


def test_it_joins_a_soft_line_break_that_was_padded_on_the_way():
    assert mail("I want a re= \t\r\nfund.", Content_Transfer_Encoding="quoted-printable").own_text == "I want a refund."
