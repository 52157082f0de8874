"""Help centres, imported by address and kept up to date."""

from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from pydantic import Field, field_validator

from replygate.adapters.documents.types import Document, DocumentError
from replygate.apps.accounts.actors import Actor, RefusedError
from replygate.apps.accounts.models import Organization
from replygate.apps.accounts.permissions import Permission
from replygate.apps.accounts.sections import Section
from replygate.apps.jobs.queue import enqueue
from replygate.apps.knowledge.articles import delete_article
from replygate.apps.knowledge.importing import LONGEST_ID, ImportReport, Progress, import_documents, no_progress
from replygate.apps.knowledge.models import DEFAULT_BASE, Article, Site
from replygate.apps.knowledge.sections import base_named
from replygate.core.values import Spec

_REMOVED_WITHOUT_QUESTION = 5


class SiteSpec(Spec):
    url: str = Field(max_length=500)
    base: str = DEFAULT_BASE
    internal: bool = False
    refresh_hours: int = Field(24, ge=0, le=24 * 365)  # 0 for never

    @field_validator("url")
    @classmethod
    def _web_address(cls, url: str) -> str:
        from replygate.adapters.documents.site import web_address

        if address := web_address(url):
            return address
        raise ValueError("must be a web address that begins with https:// or http://")


class SiteSection(Section[SiteSpec]):
    name = "sites"
    spec = SiteSpec
    permission = Permission.KNOWLEDGE

    def key(self, spec: SiteSpec) -> str:
        return spec.url

    def load(self, organization: Organization) -> list[SiteSpec]:
        rows = Site.objects.filter(organization=organization).order_by("pk")
        return [
            SiteSpec(url=site.url, base=site.base.name, internal=site.internal, refresh_hours=site.refresh_hours)
            for site in rows.select_related("base")
        ]

    def _store(self, actor: Actor, spec: SiteSpec) -> None:
        organization, before = actor.organization, self.find(actor.organization, spec.url)
        fields = spec.model_dump(exclude={"url"}) | {"base": base_named(organization, spec.base)}
        trust = {"trusted": True} if actor.runs_the_server else {}
        site, _ = Site.objects.update_or_create(organization=organization, url=spec.url, defaults=fields | trust)
        if before is None:
            enqueue("read_new_site", organization.pk, lock=f"site:{site.pk}", site_id=site.pk)
        elif (before.base, before.internal) != (spec.base, spec.internal):
            _carry_over(actor, site, before, spec)

    def _remove(self, actor: Actor, key: str) -> None:
        """Its articles stay."""
        Site.objects.filter(organization=actor.organization, url=key).delete()


SITES = SiteSection()


def import_site(actor: Actor, spec: SiteSpec, progress: Progress = no_progress) -> ImportReport:
    """Imports it now. An address that gives nothing is refused, and not remembered."""
    actor.require(Permission.KNOWLEDGE)
    documents, problem = _crawl(spec.url, trusted=actor.runs_the_server, progress=progress)
    if not documents:
        raise RefusedError(problem)
    with transaction.atomic():
        site = _save_site(actor, spec)
        record_attempt(site.pk, problem)
    return _store(actor, site, documents, problem)


@transaction.atomic
def queue_site(actor: Actor, spec: SiteSpec) -> Site:
    """Has a worker import it. The site's `refreshed_at` and `problem` then say how that went."""
    actor.require(Permission.KNOWLEDGE)
    site = _save_site(actor, spec)
    if site.refreshed_at:  # a new one is queued already
        _queue_refresh(site)
    return site


@transaction.atomic
def remove_site(actor: Actor, url: str, *, keep_articles: bool = False) -> None:
    articles = Article.objects.filter(organization=actor.organization, site__url=url)
    keys = [] if keep_articles else list(articles.values_list("key", flat=True))
    SITES.delete(actor, url)
    for key in keys:
        delete_article(actor, key)


def queue_due_sites() -> None:
    for site in Site.objects.filter(refresh_hours__gt=0):
        if site.refreshed_at and site.refreshed_at + timedelta(hours=site.refresh_hours) <= timezone.now():
            _queue_refresh(site)


def refresh_site(site_id: int) -> None:
    sites = Site.objects.filter(pk=site_id)
    if site := sites.first():
        if site.refreshed_at:  # or the schedule would queue it again while a long crawl runs
            sites.update(refreshed_at=timezone.now())
        documents, problem = _crawl(site.url, trusted=site.trusted, progress=no_progress)
        if site := sites.first():  # it may have been changed or removed meanwhile
            _store(Actor(site.organization), site, documents, problem)


def read_new_site(site_id: int) -> None:
    """Unless whoever added it has read it already."""
    if Site.objects.filter(pk=site_id, refreshed_at=None).exists():
        refresh_site(site_id)


def record_attempt(site_id: int, problem: str) -> None:
    Site.objects.filter(pk=site_id).update(refreshed_at=timezone.now(), problem=problem)


def _queue_refresh(site: Site) -> None:
    enqueue("refresh_site", site.organization_id, lock=f"site:{site.pk}", once=True, site_id=site.pk)


def _save_site(actor: Actor, asked: SiteSpec) -> Site:
    """What was not asked for stays as it is."""
    stored = SITES.find(actor.organization, asked.url) or asked
    SITES.save(actor, stored.model_copy(update=asked.model_dump(exclude_unset=True)))
    return Site.objects.get(organization=actor.organization, url=asked.url)


def _carry_over(actor: Actor, site: Site, before: SiteSpec, spec: SiteSpec) -> None:
    stored = (Document(one.key, one.title, one.body, one.url) for one in site.articles.all())
    base = None if spec.base == before.base else spec.base
    import_documents(actor, stored, base=base, internal=None if spec.internal == before.internal else spec.internal)


def _crawl(url: str, *, trusted: bool, progress: Progress) -> tuple[list[Document], str]:
    from replygate.adapters.documents.site import crawl
    from replygate.adapters.http import guarded_client

    documents = []
    with guarded_client(allow_private=trusted or settings.ALLOW_PRIVATE_HOSTS) as client:
        try:
            for document in crawl(url, client):
                documents += [document] if len(document.id) <= LONGEST_ID else []
                progress(len(documents), None)
        except DocumentError as error:
            return documents, str(error)
    return documents, ""


def _store(actor: Actor, site: Site, documents: list[Document], problem: str) -> ImportReport:
    """The site's settings are for its new articles: what a person chose for a single one stands."""
    # Where two sites overlap, a page stays with the one that found it first.
    fetched = Article.objects.filter(organization=site.organization, site__isnull=False)
    known = set(fetched.values_list("key", flat=True))
    new = [document for document in documents if document.id not in known]
    report = import_documents(actor, [document for document in documents if document.id in known])
    report.changes += import_documents(actor, new, base=site.base.name, internal=site.internal or None).changes
    for document in new:
        Article.objects.filter(organization=site.organization, key=document.id).update(site=site)
    gone = set(site.articles.values_list("key", flat=True)) - {document.id for document in documents}
    report.problem = problem or _remove_gone(actor, gone, len(documents), report)
    record_attempt(site.pk, report.problem)
    return report


def _remove_gone(actor: Actor, gone: set[str], remaining: int, report: ImportReport) -> str:
    """A site that has put up a login, or shuts us out, looks like one that deleted most of its pages."""
    if len(gone) > max(remaining, _REMOVED_WITHOUT_QUESTION):
        advice = "If they are really gone, remove the site and import it again."
        return f"{len(gone):,} of its articles were not found, and are kept. {advice}"
    for key in sorted(gone):
        delete_article(actor, key)
    report.changes["removed"] = len(gone)
    return ""
