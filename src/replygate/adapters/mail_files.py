"""Mail that people keep in files: .eml, a folder of them, a Maildir or an mbox."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from typing import BinaryIO

from replygate.core.mail import limits

# RFC 4155's From_ line. Some programs write another date or none, as a person might: then a header must follow.
_SEPARATOR = re.compile(
    rb"From \S+ +[A-Z][a-z]{2} [A-Z][a-z]{2} +\d\d? +\d\d?:\d\d"
    rb"|From (?:\S+ +(?:\w{3},? (?=.*\d\d:\d\d)|\d{4}-\d\d-\d\d).*|(?:-|MAILER-DAEMON|[^\s@]+@\S+)? ?\r?)\n[\w-]+:"
)
_ESCAPED_FROM = re.compile(rb">+From ")
_HEADER = re.compile(
    rb"^(?:from|to|subject|date|received|message-id|return-path|mime-version|content-type)[ \t]*:", re.I | re.MULTILINE
)
_BOM = b"\xef\xbb\xbf"
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "is an Outlook .msg or another Office file. Save the message as .eml",
    b"!BDN": "is an Outlook .pst or .ost file. Convert it to mbox first, for example with readpst",
    b"PK\x03\x04": "is a ZIP archive. Unpack it first",
    b"\x1f\x8b": "is compressed. Unpack it first",
    b"\xff\xfe": "was saved as UTF-16 text. Save the original message as .eml",
    b"\xfe\xff": "was saved as UTF-16 text. Save the original message as .eml",
}
# One byte more than the limit, so that the parser sees that the message is past it.
_MOST_BYTES = limits.MESSAGE_BYTES + 1


class MailFileError(Exception):
    """The path holds no mail that can be read. The message names it and says what to do."""


def read_mail_files(path: Path) -> Iterator[tuple[str, bytes]]:
    """A label and the raw bytes of each message, one at a time."""
    try:
        yield from _read_folder(path) if path.is_dir() else _read_file(path, must_be_mail=True)
    except OSError as error:
        raise MailFileError(f"{error.filename or path} cannot be read: {error.strerror}.") from error


def _read_folder(folder: Path) -> Iterator[tuple[str, bytes]]:
    files = sorted(filter(_is_mail_file, folder.rglob("*")), key=lambda file: (str(file).casefold(), file))
    if not files:
        raise MailFileError(f"{folder} holds no .eml or .mbox files and no Maildir messages.")
    for file in files:
        # A damaged file is passed on, to be shown as unreadable: it must not stop the rest of the folder.
        yield from _read_file(file, must_be_mail=False)


def _is_mail_file(file: Path) -> bool:
    if file.name.startswith(".") or not file.is_file():
        return False
    in_maildir = file.parent.name in ("cur", "new") and any(
        (file.parent.parent / name).is_dir() for name in ("cur", "tmp")
    )
    if in_maildir or file.suffix.lower() in (".eml", ".mbox"):
        return True
    if file.suffix:
        return False
    with file.open("rb") as unnamed:  # Thunderbird and Apple Mail give an mbox no suffix
        return bool(_SEPARATOR.match(unnamed.read(1_000)))


def _read_file(path: Path, *, must_be_mail: bool) -> Iterator[tuple[str, bytes]]:
    with path.open("rb") as file:
        opening = file.read(65_536).removeprefix(_BOM).lstrip(b"\r\n")
        file.seek(0)
        if _SEPARATOR.match(opening) and b"\n" in opening and path.suffix.lower() != ".eml":
            yield from ((f"{path}#{number}", raw) for number, raw in enumerate(_split_mbox(file), 1))
            return
        if must_be_mail:
            _require_mail(path, opening)
        yield str(path), file.read(min(_MOST_BYTES, path.stat().st_size))


def _require_mail(path: Path, opening: bytes) -> None:
    for signature, advice in _OTHER_FORMATS.items():
        if opening.startswith(signature):
            raise MailFileError(f"{path} {advice}.")
    if opening and path.suffix.lower() == ".mbox":
        raise MailFileError(f'{path} is not an mbox: its first line is not "From", a sender and a date.')
    if path.suffix.lower() != ".eml" and not _HEADER.search(opening):
        raise MailFileError(f"{path} is not mail. Give an .eml file, a folder of them, a Maildir or an mbox.")


def _split_mbox(file: BinaryIO) -> Iterator[bytes]:
    message: bytearray | None = None
    lines = iter(partial(file.readline, 1024 * 1024), b"")
    for line, following in pairwise(chain([next(lines, b"").removeprefix(_BOM)], lines, [b""])):
        if line.startswith(b"From ") and _SEPARATOR.match(line + following):
            if message:
                yield _without_last_blank_line(message)
            message = bytearray()
        elif message is not None and len(message) <= _MOST_BYTES + 2:
            message += line[1:] if _ESCAPED_FROM.match(line) else line
    if message:
        yield _without_last_blank_line(message)


def _without_last_blank_line(message: bytearray) -> bytes:
    """It belongs to the mbox, not to the message."""
    extra = 2 if message.endswith(b"\r\n\r\n") else 1 if message.endswith(b"\n\n") else 0
    return bytes(memoryview(message)[: len(message) - extra])
