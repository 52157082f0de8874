"""Corrects the confidence that comes from two readers' agreement by what this organization's reviewers did."""

from replygate.apps.cases.models import Verdict

RECENT_REVIEWS = 200
NEWEST_SEARCHED = 2000  # or a rare agreement would have each message read every verdict
PRIOR_REVIEWS = 50  # how many reviews the shipped figure is worth


def reviewed_confidence(organization_id: int, agreement: float) -> float:
    newest = Verdict.objects.filter(organization_id=organization_id).order_by("-pk").values("pk")[:NEWEST_SEARCHED]
    alike = Verdict.objects.filter(pk__in=newest, suggestion__stored_facts__llm_agreement=agreement)
    verdicts = list(alike.order_by("-pk").values_list("kind", flat=True)[:RECENT_REVIEWS])
    return round((agreement * PRIOR_REVIEWS + verdicts.count(Verdict.Kind.SENT)) / (PRIOR_REVIEWS + len(verdicts)), 6)
