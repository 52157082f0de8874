"""The bases that hold knowledge."""

from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import render

from replygate.apps.accounts.permissions import Permission
from replygate.apps.inbox.access import visible_mailboxes
from replygate.apps.knowledge.models import DEFAULT_BASE, Article, Protocol
from replygate.apps.knowledge.sections import BASES, BaseSpec
from replygate.interfaces.web.access import PageRequest, page
from replygate.interfaces.web.settings import fields
from replygate.interfaces.web.settings.editing import SpecForm, Values, edit


class BaseForm(SpecForm[BaseSpec]):
    section, noun = BASES, "base"

    name = fields.line("Name", example="wholesale", required=True)
    description = fields.line("Description", example="Prices and terms for resellers")

    def adjust(self, values: Values) -> None:
        if values["name"] == DEFAULT_BASE:
            self.add_error("name", "That base is built in. Choose another name.")


@page(Permission.KNOWLEDGE)
def bases(request: PageRequest) -> HttpResponse:
    organization = request.actor.organization
    articles, stored_protocols = (
        dict(model.objects.filter(organization=organization).values_list("base__name").annotate(Count("pk")))
        for model in (Article, Protocol)
    )
    mailboxes = [mailbox.spec for mailbox in visible_mailboxes(request.actor).filter(is_connected=True)]
    rows = [
        {
            "base": base,
            "is_default": base.name == DEFAULT_BASE,
            "articles": articles.get(base.name, 0),
            "protocols": stored_protocols.get(base.name, 0),
            "mailboxes": [mailbox.address for mailbox in mailboxes if base.name in mailbox.bases],
        }
        for base in (BaseSpec(name=DEFAULT_BASE), *BASES.load(organization))
    ]
    return render(request, "settings/bases.html", {"rows": rows})


@page(Permission.KNOWLEDGE)
def base(request: PageRequest, key: str | None = None) -> HttpResponse:
    return edit(request, BaseForm.of(request, key), "settings/base.html", "settings-bases")
