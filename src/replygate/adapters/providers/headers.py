"""The few headers by which a provider finds a message again."""

import re
from collections.abc import Collection
from email.message import Message
from email.parser import BytesHeaderParser
from email.utils import getaddresses

from replygate.adapters.providers.base import PermanentError
from replygate.core.mail.compose import ComposeError, wire_address
from replygate.core.mail.types import MARKER_HEADER

HEAD_BYTES = 64 * 1024


def read_headers(raw: bytes) -> Message:
    return BytesHeaderParser().parsebytes(raw[:HEAD_BYTES])


def header(raw: bytes, name: str) -> str:
    return str(read_headers(raw).get(name, "")).strip()


def carries_marker(raw: bytes, marker: str) -> bool:
    """A mail client may drop our header and keep the Message-ID; a server may do the reverse."""
    if not marker or marker.encode() not in raw:
        return False
    return header(raw, MARKER_HEADER) == marker or header(raw, "Message-ID").startswith(f"<{marker}@")


def answers(raw: bytes, header_ids: Collection[str]) -> bool:
    if not any(each.encode(errors="ignore") in raw or not each.isascii() for each in header_ids):
        return False  # without parsing, since every draft is asked
    message = read_headers(raw)
    named = f"{message.get('In-Reply-To', '')} {message.get('References', '')}"
    return any(each and each in named for each in header_ids)


def with_crlf(raw: bytes) -> bytes:
    return re.sub(rb"\r\n|\r|\n", b"\r\n", raw)


def require_recipients(raw: bytes, recipients: list[str]) -> None:
    """Gmail and Graph have no envelope: they deliver to whomever the headers name."""
    message = read_headers(raw)
    fields = [str(value) for name in ("To", "Cc", "Bcc") for value in message.get_all(name, [])]
    named = {address.lower() for _, address in getaddresses(fields)}
    if not named or named != {envelope_address(each).lower() for each in recipients}:
        raise PermanentError("The message's headers name other recipients than those that were checked.")


def envelope_address(address: str) -> str:
    try:
        return wire_address(address)
    except ComposeError as error:
        raise PermanentError(str(error)) from error
