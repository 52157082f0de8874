"""Articles, cut into passages that each read as an answer."""

import re
from collections.abc import Iterable, Iterator

from markdown_it import MarkdownIt

from replygate.core.reading.types import Entry

PASSAGE_CHARACTERS = 900
_AFTER_SENTENCE = re.compile(r"(?<=[^\d][.!?] )|(?<=[。\n])")  # "2. " starts a step
_BLANK_LINE = re.compile(r"\n[ \t]*\n")
_LIST_ITEM = re.compile(r"\s*([-*+•]|\d{1,3}[.)])\s")
_FRONT_MATTER = re.compile(r"\A---\n\w+:.{0,2000}?\n---\n", re.DOTALL)
_blocks = MarkdownIt().disable("inline")


def split_article(id: str, title: str, body: str) -> list[Entry]:
    """A passage never crosses a heading, and steps stay with the sentence that introduces them."""
    body = _FRONT_MATTER.sub("", "\n".join(body.removeprefix("\ufeff").splitlines()))
    return [
        Entry("article", id, title, passage, heading="" if heading == title else heading)
        for heading, section in _sections(body)
        for passage in _packed(_paragraphs(section), "\n\n")
    ]


def sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in _AFTER_SENTENCE.split(text) if sentence.strip()]


def _sections(body: str) -> Iterator[tuple[str, str]]:
    lines, tokens = body.split("\n"), _blocks.parse(body)
    heading, start = "", 0
    for position, token in enumerate(tokens):
        if token.type == "heading_open" and token.level == 0 and token.map:
            yield heading, "\n".join(lines[start : token.map[0]])
            heading, start = tokens[position + 1].content.strip("*_ "), token.map[1]
    yield heading, "\n".join(lines[start:])


def _paragraphs(section: str) -> Iterator[str]:
    groups: list[list[str]] = []
    for block in filter(str.strip, _BLANK_LINE.split(section)):
        if groups and _continues(groups[-1], block):
            groups[-1].append(block.strip("\n"))
        else:
            groups.append([block.strip()])
    for group in groups:
        paragraph = "\n\n".join(group).rstrip()
        belongs_together = len(group) > 1 or any(map(_LIST_ITEM.match, paragraph.split("\n")))
        if len(paragraph) <= (3 if belongs_together else 1) * PASSAGE_CHARACTERS:
            yield paragraph
        else:
            yield from _packed(_AFTER_SENTENCE.split(paragraph), "")


def _continues(group: list[str], block: str) -> bool:
    in_code = group[-1].count("```") % 2 == 1 and group[-1].lstrip().startswith("```")
    return in_code or group[-1].rstrip().endswith(":") or block[0] in " \t" or bool(_LIST_ITEM.match(block))


def _packed(parts: Iterable[str], separator: str) -> Iterator[str]:
    passage = ""
    for part in parts:
        if passage.strip() and len(passage) + len(part) > PASSAGE_CHARACTERS:
            yield passage.strip()
            passage = ""
        passage += separator + part if passage else part
    if passage.strip():
        yield passage.strip()
