"""Protocols."""

from collections.abc import Iterable

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.text import slugify

from replygate.apps.accounts.actors import Actor, NotFoundError
from replygate.apps.accounts.permissions import Permission
from replygate.apps.cases.models import Reply
from replygate.apps.inbox.access import visible_mailboxes
from replygate.apps.knowledge.models import ProtocolVersion
from replygate.apps.knowledge.sections import PROTOCOLS, VARIABLES, ProtocolSpec, endpoint_specs
from replygate.apps.rules.llm import llm_setting
from replygate.apps.rules.sections import CATEGORIES
from replygate.core.reading.language import detect_language
from replygate.core.writing.fixed import letter_variables
from replygate.core.writing.letter import Letterhead
from replygate.core.writing.sameness import answer_alone
from replygate.interfaces.web.access import PageRequest, page, typed_id
from replygate.interfaces.web.settings import fields
from replygate.interfaces.web.settings.articles import base_choices, told_older_versions
from replygate.interfaces.web.settings.editing import SpecForm, Values, edit

LETTER_VARIABLES = list(letter_variables(Letterhead("", "", "", "")))
EXAMPLE_CHARACTERS = 500


class ProtocolForm(SpecForm[ProtocolSpec]):
    section, noun = PROTOCOLS, "protocol"

    name = fields.line("Name", example="delivery_time", required=True)
    description = fields.line("What it answers", example="How long delivery takes")
    category = fields.select("Category")
    base = fields.select("Base")
    examples = fields.Lines(
        "Example messages",
        "One on each line, as customers really write them. A few different wordings are enough for every language.",
        example="How long does delivery take?\nWhen will my order arrive?",
    )
    replies = fields.ByLanguage(
        "Reply",
        "Leave out the greeting and signature: Replygate adds them.",
        example="Orders arrive in 2 to 4 working days.",
        rows=5,
        allows_any=False,
    )
    instructions = fields.Text(
        "Instructions for an LLM",
        "Instead of a fixed reply, or beside it: what to say, and what never to promise.",
        rows=3,
    )
    lookups = fields.some_of("Lookups")
    actions = fields.some_of("Actions")
    automated_actions = fields.some_of("Automated actions")
    active = fields.switch("Active", "Off, it is ignored.")
    automated = fields.switch(
        "Automated", "Its replies may go out alone, where a policy sends and every guardrail passes."
    )

    def prepare(self) -> None:
        categories = fields.named(category.name for category in CATEGORIES.load(self.organization))
        self.offer("category", [("", "None"), *categories])
        self.offer("base", base_choices(self.organization))
        self.endpoints, actions = endpoint_specs(self.organization), self.before.actions if self.before else ()
        self.initial["actions"] = [each.name for each in actions]
        self.initial["automated_actions"] = [each.name for each in actions if each.automated]
        for name in ("lookups", "actions", "automated_actions"):
            self.offer(name, fields.named(self.endpoints))

    def variables(self) -> list[str]:
        return _braced([*LETTER_VARIABLES, *(each.name for each in VARIABLES.load(self.organization))])

    def calls(self) -> list[Values]:
        """Those in use come first, in their order."""
        used = [*(self["lookups"].value() or ()), *(self["actions"].value() or ())]
        return [
            {
                "endpoint": self.endpoints[name],
                "is_used": name in used,
                "is_automated": name in (self["automated_actions"].value() or ()),
                "variables": _braced(self.endpoints[name].offered),
            }
            for name in dict.fromkeys([*used, *self.endpoints])
            if name in self.endpoints
        ]

    def adjust(self, values: Values) -> None:
        values["actions"] = [
            {"name": each, "automated": each in values["automated_actions"]} for each in values["actions"]
        ]
        if not (values["replies"] or values.get("instructions")):
            self.add_error("replies", "Write a reply, or instructions for an LLM.")


@page(Permission.KNOWLEDGE)
def protocols(request: PageRequest) -> HttpResponse:
    stored = sorted(
        PROTOCOLS.load(request.actor.organization), key=lambda each: (each.description or each.name).casefold()
    )
    return render(request, "settings/protocols.html", {"protocols": stored})


@page(Permission.KNOWLEDGE)
def protocol(request: PageRequest, key: str | None = None) -> HttpResponse:
    actor, reply_id = request.actor, request.GET.get("from_reply")
    form = ProtocolForm.of(request, key, _from_reply(actor, reply_id) if reply_id else None)
    versions = list(ProtocolVersion.objects.filter(organization=actor.organization, name=key or "").order_by("-number"))
    context = {
        "versions": versions,
        "told": told_older_versions(actor, "protocol", form.key, versions[0].number) if versions else None,
        "has_llm": llm_setting(actor.organization) is not None,
        "is_from_reply": bool(reply_id),
    }
    return edit(request, form, "settings/protocol.html", "settings-protocols", **context)


def _braced(names: Iterable[str]) -> list[str]:
    return ["{{" + name + "}}" for name in names]


def _from_reply(actor: Actor, reply_id: str) -> Values:
    replies = Reply.objects.filter(mailbox__in=visible_mailboxes(actor), thread__is_off=False)
    reply = replies.filter(pk=typed_id(reply_id, "reply")).first()
    if reply is None:
        raise NotFoundError("reply")
    subject, answer = reply.thread.subject, answer_alone(reply.body)
    return {
        "name": slugify(subject, allow_unicode=True).replace("-", "_")[:60],
        "description": subject,
        "category": reply.thread.category,
        "examples": [answer_alone(reply.parent.text)[:EXAMPLE_CHARACTERS]],
        "replies": {detect_language(answer): answer},
    }
