"""HTML: the article on a page, without the site around it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import urljoin

from bs4 import BeautifulSoup, Comment, Tag
from bs4.builder._lxml import LXMLTreeBuilder, LXMLTreeBuilderForXML
from markdownify import MarkdownConverter

from replygate.adapters.documents.text import from_markdown
from replygate.adapters.documents.types import Document, DocumentError
from replygate.core.mail.characters import split_invisible, storable

_NEVER_CONTENT = frozenset(
    ["script", "style", "noscript", "template", "svg", "iframe", "nav", "select", "textarea", "dialog", "img"]
)
_FURNITURE_ROLES = frozenset(["navigation", "banner", "contentinfo", "search", "dialog"])
# Comments are strangers' words, which must never become the organization's answers.
_FURNITURE_NAMES = frozenset(
    [
        "breadcrumb",
        "breadcrumbs",
        "sidebar",
        "toc",
        "table-of-contents",
        "cookie-banner",
        "skip-link",
        "headerlink",
        "hash-link",
        "comments",
        "comment-list",
        "comments-area",
        "article-comments",
        "article-votes",
        "article-relatives",
    ]
)
_DEEPEST = 250
_MOST_NUMBERED = 500  # for each item, the library counts all those before it
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_CONVERTER = MarkdownConverter(
    heading_style="ATX", bullets="-", escape_underscores=False, escape_asterisks=False, table_infer_header=True
)


def read_html(document_id: str, content: bytes) -> Iterator[Document]:
    yield article_of(parse_page(content), document_id)


def parse_page(content: bytes | str, charset: str | None = None) -> BeautifulSoup:
    return BeautifulSoup(content, builder=_ShallowBuilder(), from_encoding=charset)


class _ShallowBuilder(LXMLTreeBuilder):
    """Building the tree takes time in the square of its depth."""

    CHUNK_SIZE = 65_536
    # This one feeds in pieces. The parser finishes the piece that it has before it lets an exception out.
    feed = LXMLTreeBuilderForXML.feed

    def start(self, *element: Any) -> None:
        if self.soup and len(self.soup.tagStack) > _DEEPEST:
            raise DocumentError(f"has elements nested more than {_DEEPEST} levels deep")
        super().start(*element)


def article_of(page: BeautifulSoup, document_id: str, base_url: str = "") -> Document:
    """Takes the page apart, so read its links first."""
    title = page.title.get_text() if page.title else ""
    content = main_content(page)
    if heading := content.find("h1"):
        title = heading.extract().get_text().strip() or title
    for further in content.find_all("h1"):
        further.name = "h2"
    return from_markdown(document_id, markdown_of(content, base_url), _visible(title))


def markdown_of(content: Tag, base_url: str = "") -> str:
    for text in content.find_all(string=re.compile(r"\|")):
        if text.find_parent(("td", "th")) and not isinstance(text, Comment):  # or it would end its cell
            text.replace_with(text.replace("|", "\\|"))
    for raised in content.find_all("sup"):  # or a footnote's mark would become a price's last digit
        raised.string = raised.get_text().translate(_RAISED)
    for rows in content.find_all("tbody"):  # for each of these, the library would search the whole table
        rows.unwrap()
    for numbered in content.find_all("ol"):
        if len(numbered.find_all("li", recursive=False)) > _MOST_NUMBERED:
            numbered.name = "ul"
    for link in content.select("a[href]"):
        link.attrs = {"href": absolute_url(base_url, str(link["href"]))}
    return _visible(_CONVERTER.convert_soup(content))


def main_content(page: BeautifulSoup) -> Tag:
    content = page.find("main") or page.find(True, role="main") or page.body or page
    articles = content.find_all("article")
    if len(articles) == 1 and len(articles[0].get_text()) * 4 > len(content.get_text()):
        content = articles[0]
    for element in content.find_all(lambda tag: _is_furniture(tag, whole_page=content is page.body)):
        element.extract()
    return content


def absolute_url(base_url: str, link: str) -> str:
    with suppress(ValueError):
        return urljoin(base_url, link.strip())
    return ""


def _is_furniture(tag: Tag, *, whole_page: bool) -> bool:
    """What is merely hidden stays: a list of questions often folds its answers away."""
    names = {*tag.get_attribute_list("class"), tag.get("id")} if tag.name[0] != "h" else set()
    if tag.name in _NEVER_CONTENT or tag.get("role") in _FURNITURE_ROLES or names & _FURNITURE_NAMES:
        return True
    if tag.name == "button":
        return not tag.has_attr("aria-expanded") and "?" not in tag.get_text()
    frames_the_page = tag.name in ("footer", "aside") or (tag.name == "header" and not tag.find("h1"))
    return whole_page and frames_the_page


def _visible(text: str) -> str:
    return split_invisible(storable(text))[0]
