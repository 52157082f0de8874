"""Markdown, plain text and JSON Lines."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from replygate.adapters.documents.types import Document, DocumentError, EmptyDocumentError
from replygate.core.mail.characters import decode_unlabelled, one_line, storable

# What binary data, or another alphabet read as Windows-1252, looks like.
_GARBLED = re.compile("\ufffd|[À-ÖØ-öø-ÿ]{5}|[a-z][¹³¿][a-z]")
# YAML between dashes, or TOML between plus signs.
_FRONT_MATTER = re.compile(
    r"\s*(?:---|\+\+\+)[ \t]*\n(?:(?:#[^\n]*)?\n)*+(\w[\w-]*(?::| *=).*?)\n(?:---|\.\.\.|\+\+\+)[ \t]*(?:\n|\Z)",
    re.DOTALL,
)
_FIELD = re.compile(r"^([\w-]+)(?::| *=)(.*)", re.MULTILINE)
_TOP_HEADING = re.compile(r"#[ \t]+([^\n]+)\n?|([^\n]+)\n=+[ \t]*(?:\n|\Z)")
_COMMENT = re.compile(r"(```.*?(?:```|\Z))|<!--.*?(?:-->|\Z)", re.DOTALL)
_NO = ("no", "n", "false", "0", "nein", "non", "nee", "não", "falsch", "faux")
_NOT_INTERNAL = (*_NO, "", "none", "public", "external")
_AROUND_A_NAME = re.compile(r"^is[ _-]?|[ _-]only\b|\([^()]*\)|\?")
_UNPUBLISHED = ("draft", "unpublished", "archived")
_HTML = re.compile(r"</(?:p|div|span|b|i|strong|em|a|li|h\d|td)>|<br ?/?>", re.IGNORECASE)
_VISIBILITY_FIELDS = ("internal", "intern", "private", "draft", "visibility")


def read_text(content: bytes) -> str:
    return storable(_decoded(content))


def _decoded(content: bytes) -> str:
    text = decode_unlabelled(content)
    is_unicode = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or content.endswith(text.encode())
    if "\x00" in text or (not is_unicode and _GARBLED.search(text)):
        raise DocumentError("is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8")
    return text


def is_internal(fields: dict[str, Any]) -> bool:
    """Anything but a clear no counts, so that a private note is not published over a spelling."""
    return any(
        _marks_internal(_AROUND_A_NAME.sub("", name).strip(), str(value).partition(" #")[0].strip(" \t\n\"'").lower())
        for name, value in fields.items()
    )


def _marks_internal(name: str, value: str) -> bool:
    if name in ("published", "public"):
        return value in _NO
    return value in _UNPUBLISHED if name == "status" else name in _VISIBILITY_FIELDS and value not in _NOT_INTERNAL


def without_markup(text: str) -> str:
    """A helpdesk's export holds HTML in its cells, which a reply would show tag by tag."""
    is_html = _HTML.search(text) and (text.startswith("<") or "\n" not in text) and "`" not in text
    if not is_html:
        return text
    from replygate.adapters.documents.pages import markdown_of, parse_page

    return markdown_of(parse_page(text)).strip()


def from_markdown(document_id: str, markdown: str, title: str = "", *, internal: bool = False) -> Document:
    """An opening top-level heading is the title; failing that `title`, and then the file's name."""
    body = "\n".join(line.rstrip() for line in markdown.replace("\xa0", " ").split("\n")).strip()
    if heading := _TOP_HEADING.match(body):
        title, body = (heading[1] or heading[2]).removesuffix(" #").strip("* "), body[heading.end() :].strip()
    if not body:
        raise EmptyDocumentError("has no text to import")
    title = one_line(title) or re.sub(r"[-_]+", " ", PurePosixPath(document_id).name)
    return Document(document_id, title, body, internal=internal)


def read_markdown(document_id: str, content: bytes) -> Iterator[Document]:
    text, fields = read_text(content), {}
    if front := _FRONT_MATTER.match(text):
        fields = {name.lower(): value.strip().strip("\"'") for name, value in _FIELD.findall(front[1])}
        text = text[front.end() :]
    text = _COMMENT.sub(r"\1", text)  # a comment is a note among writers, which a reply must not quote
    yield from_markdown(document_id, text, fields.get("title", ""), internal=is_internal(fields))


def read_json(document_id: str, content: bytes) -> Iterator[Document]:
    """JSON Lines, or a list of the same rows."""
    text = _decoded(content)  # not read_text, which would make a line break of a U+2028 inside a string
    if text.lstrip().startswith("["):
        yield from (_from_row(row, f"entry {number}") for number, row in enumerate(_parsed(text, 1), 1))
        return
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if line.strip():
            yield _from_row(_parsed(line, number), f"line {number}")


def _parsed(text: str, first_line: int) -> Any:
    try:
        return json.loads(text.rstrip())
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise DocumentError(f"is not valid JSON at line {line}: {error.msg}. Write one article a line") from error


def _from_row(row: Any, place: str) -> Document:
    fields = {name.strip().lower(): value for name, value in row.items()} if isinstance(row, dict) else {}
    for name in ("id", "body"):
        if not isinstance(fields.get(name), str | int) or not one_line(str(fields[name])):
            raise DocumentError(f'has no "{name}" at {place}. Each row is {{"id", "title", "body"}}')
    document_id, url = one_line(str(fields["id"])), one_line(str(fields.get("url") or ""))
    title = one_line(str(fields.get("title") or document_id))
    body = without_markup(storable(str(fields["body"])).strip())
    return Document(
        document_id, title, body, url if url.startswith(("http://", "https://")) else "", is_internal(fields)
    )
