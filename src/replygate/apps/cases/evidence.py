"""What people's reviews show about the scenarios that a reply belongs to."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from django.db.models import QuerySet

from replygate.adapters.encoders.local import load_encoder
from replygate.apps.accounts.models import Organization
from replygate.apps.cases.models import Demotion, Review
from replygate.apps.rules.llm import LLM
from replygate.core.policy.bounds import standing_bound
from replygate.core.policy.facts import Evidence, Facts
from replygate.core.policy.matching import match_policies, threshold_of
from replygate.core.policy.settings import Rules

NOUNS = {"article": "The article", "thread": "The past thread", "category": "The category"}


class Scenario(NamedTuple):
    kind: str  # protocol, article, thread or category
    key: str  # empty for mail of no category
    version: int = 0  # of its text

    @property
    def label(self) -> str:
        if self.kind == "protocol":
            return self.key
        return f"{NOUNS[self.kind]} {self.key}" if self.key else "Mail of no category"


def current_models(organization: Organization) -> str:
    llm = LLM.find(organization)
    return load_encoder().version + (f" {llm.model}"[:200] if llm else "")


def category_of(facts: Facts) -> Scenario:
    return Scenario("category", facts.reading.category or "")


def scenarios_of(facts: Facts) -> list[Scenario]:
    """Those whose record decides whether the reply may go: its sources, or failing those its category."""
    if facts.reply is None:
        return []
    sources = [each for each in facts.reply.sources if each.kind in ("protocol", "article", "thread")]
    return [Scenario(each.kind, each.id, each.version or 0) for each in sources] or [category_of(facts)]


def with_evidence(facts: Facts, organization: Organization, rules: Rules) -> Facts:
    if facts.reply is None:
        return facts
    models = facts.models or current_models(organization)
    threshold = threshold_of(rules, match_policies(rules, facts.mailbox, facts.reading).policies)
    evidence = tuple(evidence_for(organization, each, models, threshold) for each in scenarios_of(facts))
    return facts.model_copy(update={"models": models, "evidence": evidence})


def evidence_for(organization: Organization, scenario: Scenario, models: str, threshold: float) -> Evidence:
    demotions = list(demotions_of(organization, scenario))
    return _evidence(scenario, _record(organization, scenario, models, threshold, demotions), demotions)


def evidence_for_each(
    organization: Organization, scenarios: Sequence[Scenario], models: str, threshold: float
) -> list[Evidence]:
    """The same as one by one. Only a scenario that was ever demoted needs queries of its own."""
    demoted = set(Demotion.objects.filter(organization=organization).values_list("kind", "key"))
    reviews = _counting(organization, models, threshold).filter(kind__in={each.kind for each in scenarios})
    records: dict[tuple[str, str, int], list[bool]] = defaultdict(list)
    for kind, key, version, was_wrong in reviews.values_list("kind", "key", "version", "was_wrong"):
        records[kind, key, version].append(was_wrong)
    return [
        evidence_for(organization, each, models, threshold) if each[:2] in demoted else _evidence(each, records[each])
        for each in scenarios
    ]


def _evidence(scenario: Scenario, were_wrong: list[bool], demotions: Iterable[Demotion] = ()) -> Evidence:
    return Evidence(
        scenario=scenario.label,
        reviews=len(were_wrong),
        wrong=sum(were_wrong),
        upper_bound=standing_bound(were_wrong),
        demoted=any(each.resumed_at is None for each in demotions),
    )


def record_of(organization: Organization, scenario: Scenario, models: str, threshold: float) -> list[bool]:
    """For each reviewed reply that could have gone out alone, oldest first, whether it was wrong."""
    return _record(organization, scenario, models, threshold, demotions_of(organization, scenario))


def _record(
    organization: Organization, scenario: Scenario, models: str, threshold: float, demotions: Iterable[Demotion]
) -> list[bool]:
    reviews = _counting(organization, models, threshold).filter(**scenario._asdict())
    if turned_at := [each.created_at for each in demotions if each.cause == Demotion.Cause.TURNED]:
        reviews = reviews.filter(created_at__gt=max(turned_at))
    return list(reviews.values_list("was_wrong", flat=True))


def _counting(organization: Organization, models: str, threshold: float) -> QuerySet[Review]:
    reviews = Review.objects.filter(organization=organization, models_used=models, was_sendable=True)
    return reviews.filter(confidence__gte=threshold).order_by("pk")


def demotions_of(organization: Organization, scenario: Scenario) -> QuerySet[Demotion]:
    return Demotion.objects.filter(organization=organization, kind=scenario.kind, key=scenario.key)
