from datetime import timedelta

import pytest
from django.utils import timezone

from replygate.adapters.documents.read import Document, read_upload
from replygate.apps.accounts.actors import Actor, ForbiddenError, NotFoundError, RefusedError
from replygate.apps.config.applying import apply_config, export_config
from replygate.apps.config.files import parse_config
from replygate.apps.knowledge.importing import import_documents
from replygate.apps.knowledge.models import Article, Site
from replygate.apps.knowledge.sites import SiteSpec, import_site, queue_due_sites, queue_site, remove_site
from tests.documents.sites import page, serving
from tests.support.shop import run_jobs

RETURNS = Document("returns", "Returns", "Within 30 days.")


@pytest.fixture
def actor(organization):
    return Actor(organization, via="cli")


@pytest.fixture
def pages():
    names = "abcdefgh"
    return {"/help/": page("Help", "", names)} | {f"/help/{name}": page(name, f"Text {name}") for name in names}


@pytest.fixture
def url(pages):
    with serving(pages) as address:
        yield f"{address}/help/"


def bodies():
    return dict(Article.objects.values_list("title", "body"))


def refresh_after(hours):
    Site.objects.exclude(refreshed_at=None).update(refreshed_at=timezone.now() - timedelta(hours=hours))
    queue_due_sites()
    run_jobs("read_new_site", "refresh_site")


def test_it_updates_and_never_duplicates(actor):
    changed = Document("returns", "Returns", "Within 14 days.")
    reports = [import_documents(actor, [document]).changes for document in (RETURNS, RETURNS, changed)]
    assert reports == [{"added": 1}, {"unchanged": 1}, {"updated": 1}]
    assert list(Article.objects.values_list("body", "version")) == [("Within 14 days.", 2)]


def test_it_keeps_an_article_internal_until_told_otherwise(actor):
    states = []
    for internal in (True, None, False):
        import_documents(actor, [RETURNS], internal=internal)
        states.append(Article.objects.get().internal)
    assert states == [True, True, False]


def test_it_saves_nothing_from_a_file_with_a_bad_row(actor):
    with pytest.raises(RefusedError, match="line 2"):
        import_documents(actor, read_upload("a.jsonl", b'{"id": "a", "body": "b"}\nnonsense'))
    assert bodies() == {}


def test_it_refuses_two_articles_with_one_id(actor):
    with pytest.raises(RefusedError, match="returns"):
        import_documents(actor, [RETURNS, Document("returns", "Other", "Text")])


def test_it_needs_the_permission(viewer, url):
    for attempt in (import_site, queue_site):
        with pytest.raises(ForbiddenError):
            attempt(viewer, SiteSpec(url=url))
    with pytest.raises(ForbiddenError):
        import_documents(viewer, [RETURNS])


def test_it_refreshes_a_site_when_it_is_due(actor, url, pages):
    assert import_site(actor, SiteSpec(url=url)).changes["added"] == 8
    pages |= {"/help/a": page("a", "New"), "/help/b": 404}
    refresh_after(hours=23)
    assert bodies()["a"] == "Text a"
    refresh_after(hours=25)
    assert (bodies()["a"], "b" in bodies(), len(bodies())) == ("New", False, 7)


def test_it_never_refreshes_a_site_that_asks_for_none(actor, url, pages):
    import_site(actor, SiteSpec(url=url, refresh_hours=0))
    pages["/help/a"] = page("a", "New")
    refresh_after(hours=999)
    assert bodies()["a"] == "Text a"


@pytest.mark.parametrize(
    ("names", "status", "problem"), [("a", 503, "503"), ("abcdefg", 403, "are kept"), ([""], 404, "404")]
)
def test_it_keeps_the_articles_of_a_site_in_trouble(actor, url, pages, names, status, problem):
    import_site(actor, SiteSpec(url=url))
    pages |= {f"/help/{name}": status for name in names}
    refresh_after(hours=25)
    assert len(bodies()) == 8
    assert problem in Site.objects.get().problem


def test_it_keeps_one_article_of_a_site_internal_through_a_refresh(actor, url):
    import_site(actor, SiteSpec(url=url))
    Article.objects.filter(title="a").update(internal=True)
    refresh_after(hours=25)
    assert [one.title for one in Article.objects.filter(internal=True)] == ["a"]


def test_it_makes_a_whole_site_internal(actor, url):
    for internal in (None, True, None):
        import_site(actor, SiteSpec(url=url, internal=internal))
    assert set(Article.objects.values_list("internal", flat=True)) == {True}


def test_it_forgets_an_address_that_gives_nothing(actor, url):
    with pytest.raises(RefusedError, match="404"):
        import_site(actor, SiteSpec(url=f"{url}missing"))
    assert not Site.objects.exists()


def test_it_fetches_a_members_private_site_only_where_allowed(admin, url, settings):
    queue_site(admin, SiteSpec(url=url))
    refresh_after(hours=0)
    assert (bodies(), "private" in Site.objects.get().problem) == ({}, True)
    settings.ALLOW_PRIVATE_HOSTS = True
    refresh_after(hours=25)
    assert len(bodies()) == 8


def test_it_removes_a_site_for_its_own_organization_only(actor, outsider, url):
    import_site(actor, SiteSpec(url=url))
    with pytest.raises(NotFoundError):
        remove_site(outsider, url)
    remove_site(actor, url)
    assert (bodies(), Site.objects.count()) == ({}, 0)


def test_a_config_file_adds_changes_and_removes_a_site(actor, url):
    def apply(**sections):
        apply_config(actor, parse_config(sections)[0])
        run_jobs("read_new_site")

    apply(sites=[{"url": url}])
    assert Article.objects.filter(site__url=url, internal=False).count() == 8
    apply(
        bases=[{"name": "staff"}],
        sites=[changed := {"url": url, "base": "staff", "internal": True, "refresh_hours": 0}],
    )
    assert export_config(actor.organization)["sites"] == [changed]
    assert apply_config(actor, parse_config(export_config(actor.organization))[0]) == []
    apply(sites=[])
    assert not Site.objects.exists() and Article.objects.filter(base__name="staff", internal=True).count() == 8
