"""Inbox AI policies."""

from dataclasses import dataclass
from functools import cached_property
from zoneinfo import available_timezones

from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import render

from replygate.apps.accounts.actors import RefusedError
from replygate.apps.accounts.permissions import Permission
from replygate.apps.config.applying import warnings_about
from replygate.apps.inbox.access import changeable_mailboxes
from replygate.apps.inbox.sections import MAILBOXES
from replygate.apps.inbox.specs import MailboxSpec
from replygate.apps.learning.replay import replay
from replygate.apps.rules.sections import CATEGORIES, POLICIES
from replygate.core.policy.disclosure import BUILT_IN
from replygate.core.policy.settings import DAYS, PolicySpec
from replygate.interfaces.web.access import PageRequest, page
from replygate.interfaces.web.settings import fields
from replygate.interfaces.web.settings.editing import SpecForm, Values, edit
from replygate.interfaces.web.settings.readiness import conditions_for
from replygate.interfaces.web.settings.reviews import Review, reviews_of
from replygate.interfaces.web.settings.wording import MODES, ROUTINE_INTENTS

WEEKDAYS = {"days": list(DAYS[:5]), "from": "09:00", "to": "17:00"}


@dataclass(frozen=True)
class Preset:
    label: str
    icon: str
    summary: str
    values: Values
    needs: str = ""  # a field that must then be filled in


PRESETS = {
    "suggestions": Preset(
        "Suggestions only", "bulb", "The place to start. You see each reply, and nothing else happens.", {}
    ),
    "drafts": Preset(
        "Drafts on one mailbox",
        "edit",
        "Replies wait in that mailbox's Drafts, in any mail client.",
        {"mode": "auto_draft", "mailbox_scope": "none"},
        needs="pinned_on",
    ),
    "faq": Preset(
        "FAQ in office hours",
        "send",
        "Sends answers to plain questions, at 92% confidence, while someone is there.",
        {
            "mode": "auto_send_low_risk",
            "allowed_intents": ["faq", "qa"],
            "min_confidence": 0.92,
            "office_hours": WEEKDAYS,
        },
    ),
    "off": Preset(
        "A category off", "ban", "Keeps one kind of mail, such as HR, away from the AI.", {"mode": "off"}, "category"
    ),
}


class PolicyForm(SpecForm[PolicySpec]):
    section, noun, key_field = POLICIES, "policy", ""

    name = fields.line("Name", "Optional. Without one it is known by its scope and category.", max_length=100)
    mailbox_scope = fields.select("Mailboxes")
    pinned_on = fields.some_of("Pinned on", "A mailbox pins one policy, so this replaces any other.")
    category = fields.select("Category")
    mode = fields.one_of("Mode", MODES)
    min_confidence = fields.Percent("Minimum confidence", "The chance that you would send it unchanged.", least=50)
    max_auto_replies_per_thread_per_day = fields.number("Auto-sends per thread", "In any 24 hours.")
    require_kb_grounding = fields.switch(
        "Require a source", "An article, a protocol or an approved past reply must back it."
    )
    allowed_intents = fields.some_of(
        "Only these intents", "With none chosen, any of them may be sent.", ROUTINE_INTENTS
    )
    blocked_intents = fields.some_of("Never these intents")
    blocked_categories = fields.some_of("Never these categories")
    office_hours = fields.switch("Only in office hours", "What arrives outside them is drafted, and stays a draft.")
    office_hours__days = fields.some_of("Days", options={day: day.title() for day in DAYS})
    office_hours__from = fields.line("From", example="09:00")
    office_hours__to = fields.line("To", example="17:30")
    office_hours__timezone = fields.select("Time zone")
    require_disclosure = fields.switch("Say that it was automatic", "Adds a footer to auto-sent replies only.")
    disclosure_text = fields.ByLanguage(
        "Footer", "Left empty, a built-in sentence in the reply's language.", example=BUILT_IN["en"], rows=2
    )
    error_budget = fields.Percent(
        "Error budget", "Send only where your reviews show fewer wrong replies than this.", least=0.01, example="None"
    )
    spot_check_rate = fields.Percent("Spot checks", "The share of sendable replies that is held for a review.")

    def prepare(self) -> None:
        mailboxes = MAILBOXES.load(self.organization)
        tags = sorted({tag for mailbox in mailboxes for tag in mailbox.tags})
        self.categories = fields.named(category.name for category in CATEGORIES.load(self.organization))
        scopes = [("all", "All mailboxes"), *((tag, f"Tagged {tag}") for tag in tags), ("none", "Only where pinned")]
        self.offer("mailbox_scope", scopes)
        self.offer("category", [("", "Every category"), *self.categories])
        self.offer("blocked_categories", self.categories)
        for name in ("allowed_intents", "blocked_intents"):
            self.offer(name, ROUTINE_INTENTS.items())
        self._prepare_office_hours()
        self.mailboxes = [mailbox.spec for mailbox in changeable_mailboxes(self.actor)]
        self.offer("pinned_on", fields.named(mailbox.address for mailbox in self.mailboxes))
        self.initial["pinned_on"] = [mailbox.address for mailbox in self.mailboxes if self._is_pinned_on(mailbox)]

    def require(self, name: str) -> None:
        self.fields[name].required = True
        if name == "category":
            self.offer(name, [("", "Choose a category"), *self.categories])

    def _prepare_office_hours(self) -> None:
        self.initial["office_hours"] = bool(self.initial.get("office_hours"))
        for name, value in WEEKDAYS.items():
            self.initial.setdefault(f"office_hours__{name}", value)
        zones = sorted(zone for zone in available_timezones() if "/" in zone and not zone.startswith("Etc/"))
        self.offer("office_hours__timezone", fields.named(["UTC", *zones]))
        if not (self.is_bound or self.initial.get("office_hours__timezone")):
            self.fields["office_hours__timezone"].widget.attrs["data-own-timezone"] = True

    def _is_pinned_on(self, mailbox: MailboxSpec) -> bool:
        return mailbox.pinned_policy == self.key

    def clean(self) -> None:
        self.has_office_hours = self.cleaned_data.pop("office_hours", False)
        super().clean()

    def adjust(self, values: Values) -> None:
        if not self.has_office_hours:
            values["office_hours"] = None
        elif not values["office_hours"]["days"]:
            self.add_error("office_hours__days", "Choose at least one day.")
        if values["mailbox_scope"] == "none" and not values["name"] and values["pinned_on"]:
            values["name"] = values["pinned_on"][0]

    @cached_property
    def rival(self) -> PolicySpec | None:
        """Another policy for the same mailboxes and category."""
        others = (each for each in POLICIES.load(self.organization) if each.key != self.key)
        place = (self.spec.mailbox_scope, self.spec.category)
        return next(
            (each for each in others if (each.mailbox_scope, each.category) == place and place[0] != "none"), None
        )

    def refuse_taken_key(self) -> None:
        """A new policy may take its rival's place, since a preset usually meets the one from the first run."""
        if self.rival and self.before:
            raise RefusedError(f"The policy “{title_of(self.rival)}” already covers these mailboxes and this category.")
        if not (self.rival and self.rival.key == self.spec.key):
            super().refuse_taken_key()

    def review(self) -> list[Review]:
        if self.rival is None:
            return super().review()
        replacing = Review("settings/replace_warning.html", {"title": title_of(self.rival), "mode": self.rival.mode})
        return [replacing, *reviews_of(self.actor, self.rival, self.spec, self.pins())]

    @transaction.atomic
    def store(self) -> None:
        if (replaced := self.before or self.rival) and replaced.key != self.spec.key:
            POLICIES.delete(self.actor, replaced.key, checked=False)
        super().store()
        self._pin(self.pins())
        MAILBOXES.check(self.organization)

    @transaction.atomic
    def delete(self) -> None:
        self._pin(self._pins_for([], ""))
        super().delete()

    def pins(self) -> dict[str, str | None]:
        return self._pins_for(self.cleaned_data["pinned_on"], self.spec.key)

    def _pins_for(self, addresses: list[str], key: str) -> dict[str, str | None]:
        released = {mailbox.address: None for mailbox in self.mailboxes if self._is_pinned_on(mailbox)}
        return {**released, **dict.fromkeys(addresses, key)}

    def _pin(self, pins: dict[str, str | None]) -> None:
        for mailbox in self.mailboxes:
            if (pin := pins.get(mailbox.address, mailbox.pinned_policy)) != mailbox.pinned_policy:
                MAILBOXES.save(self.actor, mailbox.model_copy(update={"pinned_policy": pin}), checked=False)


def title_of(policy: PolicySpec) -> str:
    scope = {"all": "All mailboxes", "none": "Where pinned"}.get(policy.mailbox_scope, f"Tagged {policy.mailbox_scope}")
    return policy.name or ", ".join(filter(None, (scope, policy.category)))


@page(Permission.AUTOMATION)
def policies(request: PageRequest) -> HttpResponse:
    stored = POLICIES.load(request.actor.organization)
    rows = [
        (policy, title_of(policy), [each for each in conditions_for(request.actor, policy) if not each.is_met])
        for policy in stored
    ]
    context = {"rows": rows, "presets": PRESETS, "warnings": warnings_about(stored, request.actor.organization)}
    return render(request, "settings/policies.html", context)


@page(Permission.AUTOMATION)
def new_policy(request: PageRequest) -> HttpResponse:
    preset = PRESETS.get(request.GET.get("preset", ""))
    form = PolicyForm.of(request, start=preset.values if preset else None)
    if preset and preset.needs:
        form.require(preset.needs)
    return edit(
        request, form, "settings/policy.html", "settings-policies", title=preset.label if preset else "New policy"
    )


@page(Permission.AUTOMATION)
def policy(request: PageRequest, key: str) -> HttpResponse:
    form = PolicyForm.of(request, key)
    stored = form.before or PolicySpec()
    is_first_request_to_remove = "delete" in request.POST and "confirmed" not in request.POST
    if is_first_request_to_remove and (found := replay(request.actor, stored, None)).changes:
        return render(request, "learning/removal.html", {"form": form, "replay": found})
    context = {
        "conditions": conditions_for(request.actor, stored),
        "warnings": warnings_about([stored], request.actor.organization),
    }
    return edit(request, form, "settings/policy.html", "settings-policies", title=title_of(stored), **context)
