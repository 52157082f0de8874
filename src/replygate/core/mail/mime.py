"""The MIME tree, as ranges of the raw message.

The standard library's parser copies every line and takes no limits, so a hostile message costs it gigabytes.
Here only the boundaries are looked for, and a part is decoded when it is asked for.
"""

import binascii
import re
from dataclasses import dataclass, field
from email.message import Message
from functools import cached_property

from replygate.core.mail import limits
from replygate.core.mail.characters import decode, one_line
from replygate.core.mail.headers import decode_words

_FIELD = re.compile(rb"([!-9;-~]{1,200})[ \t]*:([^\n]*+(?:\n[ \t][^\n]*+)*+)\n?")
_BLANK_LINE = re.compile(rb"\r*\n")
_STRAY_LINE = re.compile(rb"[^\n]*+\n(?=(?:[^\r\n][^\n]*+\n){0,3}?[A-Za-z][A-Za-z0-9-]{0,200}:)")
_FILE_PREAMBLE = re.compile(rb"(?:\xef\xbb\xbf)?[\r\n]{0,20}(?:From (?! *:)[^\n]{0,500}\n)?")
_MEDIA_TYPE = re.compile(r"\s*([\w.+-]+/[\w.+-]+)", re.ASCII)
_NOT_BASE64 = bytes(set(range(256)) - set(b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="))
_BASE64_RUN = re.compile(rb"[^=]{2,}")
_PADDED_SOFT_BREAK = re.compile(rb"=[ \t]++(?=\r?\n)")  # RFC 2045, 6.7: transport may add such spaces
_PARAMETER_CHARACTERS = 2_000


@dataclass
class Part:
    fields: list[tuple[str, bytes]]
    body: memoryview
    default_type: str = "text/plain"
    children: list["Part"] = field(default_factory=list)

    def header(self, name: str) -> str:
        return next((decode(value) for key, value in self.fields if key == name), "")

    @cached_property
    def content_type(self) -> str:
        found = _MEDIA_TYPE.match(self.header("content-type"))
        return found[1].lower() if found else self.default_type

    @cached_property
    def disposition(self) -> str:
        return self.header("content-disposition").partition(";")[0].strip().lower()

    @cached_property
    def filename(self) -> str:
        name = self.parameter("filename", "content-disposition") or self.parameter("name")
        return one_line(decode_words(name))

    def parameter(self, name: str, header: str = "content-type") -> str:
        written = self.header(header)[:_PARAMETER_CHARACTERS]
        if name not in written.lower():
            return ""
        message = Message()
        message[header] = written
        try:
            value = message.get_param(name, "", header)
        except (TypeError, ValueError):  # RFC 2231 sections that cannot be put in order
            return ""
        return decode(value[2].encode("latin-1", "replace"), value[0] or "") if isinstance(value, tuple) else value

    @property
    def transfer_encoding(self) -> str:
        return self.header("content-transfer-encoding").strip(' \t";').lower()

    def content(self, limit: int | None = None) -> bytes:
        body = bytes(self.body[:limit])
        if self.transfer_encoding == "base64":
            return _from_base64(body)
        is_quoted = self.transfer_encoding == "quoted-printable"
        return binascii.a2b_qp(_PADDED_SOFT_BREAK.sub(b"=", body)) if is_quoted else body


def _from_base64(body: bytes) -> bytes:
    """Reads on past padding, since some mailers encode each chunk apart, and takes what a cut-off body holds."""
    content = bytearray()
    for run in _BASE64_RUN.finditer(body.translate(None, _NOT_BASE64)):
        content += binascii.a2b_base64((run[0][:-1] if len(run[0]) % 4 == 1 else run[0]) + b"==")
    return bytes(content)


class MimeTree:
    def __init__(self, raw: bytes) -> None:
        self.problems: list[str] = []
        if len(raw) > limits.MESSAGE_BYTES:
            self.problems.append(limits.TOO_LARGE)
            raw = raw[: limits.BODY_BYTES]
        self._raw = raw if b"\n" in raw else raw.replace(b"\r", b"\n")
        self._parts = 0
        self._header_bytes = limits.HEADER_BYTES
        preamble = _FILE_PREAMBLE.match(self._raw)
        self.root = self._read_part(preamble.end() if preamble else 0, len(self._raw), 0, "text/plain")
        if not self.root.fields:
            self.problems.append("It has no headers, so it may not be mail at all.")

    def _read_part(self, start: int, end: int, depth: int, default_type: str) -> Part:
        fields, start = self._read_fields(start, end)
        part = Part(fields, memoryview(self._raw)[start:end], default_type)
        if part.content_type.startswith("multipart/"):
            if depth < limits.DEPTH:
                self._read_children(part, start, end, depth + 1)
            else:
                self.problems.append(limits.TOO_DEEP)
        return part

    def _read_fields(self, position: int, end: int) -> tuple[list[tuple[str, bytes]], int]:
        fields: list[tuple[str, bytes]] = []
        while not (blank := _BLANK_LINE.match(self._raw, position, end)):
            found = _FIELD.match(self._raw, position, end)
            line = found or (_STRAY_LINE.match(self._raw, position, end) if fields else None)
            if not line:
                return fields, position
            self._header_bytes -= line.end() - position
            if self._header_bytes < 0:
                self.problems.append(limits.HEADERS_TOO_LONG)
                return fields, end
            if found:
                fields.append((found[1].decode().lower(), self._unfolded(found[2])))
            position = line.end()
        return fields, blank.end()

    def _unfolded(self, value: bytes) -> bytes:
        if len(value) > limits.FIELD_BYTES:
            self.problems.append(limits.HEADERS_TOO_LONG)
        return value[: limits.FIELD_BYTES].translate(None, b"\r\n").strip()

    def _read_children(self, part: Part, start: int, end: int, depth: int) -> None:
        default_type = "message/rfc822" if part.content_type == "multipart/digest" else "text/plain"
        for child_start, child_end in self._ranges(part.parameter("boundary").rstrip().encode(), start, end):
            self._parts += 1
            if self._parts > limits.PARTS:
                self.problems.append(limits.TOO_MANY_PARTS)
                return
            part.children.append(self._read_part(child_start, child_end, depth, default_type))

    def _ranges(self, boundary: bytes, start: int, end: int) -> list[tuple[int, int]]:
        """Where the children lie. Without a closing boundary the last one runs to the end."""
        if not boundary:
            return []
        delimiter = re.compile(rb"\n--" + re.escape(boundary) + rb"(--)?[ \t\r]*+(?=\n|\Z)")
        ranges: list[tuple[int, int]] = []
        opened = None
        for found in delimiter.finditer(self._raw, max(start - 1, 0), end):
            if opened is not None:
                closed = found.start() - (self._raw[found.start() - 1] == ord("\r"))
                ranges.append((opened, max(opened, closed)))
            if found[1] or len(ranges) > limits.PARTS:
                return ranges
            opened = min(found.end() + 1, end)
        return ranges if opened is None else [*ranges, (opened, end)]
