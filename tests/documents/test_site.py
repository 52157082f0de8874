import gzip
import json
from collections import Counter

import httpx
import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from replygate.adapters.documents import site
from replygate.adapters.documents.read import DocumentError
from replygate.adapters.http import guarded_client
from replygate.core.mail.body import words
from tests.documents.files import pdf
from tests.documents.sites import page, serving
from tests.support.programs import public_data


def crawl(url):
    with guarded_client(allow_private=True) as client:
        yield from site.crawl(url, client)


def titles(pages, start):
    with serving(pages) as address:
        return sorted(one.title for one in crawl(address + start))


def sitemap(kind, *urls):
    return f"<?xml version='1.0'?><{kind}>" + "".join(f"<url><loc> {url} </loc></url>" for url in urls) + f"</{kind}>"


HELP = {
    "/help": (301, "/help/"),
    "/help/": page(
        "Help", '<a href="a">A</a>', ["a#top", "a?utm_source=x", "copy", "gone", "/shop", "mailto:a@b", "http://["]
    ),
    "/help/a": page(
        "A", 'Text of a, as <a href="deep/b">this other page</a> explains at length.', ["/help/", "terms.pdf"]
    ),
    "/help/deep/b": page("B", "Text of b"),
    "/help/copy": (302, "/help/a"),
    "/help/terms.pdf": pdf("Our terms."),
    "/shop": page("Shop", "Buy"),
}


@pytest.mark.parametrize("start", ["/help", "/help/", "/help/a"])
def test_it_imports_each_article_of_the_section_once(start):
    assert titles(HELP, start) == ["A", "B", "terms"]


def test_it_gives_articles_their_address_and_whole_links():
    with serving(HELP) as address:
        article = next(crawl(f"{address}/help/a"))
    assert (article.id, article.url) == (f"{address}/help/a",) * 2
    assert f"({address}/help/deep/b)" in article.body


def test_it_takes_a_single_page_at_the_top_for_itself():
    assert titles({"/faq": page("FAQ", "Text", ["/shop"]), "/shop": page("Shop", "Buy")}, "/faq") == ["FAQ"]


def test_it_imports_just_what_a_sitemap_lists():
    pages = dict(HELP)
    with serving(pages) as address:
        pages["/sitemap.xml"] = sitemap("sitemapindex", f"{address}/more.xml.gz")
        pages["/more.xml.gz"] = gzip.compress(sitemap("urlset", f"{address}/help/a", f"{address}/shop").encode())
        assert [one.title for one in crawl(f"{address}/sitemap.xml")] == ["A", "Shop"]


def test_it_takes_sitemaps_and_exclusions_from_robots_txt():
    pages = HELP | {"/help/unlinked": page("Unlinked", "Text")}
    with serving(pages) as address:
        pages["/robots.txt"] = f"User-agent: *\nDisallow: /help/deep\nSitemap: {address}/map"
        pages["/map"] = sitemap("urlset", f"{address}/help/unlinked", f"{address}/shop")
        assert sorted(one.title for one in crawl(f"{address}/help/")) == ["A", "Unlinked", "terms"]


def test_it_asks_nothing_of_another_site():
    asked = set()

    def answer(request):
        asked.add(request.url.host)
        pages = {
            "/": page("Home", "Text", ["https://other.example/", "/away"]),
            "/sitemap.xml": sitemap("urlset", "https://other.example/"),
        }
        if request.url.path in pages:
            return httpx.Response(200, html=pages[request.url.path])
        return httpx.Response(302, headers={"location": "https://other.example/"})

    assert len(list(site.crawl("https://help.example", httpx.Client(transport=httpx.MockTransport(answer))))) == 1
    assert asked == {"help.example"}


@pytest.mark.parametrize(
    ("broken", "cause"),
    [(503, "answered 503"), (gzip.compress(bytes(site.PAGE_BYTES + 1)), "10 MB")],
    ids=["down", "huge"],
)
def test_it_reads_the_rest_and_then_reports_a_page_that_failed(broken, cause):
    found = []
    with serving(HELP | {"/help/deep/b": broken}) as address, pytest.raises(DocumentError, match=f"deep/b .*{cause}"):
        found.extend(one.title for one in crawl(f"{address}/help/"))
    assert found == ["A", "terms"]


def test_it_stops_on_an_endless_site(monkeypatch):
    monkeypatch.setattr(site, "MOST_PAGES", 10)
    pages = {f"/help/{number or ''}": page("Page", f"Text {number}", [number + 1]) for number in range(50)}
    with pytest.raises(DocumentError, match="more than 10 pages"):
        titles(pages, "/help/")


@pytest.mark.parametrize(
    ("pages", "cause"), [({}, "404"), ({"/": "<div id=app></div>"}, "JavaScript"), ({"/": (302, "/")}, "too often")]
)
def test_it_says_why_a_site_gives_nothing(pages, cause):
    with pytest.raises(DocumentError, match=cause):
        titles(pages, "/")


def test_it_imports_a_real_help_centre_whole():
    articles = [json.loads(line) for line in (public_data("plausible_kb") / "kb.jsonl").read_bytes().splitlines()]
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
    bodies = {f"/docs/{one['id']}": markdown.render(one["body"]) for one in articles}
    pages = {path: page(one["title"], body, bodies) for (path, body), one in zip(bodies.items(), articles, strict=True)}
    with serving(pages | {"/docs/": page("Docs", "", bodies)}) as address:
        found = {one.url.removeprefix(address): one for one in crawl(f"{address}/docs/")}
    assert [found[path].title for path in bodies] == [one["title"] for one in articles]
    assert len(found) == len(articles)
    for path, body in bodies.items():
        shown = BeautifulSoup(markdown.render(found[path].body), "lxml").get_text(" ")
        assert not Counter(words(BeautifulSoup(body, "lxml").get_text(" "))) - Counter(words(shown)), path


def test_one_damaged_page_does_not_stop_the_others():
    damaged = b'<meta charset="utf\x02\x00-8"><p>Text'
    pages = {"/help/": page("Help", "", ["a.htm", "b"]), "/help/a.htm": damaged, "/help/b": page("b", "Text b")}
    with serving(pages) as address:
        found = crawl(f"{address}/help/")
        assert next(found).body == "Text b"
        with pytest.raises(DocumentError, match=r"a\.htm is damaged"):
            next(found)


def test_it_tells_pages_apart_by_a_query_that_has_no_value():
    pages = {f"/help/?{name}": page(name, f"Text of {name}") for name in ("returns", "/sizes")}
    pages["/help/"] = page("Help", "", ["?returns", "?returns&utm_source=x", "?/sizes"])
    assert titles(pages, "/help/") == ["/sizes", "returns"]


def test_it_does_not_unpack_a_page_that_was_packed_twice():
    packed = httpx.ByteStream(gzip.compress(gzip.compress(bytes(site.PAGE_BYTES * 2))))
    answer = httpx.Response(200, headers={"content-encoding": "gzip, gzip"}, stream=packed)
    with pytest.raises(DocumentError, match="packed in a way"):
        list(site.crawl("https://help.example", httpx.Client(transport=httpx.MockTransport(lambda _: answer))))
    assert not answer.is_stream_consumed
