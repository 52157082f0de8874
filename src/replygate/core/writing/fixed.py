"""Write a reply without an LLM, from texts that the organization has approved."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from replygate.core.policy.facts import ReplyFacts, Source
from replygate.core.policy.settings import PolicySpec
from replygate.core.reading.language import detect_language
from replygate.core.reading.types import Candidate, Reading
from replygate.core.writing.letter import Letterhead, finish_reply, in_language, personal_name
from replygate.core.writing.plain_text import plain_text

_VARIABLE = re.compile(r"\{\{ *([\w.]+) *\}\}")


@dataclass(frozen=True)
class ProtocolText:
    name: str
    description: str = ""
    replies: Mapping[str, str] = field(default_factory=dict)
    instructions: str = ""
    version: int = 1


def write_fixed_reply(
    reading: Reading,
    protocols: Mapping[str, ProtocolText],
    letterhead: Letterhead,
    policies: Sequence[PolicySpec],
    *,
    approved_threads: Collection[str] = (),
) -> ReplyFacts | None:
    """One reply from each request's answer, or None when there is nothing to answer with."""
    values = letter_variables(letterhead)
    answers = [
        _answer(request.answer, reading.language, protocols, values, approved_threads) if request.answer else None
        for request in reading.requests
    ]
    found = dict(filter(None, answers))
    if not found or reading.intents == ("thanks",):
        return None
    return finish_reply(
        "\n\n".join(dict.fromkeys(source.text for source in found)),
        language=reading.language,
        letterhead=letterhead,
        policies=policies,
        sources=merge_sources(list(found)),
        open_requests=answers.count(None),
        content_language=next((language for language in found.values() if language != reading.language), None),
    )


def write_owners_draft(
    decision: Source, answered: ReplyFacts | None, language: str, letterhead: Letterhead, policies: Sequence[PolicySpec]
) -> ReplyFacts:
    """The owner's words were meant for us and not for the customer, so the request stays open for them to finish."""
    rest = answered.content if answered else ""
    return finish_reply(
        rest if decision.text.strip() in rest else f"{rest}\n\n{decision.text}",
        language=language,
        letterhead=letterhead,
        policies=policies,
        sources=[*(answered.sources if answered else ()), decision],
        open_requests=1,
        writer="owner",
    )


def letter_variables(letterhead: Letterhead) -> dict[str, str]:
    name = personal_name(letterhead.customer_name)
    return {"customer_name": name, "first_name": name.partition(" ")[0], "sender_name": letterhead.sender_name}


def variables_in(text: str) -> list[str]:
    return _VARIABLE.findall(text)


def fill_variables(text: str, values: Mapping[str, str]) -> str:
    """A variable without a value stays as it is, so that the `placeholders` guardrail holds the reply."""
    return _VARIABLE.sub(lambda found: values.get(found[1]) or found[0], text)


def protocol_source(protocol: ProtocolText, text: str) -> Source:
    title = protocol.description or protocol.name
    return Source(kind="protocol", id=protocol.name, title=title, text=text.strip(), version=protocol.version)


def passage_source(candidate: Candidate, approved_threads: Collection[str]) -> Source:
    is_article = candidate.kind == "article"
    text = plain_text(candidate.passage) if is_article else candidate.passage.strip()
    approved = is_article or candidate.id in approved_threads
    return Source(kind=candidate.kind, id=candidate.id, title=candidate.title, text=text, approved=approved)


def merge_sources(sources: Sequence[Source]) -> list[Source]:
    """Two passages of one article are one source."""
    merged: dict[tuple[str, str], Source] = {}
    for source in sources:
        first = merged.setdefault((source.kind, source.id), source)
        if source.text not in first.text:
            merged[source.kind, source.id] = first.model_copy(update={"text": f"{first.text}\n\n{source.text}"})
    return list(merged.values())


def _answer(
    candidate: Candidate,
    language: str,
    protocols: Mapping[str, ProtocolText],
    values: Mapping[str, str],
    approved_threads: Collection[str],
) -> tuple[Source, str] | None:
    """The text that answers, and its language."""
    if candidate.kind != "protocol":
        source = passage_source(candidate, approved_threads)
        return (source, detect_language(source.text, likely=(language,))) if source.text else None
    protocol = protocols.get(candidate.id)
    if protocol is None or (chosen := in_language(protocol.replies, language)) is None:
        return None
    return protocol_source(protocol, fill_variables(chosen[1], values)), chosen[0]
