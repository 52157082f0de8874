"""Articles: written here, uploaded, or imported from a help centre."""

import uuid
from dataclasses import dataclass
from itertools import chain
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.text import slugify
from django.views.decorators.http import require_POST
from pydantic import ValidationError

from replygate.adapters.documents.read import FILE_BYTES, SUFFIXES, read_upload
from replygate.apps.accounts.actors import Actor, NotFoundError
from replygate.apps.accounts.models import Organization
from replygate.apps.accounts.permissions import Permission
from replygate.apps.cases.models import Reply, SourceUse, Verdict
from replygate.apps.inbox.access import visible_mailboxes
from replygate.apps.knowledge.articles import ArticleSpec, delete_article, save_article
from replygate.apps.knowledge.importing import import_documents
from replygate.apps.knowledge.models import DEFAULT_BASE, Article, Site
from replygate.apps.knowledge.sections import BASES
from replygate.apps.knowledge.sites import SiteSpec, queue_site, remove_site
from replygate.interfaces.web.access import PageRequest, page
from replygate.interfaces.web.settings import fields
from replygate.interfaces.web.settings.editing import ActorForm, posted

PAGE_SIZE = 50
REFRESH = {24: "Every day", 168: "Every week", 1: "Every hour", 0: "Never"}


def base_choices(organization: Organization) -> list[tuple[str, str]]:
    return fields.named([DEFAULT_BASE, *(base.name for base in BASES.load(organization))])


@dataclass(frozen=True)
class Told:
    count: int
    latest: list[Reply]


def told_older_versions(actor: Actor, kind: str, key: str, version: int) -> Told:
    """The sent replies that rested on this source as it once was."""
    uses = SourceUse.objects.filter(organization=actor.organization, kind=kind, key=key, version__lt=version)
    # Apart, or SQLite goes by the state, and reads every sent reply.
    resting = Reply.objects.filter(suggestion__in=uses.values("suggestion"))
    replies = Reply.objects.filter(pk__in=resting, mailbox__in=visible_mailboxes(actor), state=Reply.State.SENT)
    replies = replies.exclude(suggestion__verdict__kind__in=[Verdict.Kind.REPLACED, Verdict.Kind.REJECTED])
    return Told(replies.count(), list(replies.defer("raw", "body").order_by("-pk")[:PAGE_SIZE]))


class PlacedForm(ActorForm):
    base = fields.select("Base")
    internal = fields.switch("Internal", "Shown to your team beside a message, and never used in a reply.")

    def __init__(self, actor: Actor, *args: Any, **options: Any) -> None:
        super().__init__(actor, *args, **options)
        self.offer("base", base_choices(self.organization))


class ArticleForm(PlacedForm):
    title = fields.line("Title", example="Returns and exchanges", required=True)
    body = fields.Text("Text", "Markdown. Give each topic a heading: a reply uses one passage.", rows=14, required=True)
    url = forms.URLField(label="Public link", required=False, assume_scheme="https", max_length=2000)


class Files(forms.FileInput):
    allow_multiple_selected = True


class ImportForm(PlacedForm):
    uploads = forms.Field(
        label="Files",
        help_text="PDF, Word, Markdown, HTML, text, JSON Lines, or a sheet of questions and answers.",
        required=False,
        widget=Files({"accept": ",".join(SUFFIXES)}),
    )
    url = fields.line(
        "Help centre address", "Its pages below this address are read.", example="https://shop.example/help"
    )
    refresh_hours = fields.select("Read it again", choices=REFRESH.items())

    @classmethod
    def of(cls, request: PageRequest) -> "ImportForm":
        return cls(request.actor, posted(request), request.FILES or None)

    def clean_uploads(self) -> Any:
        uploads = self.cleaned_data["uploads"] or []
        if large := [upload.name for upload in uploads if upload.size > FILE_BYTES]:
            raise forms.ValidationError(f"{large[0]} is larger than 100 MB. Split it.")
        return uploads

    def clean(self) -> None:
        if self.errors:
            return
        values = self.cleaned_data
        if not (values["uploads"] or values["url"]):
            self.add_error(None, "Choose a file, or enter an address.")
        try:
            self.site = self._site() if values["url"] else None
        except ValidationError as error:
            self.show_faults(error)

    def _site(self) -> SiteSpec:
        url = self.cleaned_data["url"]
        options = {name: self.cleaned_data[name] or None for name in ("base", "internal", "refresh_hours")}
        return SiteSpec.model_validate({"url": url if "://" in url else f"https://{url}", **options})

    def save(self, request: PageRequest) -> bool:
        if not self.is_valid():
            return False
        with self.showing_refusals():
            if uploads := self.cleaned_data["uploads"]:
                documents = chain.from_iterable(read_upload(upload.name, upload.read()) for upload in uploads)
                base, internal = (self.cleaned_data[name] or None for name in ("base", "internal"))
                messages.success(
                    request, f"Articles: {import_documents(self.actor, documents, base=base, internal=internal)}."
                )
            if self.site:
                queue_site(self.actor, self.site)
                messages.success(request, "The site is being read. Its articles appear when that is done.")
        return not self.errors


@page(Permission.KNOWLEDGE)
def articles(request: PageRequest) -> HttpResponse:
    organization, query = request.actor.organization, request.GET.get("q", "").replace("\0", "").strip()
    found = (
        Article.objects.filter(organization=organization).select_related("base").defer("body").order_by("title", "pk")
    )
    if query:
        found = found.filter(Q(title__icontains=query) | Q(body__icontains=query))
    sites = Site.objects.filter(organization=organization).annotate(article_count=Count("articles")).order_by("url")
    context = {"page": Paginator(found, PAGE_SIZE).get_page(request.GET.get("page")), "query": query, "sites": sites}
    return render(request, "settings/articles.html", context)


@page(Permission.KNOWLEDGE)
def import_articles(request: PageRequest) -> HttpResponse:
    form = ImportForm.of(request)
    return (
        redirect("settings-articles") if form.save(request) else render(request, "settings/import.html", {"form": form})
    )


@page(Permission.KNOWLEDGE)
@require_POST
def change_site(request: PageRequest, site_id: int) -> HttpResponse:
    if (site := Site.objects.filter(organization=request.actor.organization, pk=site_id).first()) is None:
        raise NotFoundError("site")
    if removal := request.POST.get("remove"):
        remove_site(request.actor, site.url, keep_articles=removal != "articles")
        messages.success(request, "The site is removed.")
    else:
        queue_site(request.actor, SiteSpec(url=site.url))
        messages.success(request, "The site is being read again.")
    return redirect("settings-articles")


@page(Permission.KNOWLEDGE)
def article(request: PageRequest, key: str | None = None) -> HttpResponse:
    actor = request.actor
    stored = Article.objects.filter(organization=actor.organization, key=key).first() if key else None
    if key and stored is None:
        raise NotFoundError("article")
    initial = {**forms.model_to_dict(stored), "base": stored.base.name} if stored else {}
    form = ArticleForm(actor, posted(request), initial=initial)
    if key and "delete" in request.POST:
        delete_article(actor, key)
        messages.success(request, "The article is removed.")
    elif form.is_valid():
        new_key = f"{slugify(form.cleaned_data['title'])[:80]}-{uuid.uuid4().hex[:6]}"
        save_article(actor, ArticleSpec(id=key or new_key, **form.cleaned_data))
        messages.success(request, "The article is saved.")
    else:
        told = told_older_versions(actor, "article", stored.key, stored.version) if stored else None
        return render(request, "settings/article.html", {"form": form, "article": stored, "told": told})
    return redirect("settings-articles")
