import pytest

from replygate.adapters.mail_files import MailFileError, read_mail_files
from replygate.core.mail import limits
from tests.mail.messages import run_under_memory_cap

ONE, TWO = b"Subject: One\n\nHi\nFrom here on, no.\n", b"Subject: Two\n\nFrom me\n"
SEPARATOR = b"From 1700000000000000000@xxx Mon Jan 04 10:02:00 +0000 2027\n"


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def test_it_reads_a_folder_in_order_in_any_letter_case(tmp_path):
    for name, content in {"B.EML": TWO, "a.eml": ONE, "c.eml": b"\x1f\x8b", "._a.eml": b"x", "notes.txt": b"x"}.items():
        write(tmp_path / name, content)
    assert [raw for _, raw in read_mail_files(tmp_path)] == [ONE, TWO, b"\x1f\x8b"]


def test_it_reads_a_maildir_with_its_folders(tmp_path):
    for name, content in {
        "new/1.host": ONE,
        ".Sent/cur/2.host:2,S": TWO,
        "tmp/3": b"x",
        "dovecot-uidlist": b"x",
    }.items():
        write(tmp_path / name, content)
    assert {raw for _, raw in read_mail_files(tmp_path)} == {ONE, TWO}


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf", b"\n"])
def test_it_splits_an_mbox(tmp_path, newline, start):
    content = start + SEPARATOR + ONE + b"\n" + SEPARATOR + TWO.replace(b"From", b">From") + b"\n"
    path = write(tmp_path / "Inbox", content.replace(b"\n", newline))
    expected = [(f"{path}#1", ONE.replace(b"\n", newline)), (f"{path}#2", TWO.replace(b"\n", newline))]
    assert list(read_mail_files(path)) == expected


@pytest.mark.parametrize(
    "line",
    [
        b"From Ana",
        b"From Ana\nTel: 555 0100",
        b"From ana@customer.example",
        b"From ",
        b"From what you said at 10:30, it left.",
        b"From about 2027-01-04 on, it failed.",
        b"From here Mon to Fri, 09:00 suits us.",
    ],
)
def test_it_does_not_split_an_mbox_at_a_line_that_a_person_wrote(tmp_path, line):
    first = ONE + b"\n" + line + b"\nBye\n"
    path = write(tmp_path / "a.mbox", SEPARATOR + first + b"\n" + SEPARATOR + TWO)
    assert [raw for _, raw in read_mail_files(path)] == [first, TWO]


@pytest.mark.parametrize(
    "line",
    [
        b"From - Mon Jan  4 10:02:00 2027",
        b"From MAILER-DAEMON  Mon Jan 4 10:02 2027",
        b"From ana@customer.example Mon, 4 Jan 2027 10:02:00 +0100",
        b"From - Mon Jan 04 2027 10:02:00",
        b"From ana@customer.example 2027-01-04 10:02:00",
        b"From ana@customer.example",
        b"From - ",
        b"From ",
    ],
)
def test_it_splits_an_mbox_at_each_programs_separator(tmp_path, line):
    path = write(tmp_path / "a.mbox", line + b"\n" + ONE + line + b"\n" + TWO)
    assert [raw for _, raw in read_mail_files(path)] == [ONE, TWO]


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("a.msg", b"\xd0\xcf\x11\xe0", "as .eml"),
        ("a.pst", b"!BDN", "readpst"),
        ("a.zip", b"PK\x03\x04", "Unpack"),
        ("a.txt", b"Hi", "not mail"),
    ],
)
def test_it_says_what_to_do_with_other_files(tmp_path, name, content, advice):
    with pytest.raises(MailFileError, match=f"{name} .*{advice}"):
        list(read_mail_files(write(tmp_path / name, content)))


@pytest.mark.parametrize(("name", "cause"), [("", "holds no"), ("gone.eml", "No such file")])
def test_it_names_a_path_without_mail(tmp_path, name, cause):
    with pytest.raises(MailFileError, match=cause):
        list(read_mail_files(tmp_path / name))


def test_it_gets_past_a_huge_message_under_a_memory_cap(tmp_path):
    path = write(tmp_path / "big.mbox", SEPARATOR + ONE)
    with path.open("r+b") as file:
        file.seek(600 << 20)
        file.write(b"\n" + SEPARATOR + TWO)
    script = f"""
from pathlib import Path
from replygate.adapters.mail_files import read_mail_files
print([len(raw) > {limits.MESSAGE_BYTES} for _, raw in read_mail_files(Path({str(path)!r}))])"""
    assert run_under_memory_cap(script, megabytes=200) == "[True, False]\n"


def test_it_finds_an_mbox_without_a_suffix_in_a_folder(tmp_path):
    for name, content in {"Inbox": SEPARATOR + ONE, "Inbox.msf": b"x", "README": b"From here on", "a.eml": TWO}.items():
        write(tmp_path / name, content)
    assert [raw for _, raw in read_mail_files(tmp_path)] == [TWO, ONE]
