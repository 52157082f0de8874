"""A help centre, by its address or its sitemap."""

import html
import re
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from time import monotonic
from urllib.parse import parse_qsl, quote, urlencode, urlsplit
from urllib.robotparser import RobotFileParser

import httpx
from bs4 import BeautifulSoup

from replygate.adapters.documents.pages import absolute_url, article_of, parse_page
from replygate.adapters.documents.read import read_upload
from replygate.adapters.documents.types import Document, DocumentError, EmptyDocumentError

MOST_PAGES = 5_000
PAGE_BYTES = 10 * 1024 * 1024
_PAGE_SECONDS = 60
_MOST_REDIRECTS = 5
_MOST_FAILURES = 20
_HEADERS = {"User-Agent": "Replygate (knowledge import)", "Accept-Encoding": "gzip"}
_FILE_SUFFIXES = {"application/pdf": ".pdf", "text/markdown": ".md"}
_NOT_A_PAGE = re.compile(r"\.(?:png|jpe?g|gif|svg|webp|ico|css|js|json|zip|mp[34]|webm|woff2?|exe|dmg|rss|atom)$", re.I)
_TRACKING = re.compile(r"utm_.*|fbclid|gclid|ref|return_to|sort|sort_by")
_SITEMAP = re.compile(rb"<(urlset|sitemapindex)\b")
_LOCATION = re.compile(r"<loc>\s*+(?:<!\[CDATA\[)?([^<\]]+)")
_MARKDOWN_LINK = re.compile(r"\[[^\[\]]*\]\([^()]*\)")


class _MissingPageError(DocumentError):
    """The page is gone, or is not ours to read. That is an answer, unlike a server's failure."""


@dataclass(frozen=True)
class _Page:
    url: str
    media_type: str
    charset: str | None
    content: bytes


def crawl(url: str, client: httpx.Client) -> Iterator[Document]:
    """The articles at and below `url`, or those that a sitemap lists. An article's id is its address.

    Pages that fail do not stop the rest, but end in a DocumentError: only a crawl that ends quietly is whole.
    """
    if not web_address(url):
        raise DocumentError(f"{url} is not a web address. It must begin with https:// or http://.")
    yield from _Crawl(_fetch(client, web_address(url), site=None), client).documents()


def web_address(url: str) -> str:
    """Without its fragment, tracking and password; empty if it is not a web address."""
    with suppress(ValueError):
        parts = urlsplit(url.strip())
        if parts.scheme in ("http", "https") and parts.hostname:
            query = "&".join(filter(None, map(_kept_parameter, parts.query.split("&"))))
            host = parts.netloc.rpartition("@")[2].lower()
            return parts._replace(netloc=host, path=parts.path or "/", query=query, fragment="").geturl()
    return ""


def _kept_parameter(written: str) -> str:
    """One without a value may be all that names the page, as in index.php?/returns."""
    if not (pairs := parse_qsl(written, keep_blank_values=True)) or _TRACKING.fullmatch(pairs[0][0]):
        return ""
    return urlencode(parse_qsl(written)) if "=" in written else quote(written, safe="%/+:,;")


def _site_of(url: str) -> str:
    return urlsplit(url).netloc.removeprefix("www.")


def _fetch(client: httpx.Client, url: str, site: str | None) -> _Page:
    """Only the address that a person gave may redirect to another site."""
    for _ in range(_MOST_REDIRECTS + 1):
        try:
            with client.stream("GET", url, headers=_HEADERS, follow_redirects=False) as response:
                if not response.has_redirect_location:
                    return _read_response(url, response)
        except (httpx.HTTPError, httpx.InvalidURL, zlib.error) as error:
            raise DocumentError(f"{url} could not be fetched: {error}") from error
        target = web_address(absolute_url(url, response.headers["location"]))
        if not target or site not in (None, _site_of(target)):
            raise _MissingPageError(f"{url} leads to another site.")
        url = target
    raise _MissingPageError(f"{url} redirects too often.")


def _read_response(url: str, response: httpx.Response) -> _Page:
    if not response.is_success:
        error = _MissingPageError if response.status_code in (400, 401, 403, 404, 405, 410) else DocumentError
        raise error(f"{url} answered {response.status_code} {response.reason_phrase}.")
    # httpx unpacks each piece whole, which only one round of gzip keeps within bounds.
    if re.search(",|br|zstd", response.headers.get("content-encoding", ""), re.IGNORECASE):
        raise DocumentError(f"{url} is packed in a way that was not asked for.")
    content, deadline = bytearray(), monotonic() + _PAGE_SECONDS
    for chunk in response.iter_bytes():
        content += chunk
        if len(content) > PAGE_BYTES or monotonic() > deadline:
            raise DocumentError(f"{url} is larger than 10 MB, or took more than a minute.")
    if content.startswith(b"\x1f\x8b"):  # sitemap.xml.gz
        content = bytearray(zlib.decompressobj(wbits=31).decompress(content, PAGE_BYTES + 1))
        if len(content) > PAGE_BYTES:
            raise DocumentError(f"{url} is larger than 10 MB when unpacked.")
    media_type = response.headers.get("content-type", "text/html").partition(";")[0].strip().lower()
    return _Page(url, media_type, response.charset_encoding, bytes(content))


class _Crawl:
    def __init__(self, start: _Page, client: httpx.Client) -> None:
        self._start, self._client, self._site = start, client, _site_of(start.url)
        self._follows_links = not _SITEMAP.search(start.content[:2_000])
        self._folder = _folder_of(start) if self._follows_links else "/"
        self._robots = RobotFileParser()
        self._robots.parse([])
        self._queue: deque[str] = deque()
        self._known = {start.url}
        self._texts: set[int] = set()
        self._failures: list[str] = []

    def documents(self) -> Iterator[Document]:
        yield from self._read(self._start)
        if self._follows_links:
            self._consult_robots()
        while self._queue and len(self._failures) < _MOST_FAILURES:
            yield from self._visit(self._queue.popleft())
        if self._failures:
            more = f" {len(self._failures) - 1} more pages failed." if len(self._failures) > 1 else ""
            raise DocumentError(self._failures[0] + more)
        if len(self._known) > MOST_PAGES:
            raise DocumentError(f"{self._start.url} has more than {MOST_PAGES:,} pages. Import one section at a time.")
        if not self._texts:
            raise DocumentError(f"{self._start.url} has no articles that can be read without JavaScript or a login.")

    def _consult_robots(self) -> None:
        """For the sitemaps, which list pages that nothing links to, and for the corners that robots should skip."""
        robots = RobotFileParser()
        with suppress(DocumentError):
            page = _fetch(self._client, absolute_url(self._start.url, "/robots.txt"), self._site)
            robots.parse(page.content.decode(errors="replace").splitlines())
        if robots.can_fetch("Replygate", self._start.url):  # else the owner, who asked for this, shuts out all robots
            self._robots = robots
        for sitemap in robots.site_maps() or [f"{self._folder}sitemap.xml", "/sitemap.xml"]:
            self._add(absolute_url(self._start.url, sitemap), anywhere=True)

    def _add(self, link: str, *, anywhere: bool = False) -> None:
        url = web_address(link)
        path = urlsplit(url).path
        wanted = _site_of(url) == self._site and (anywhere or f"{path}/".startswith(self._folder))
        if wanted and url not in self._known and len(self._known) <= MOST_PAGES and not _NOT_A_PAGE.search(path):
            self._known.add(url)
            self._queue.append(url)

    def _visit(self, url: str) -> Iterator[Document]:
        try:
            if self._robots.can_fetch("Replygate", url):
                yield from self._read(_fetch(self._client, url, self._site))
        except _MissingPageError:
            return
        except DocumentError as error:
            self._failures.append(str(error))

    def _read(self, page: _Page) -> Iterator[Document]:
        if sitemap := _SITEMAP.search(page.content[:2_000]):
            for location in _LOCATION.findall(page.content.decode(errors="replace")):
                self._add(html.unescape(location), anywhere=sitemap[1] == b"sitemapindex")
        elif f"{urlsplit(page.url).path}/".startswith(self._folder):
            for document in self._articles(page):
                if hash((document.title, document.body)) not in self._texts:
                    self._texts.add(hash((document.title, document.body)))
                    yield document

    def _articles(self, page: _Page) -> Iterator[Document]:
        if suffix := _FILE_SUFFIXES.get(page.media_type):
            name = urlsplit(page.url).path.rpartition("/")[2].removesuffix(suffix) or "index"
            with suppress(DocumentError):  # a scanned leaflet among the pages is no failure of the site
                yield from (replace(one, id=page.url, url=page.url) for one in read_upload(name + suffix, page.content))
        elif "html" in page.media_type:
            soup = _parsed(page)
            for link in _links(soup, page.url) if self._follows_links else ():
                self._add(link)
            with suppress(EmptyDocumentError, RecursionError):
                article = article_of(soup, page.url, _base_url(soup, page.url))
                if not _is_index(article.body):
                    yield replace(article, url=page.url)


def _parsed(page: _Page) -> BeautifulSoup:
    try:
        return parse_page(page.content, page.charset)
    except DocumentError as error:
        raise DocumentError(f"{page.url} {error}.") from error
    except ValueError as error:  # lxml's, for control characters in the name of a character set
        raise DocumentError(f"{page.url} is damaged.") from error


def _base_url(soup: BeautifulSoup, url: str) -> str:
    base = soup.find("base", href=True)
    return absolute_url(url, str(base["href"])) if base else url


def _links(soup: BeautifulSoup, url: str) -> list[str]:
    base_url = _base_url(soup, url)
    return [absolute_url(base_url, str(link["href"])) for link in soup.find_all("a", href=True)]


def _folder_of(start: _Page) -> str:
    """/help is a folder if it links to anything below itself; otherwise it is one page of the folder above."""
    path = urlsplit(start.url).path
    folder = path.rstrip("/") + "/"
    links = _links(_parsed(start), start.url) if "html" in start.media_type else []
    paths = (urlsplit(web_address(link)).path for link in links)
    if path == folder or any(linked.startswith(folder) and linked != folder for linked in paths):
        return folder
    parent = path.rpartition("/")[0] + "/"
    # One page at the top of a site, such as /faq, does not stand for the whole shop.
    return parent if links and (parent != "/" or path.startswith("/index.")) else folder


def _is_index(body: str) -> bool:
    """A page that only lists others answers nothing."""
    prose, links = _MARKDOWN_LINK.subn("", re.sub(r"(?m)^#.*", "", body))
    return links > 0 and len(re.findall(r"[^\W\d]", prose)) < max(20, links * 3)
