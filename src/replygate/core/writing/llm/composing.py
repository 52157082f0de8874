"""Build the reply from an LLM's answer. Approved text is inserted by code; the LLM's own words are checked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from replygate.core.policy.facts import ReplyFacts, Source
from replygate.core.policy.settings import PolicySpec
from replygate.core.policy.words import fold
from replygate.core.reading.language import detect_language
from replygate.core.reading.types import Reading
from replygate.core.writing.fixed import ProtocolText, fill_variables, letter_variables, merge_sources, protocol_source
from replygate.core.writing.letter import Letterhead, finish_reply, in_language
from replygate.core.writing.llm.combining import chosen_offer
from replygate.core.writing.llm.masking import mask_secrets
from replygate.core.writing.llm.questions import Briefing, LlmReading, Offer, RequestAnswer

SHORTEST_QUOTE = 4


@dataclass(frozen=True)
class _Part:
    text: str
    language: str
    source: Source | None = None
    is_written: bool = True  # by the LLM
    faults: tuple[str, ...] = ()


def write_llm_reply(
    reading: Reading,
    answer: LlmReading,
    briefing: Briefing,
    protocols: Mapping[str, ProtocolText],
    letterhead: Letterhead,
    policies: Sequence[PolicySpec],
    extra_sources: Sequence[Source],
) -> ReplyFacts | None:
    """`reading` is the combined one. `extra_sources` are results of lookups and actions, and decisions."""
    values = letter_variables(letterhead)
    parts = [
        _part(item, chosen_offer(item, briefing.offers), reading.language, protocols, values, extra_sources)
        for item in answer.requests
    ]
    said = [part for part in parts if part.text]
    if not said or reading.intents == ("thanks",):
        return None
    is_written = any(part.is_written for part in said)
    reply = finish_reply(
        "\n\n".join(dict.fromkeys(part.text for part in said)),
        language=reading.language,
        letterhead=letterhead,
        policies=policies,
        sources=merge_sources([*(part.source for part in said if part.source), *extra_sources]),
        open_requests=sum(not (part.text and part.source) for part in parts),
        writer="llm" if is_written else "fixed",
        content_language=next((part.language for part in said if part.language != reading.language), None),
    )
    return reply.model_copy(
        update={
            "unsupported": tuple(fault for part in said for fault in part.faults),
            "awaits_claim_check": is_written or any(source.kind == "decision" for source in extra_sources),
            "asks_follow_up": any(item.status == "follow_up" for item in answer.requests),
            "question_for_owner": answer.question_for_owner.strip()[:500] if reply.open_requests else "",
        }
    )


def _part(
    item: RequestAnswer,
    offer: Offer | None,
    language: str,
    protocols: Mapping[str, ProtocolText],
    values: Mapping[str, str],
    extra_sources: Sequence[Source],
) -> _Part:
    text = item.text.strip()
    protocol = protocols.get(offer.source.id) if offer and offer.source.kind == "protocol" else None
    fixed = in_language(protocol.replies, language) if protocol else None
    if offer and protocol and fixed and (language in offer.fixed_languages or not text):
        filled = fill_variables(fixed[1], values)
        return _Part(filled, fixed[0], protocol_source(protocol, filled), is_written=False)
    written_in = detect_language(text, likely=(language,))
    if offer is None:
        return _Part(text, written_in)
    faults = _quotation_faults(item.quotes, [offer.backing, *extra_sources])
    if offer.source.kind != "protocol":
        return _Part(text, written_in, offer.backing, faults=faults)
    source = offer.backing.model_copy(update={"text": fill_variables(offer.backing.text, values)})
    return _Part(fill_variables(text, values), written_in, source, faults=faults)


def _quotation_faults(quotes: Sequence[str], sources: Sequence[Source]) -> tuple[str, ...]:
    texts = [fold(text) for source in sources for text in (source.text, mask_secrets(source.text))]
    given = {quote: folded for quote in quotes if len(folded := fold(quote).strip(" .\"'")) >= SHORTEST_QUOTE}
    if not given:
        return ("a part of the reply, for which the LLM quoted nothing",)
    missing = [quote for quote, folded in given.items() if not any(folded in text for text in texts)]
    return tuple(f'the quotation "{quote[:200]}"' for quote in missing)
