"""One reading out of two. Whatever the LLM says, it cannot take back a warning of the local reader."""

from collections.abc import Sequence

from replygate.core.policy.spelling import language_code
from replygate.core.policy.words import fold
from replygate.core.reading.language import detect_language
from replygate.core.reading.types import Candidate, Intent, Reading, Request
from replygate.core.writing.llm.offers import ranked_candidates
from replygate.core.writing.llm.questions import Briefing, LlmReading, Offer, RequestAnswer

# By the place that the local reader gave to the LLM's choice, for any one request.
CONFIDENCE_BY_RANK = (0.98, 0.96, 0.96)
CONFIDENCE_ON_SHORTLIST = 0.93
UNCONFIRMED = 0.4  # under the lowest threshold that a policy can set


def chosen_offer(item: RequestAnswer, offers: Sequence[Offer]) -> Offer | None:
    named = [offer for offer in offers if item.source.strip() in (offer.label, offer.source.id)]
    return named[0] if item.status == "answered" and len(named) == 1 else None


def combine_readings(local: Reading, answer: LlmReading, briefing: Briefing, *, passed_exam: bool) -> Reading:
    offers = [chosen_offer(item, briefing.offers) for item in answer.requests]
    requests = tuple(_request(local, item, offer) for item, offer in zip(answer.requests, offers, strict=True))
    confidence = _agreement(local, offers) if passed_exam else _without_the_llm(local, offers)
    # Whether a source settles a request about the sender's own account is part of the match, which is the LLM's job.
    needs_account = any(request.personal for request in requests) or (local.needs_account and not passed_exam)
    return local.model_copy(
        update={
            "language": _language(local, answer, briefing) if passed_exam else local.language,
            "intents": _intents((*local.intents, *answer.intents)),
            "requests": requests,
            "abusive": local.abusive or "abusive" in answer.flags,
            "injection": local.injection or "injection" in answer.flags,
            "human_requested": local.human_requested or "human_requested" in answer.flags,
            "rests_on_attachment": local.rests_on_attachment or "attachment" in answer.flags,
            "needs_account": needs_account,
            "estimate": 0.0,  # so that a verdict on this reply does not calibrate the local reader
            "confidence": confidence,
            "doubt": "" if passed_exam else local.doubt,
        }
    )


def _place(local: Reading, offer: Offer | None) -> tuple[int, Candidate] | None:
    wanted = offer and (offer.source.kind, offer.source.id)
    return next((place for place in ranked_candidates(local) if (place[1].kind, place[1].id) == wanted), None)


def _request(local: Reading, item: RequestAnswer, offer: Offer | None) -> Request:
    words = set(fold(item.words).split())
    shared = {request: len(words.intersection(fold(request.text).split())) for request in local.requests}
    nearest = max(shared, key=shared.__getitem__, default=None)
    found = nearest if nearest and 2 * shared[nearest] >= len(words) else Request(text=item.words)
    place = _place(local, offer)
    return found.model_copy(update={"answer": place and place[1], "personal": item.status == "needs_account"})


def _agreement(local: Reading, offers: Sequence[Offer | None]) -> float:
    return min((_confidence_in(local, offer) for offer in offers), default=0.0)


def _confidence_in(local: Reading, offer: Offer | None) -> float:
    if offer is None:
        return 0.0
    if place := _place(local, offer):
        return CONFIDENCE_BY_RANK[place[0]] if place[0] < len(CONFIDENCE_BY_RANK) else CONFIDENCE_ON_SHORTLIST
    # The owner's decision, and the results of the matched protocol's calls, were given for this very message.
    return CONFIDENCE_ON_SHORTLIST if offer.source.kind in ("decision", "lookup", "action") else UNCONFIRMED


def _without_the_llm(local: Reading, offers: Sequence[Offer | None]) -> float:
    """The local confidence holds only for the very reply that the local reader would have sent."""
    theirs = {offer.source.id if offer and local.language in offer.fixed_languages else "" for offer in offers}
    ours = {request.answer.id if request.answer else None for request in local.requests}
    return local.confidence if theirs == ours else min(local.confidence, UNCONFIRMED)


def _language(local: Reading, answer: LlmReading, briefing: Briefing) -> str:
    """The LLM's word settles a short or mixed text, and no more."""
    named = language_code(answer.language)
    if named == local.language or detect_language(briefing.conversation.message, likely=(named,)) == named:
        return named
    return local.language


def _intents(found: Sequence[Intent]) -> tuple[Intent, ...]:
    specific = tuple(dict.fromkeys(intent for intent in found if intent not in ("thanks", "other")))
    return specific or (("thanks",) if set(found) == {"thanks"} else ("other",))
