"""Where each protocol, source and category stands against an error budget."""

from dataclasses import dataclass
from typing import Literal

from django.utils.functional import cached_property

from replygate.apps.accounts.models import Organization
from replygate.apps.cases.evidence import Scenario, current_models, demotions_of, evidence_for, evidence_for_each
from replygate.apps.cases.models import Demotion, Review
from replygate.apps.cases.rulebook import rules_of
from replygate.apps.knowledge.models import Article, PastReply, Protocol
from replygate.apps.rules.sections import CATEGORIES
from replygate.core.policy.bounds import TOLERATED, reviews_needed
from replygate.core.policy.facts import Evidence
from replygate.core.policy.matching import DEFAULT_POLICY, budget_of, threshold_of

Status = Literal["demoted", "ready", "proven", "gathering", "too_often_wrong"]
ORDER: tuple[Status, ...] = ("demoted", "ready", "proven", "gathering", "too_often_wrong")
TOO_EARLY_TO_SAY = 20  # reviews


@dataclass(frozen=True)
class Standing:
    scenario: Scenario
    title: str
    reviews: int
    wrong: int
    upper_bound: float
    budget: float
    more_reviews: int | None  # at the error rate so far; None when that is out of reach
    is_automated: bool
    demotion: Demotion | None

    @property
    def status(self) -> Status:
        if self.demotion:
            return "demoted"
        if self.upper_bound <= self.budget:
            return "proven" if self.is_automated else "ready"
        return "too_often_wrong" if self.more_reviews is None and self.reviews >= TOO_EARLY_TO_SAY else "gathering"


class Standings:
    """Made for one request. Without a budget it takes the strictest that a policy names."""

    def __init__(self, organization: Organization, budget: float | None = None) -> None:
        self.organization, self.rules = organization, rules_of(organization)
        policies = [each for each in self.rules.policies if each.mode != "off"]
        sending = [each for each in policies if each.mode == "auto_send_low_risk"]
        self.named_budget = budget_of(policies)
        self.budget = budget or self.named_budget or TOLERATED
        self.threshold = min(threshold_of(self.rules, [each]) for each in sending or policies or [DEFAULT_POLICY])

    def _ranked(self, titles: dict[Scenario, str]) -> list[Standing]:
        evidence = evidence_for_each(self.organization, list(titles), self._models, self.threshold)
        standings = map(self._standing, titles, titles.values(), evidence)
        return sorted(standings, key=lambda each: (ORDER.index(each.status), each.upper_bound, -each.reviews))

    def _standing(self, scenario: Scenario, title: str, evidence: Evidence) -> Standing:
        is_met = evidence.upper_bound <= self.budget
        return Standing(
            scenario=scenario,
            title=title,
            reviews=evidence.reviews,
            wrong=evidence.wrong,
            upper_bound=evidence.upper_bound,
            budget=self.budget,
            more_reviews=0 if is_met else reviews_needed(evidence.reviews, evidence.wrong, self.budget),
            is_automated=scenario.kind == "protocol" and scenario.key in self.rules.automated_protocols,
            demotion=demotions_of(self.organization, scenario).filter(resumed_at=None).first()
            if evidence.demoted
            else None,
        )

    def protocol(self, name: str) -> Standing | None:
        row = Protocol.objects.filter(organization=self.organization, name=name).first()
        if row is None:
            return None
        scenario, title = _titled(row)
        return self._standing(scenario, title, evidence_for(self.organization, scenario, self._models, self.threshold))

    def protocols(self) -> list[Standing]:
        rows = Protocol.objects.filter(organization=self.organization, spec__active=True).order_by("name")
        return self._ranked(dict(map(_titled, rows)))

    def categories(self) -> list[Standing]:
        names = [category.name for category in CATEGORIES.load(self.organization)]
        found = self._ranked({Scenario("category", name): name or "No category" for name in (*names, "")})
        return [each for each in found if each.scenario.key or each.reviews or each.demotion]

    def other_sources(self) -> list[Standing]:
        """The articles and past threads that have been reviewed."""
        reviewed = Review.objects.filter(
            organization=self.organization, kind__in=["article", "thread"], was_sendable=True
        )
        reviewed = reviewed.filter(confidence__gte=self.threshold)
        demoted = Demotion.objects.filter(
            organization=self.organization, kind__in=["article", "thread"], resumed_at=None
        )
        keys = sorted({*reviewed.values_list("kind", "key").distinct(), *demoted.values_list("kind", "key")})
        sources = self._sources() if keys else {}
        return self._ranked(dict(sources[each] for each in keys if each in sources))

    def _sources(self) -> dict[tuple[str, str], tuple[Scenario, str]]:
        articles = Article.objects.filter(organization=self.organization).values_list("key", "version", "title")
        replies = PastReply.objects.filter(organization=self.organization).values_list("thread", "version")
        titled = [(Scenario("article", key, version), title) for key, version, title in articles]
        titled += [(Scenario("thread", str(thread), version), f"Past thread {thread}") for thread, version in replies]
        return {scenario[:2]: (scenario, title) for scenario, title in titled}

    @cached_property
    def _models(self) -> str:
        return current_models(self.organization)


def _titled(row: Protocol) -> tuple[Scenario, str]:
    return Scenario("protocol", row.name, row.version), row.spec.get("description") or row.name
