"""Automation, the ceiling and categories."""

from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render

from replygate.apps.accounts.permissions import Permission
from replygate.apps.accounts.sections import lock_organization
from replygate.apps.cases.rulebook import rules_of
from replygate.apps.rules.llm import llm_setting
from replygate.apps.rules.sections import AUTOMATION, CATEGORIES, GOVERNANCE, POLICIES, CategorySpec
from replygate.core.policy.prompt_topics import prompt_warnings, read_prompt
from replygate.core.policy.settings import AutomationSpec, GovernanceSpec
from replygate.interfaces.web.access import PageRequest, page
from replygate.interfaces.web.settings import fields
from replygate.interfaces.web.settings.editing import SpecForm, Values, edit
from replygate.interfaces.web.settings.policies import title_of
from replygate.interfaces.web.settings.wording import MODES, PROVIDERS


class UnlockForm(SpecForm[AutomationSpec]):
    section, noun = AUTOMATION, "automation"

    def adjust(self, values: Values) -> None:
        values["enabled"] = True


class AutomationForm(SpecForm[AutomationSpec]):
    """It has no field for the lock, so that a page left open cannot undo a pause."""

    section, noun = AUTOMATION, "automation"

    prompt = fields.Text(
        "Automation prompt",
        "In plain words: which kinds of replies may go out alone. Left empty, only Automated protocols do.",
        example="Automate answers about delivery times and opening hours. Never automate complaints.",
    )
    loop_limits__per_sender_per_day = fields.number("To one sender", "In 24 hours.")
    loop_limits__identical_per_domain_per_day = fields.number("For the same text", "From one domain, in 24 hours.")
    loop_limits__per_mailbox_per_hour = fields.number("From one mailbox", "In an hour.")

    def prepare(self) -> None:
        for name, field in self.fields.items():
            field.disabled = name != "prompt" and not self.actor.may(Permission.GOVERNANCE)

    @transaction.atomic
    def store(self) -> None:
        lock_organization(self.organization.pk)
        now = AUTOMATION.find(self.organization) or AutomationSpec()
        AUTOMATION.save(self.actor, self.spec.model_copy(update={"enabled": now.enabled}))


@page(Permission.AUTOMATION)
def automation(request: PageRequest) -> HttpResponse:
    organization = request.actor.organization
    stored, has_llm = AUTOMATION.find(organization), llm_setting(organization) is not None
    prompt = stored.prompt if stored else ""
    context: dict[str, object] = {
        "is_on": bool(stored and stored.enabled),
        "topics": read_prompt(prompt) if prompt else None,
        "warnings": prompt_warnings(prompt, has_llm=has_llm),
        "has_llm": has_llm,
        "sending": [
            (each.key, title_of(each)) for each in POLICIES.load(organization) if each.mode == "auto_send_low_risk"
        ],
        "automated": sorted(rules_of(organization).automated_protocols),
    }
    if "unlock" not in request.POST:
        return edit(request, AutomationForm.of(request), "settings/automation.html", "settings-automation", **context)
    if (unlock := UnlockForm.of(request)).save():
        messages.success(request, "Automation is on. Nothing that was held is released.")
        return redirect("settings-automation")
    context |= {"form": AutomationForm(request.actor, stored), "unlock": unlock}
    return render(request, "settings/automation.html", context)


class GovernanceForm(SpecForm[GovernanceSpec]):
    section, noun = GOVERNANCE, "ceiling"

    enabled = fields.switch("Enforce this ceiling", "It can only tighten a policy, never loosen one.")
    max_mode = fields.one_of("Highest mode", MODES)
    min_confidence = fields.Percent(
        "Minimum confidence", "Raises any policy that asks for less.", least=50, example="None"
    )
    allowed_channels = fields.some_of("Channels that may auto-send", "With none chosen, all may.", PROVIDERS)
    restricted_topics = fields.Commas(
        "Restricted topics",
        "Categories, intents or plain words, with commas between. Mail that touches one is never auto-sent.",
        example="allergy, contract, sales",
    )
    proposal_providers = fields.some_of(
        "Providers", "Where a member may approve older mail for auto-sending, in a proposal from chat.", PROVIDERS
    )

    def prepare(self) -> None:
        self.fields["proposal_providers"].required = True
        self.initial["enabled"] = bool(self.before and self.before.enabled)


@page(Permission.GOVERNANCE)
def governance(request: PageRequest) -> HttpResponse:
    return edit(request, GovernanceForm.of(request), "settings/governance.html", "settings-governance")


class CategoryForm(SpecForm[CategorySpec]):
    section, noun = CATEGORIES, "category"

    name = fields.line("Name", example="shipping", required=True)
    description = fields.line("Description", "What belongs here, in a few words.", example="Delivery and tracking")
    examples = fields.Lines(
        "Example messages", "One on each line. Three to ten work well.", example="Where is my parcel?", rows=6
    )


@page(Permission.CATEGORIES)
def categories(request: PageRequest) -> HttpResponse:
    return render(request, "settings/categories.html", {"categories": CATEGORIES.load(request.actor.organization)})


@page(Permission.CATEGORIES)
def category(request: PageRequest, key: str | None = None) -> HttpResponse:
    return edit(request, CategoryForm.of(request, key), "settings/category.html", "settings-categories")
