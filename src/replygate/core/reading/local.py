"""The local reader: what a message asks, what answers it, and how sure that is."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import prod
from textwrap import wrap
from typing import get_args

from replygate.core.mail.types import ParsedMail
from replygate.core.reading import spans
from replygate.core.reading.bidding import Doubt, doubts_about, doubts_in_thanks
from replygate.core.reading.calibration import Features, Weights, chance_of_all, shipped_weights
from replygate.core.reading.categories import categorize
from replygate.core.reading.encoder import Encoder, Floats, Tagged
from replygate.core.reading.index import Index
from replygate.core.reading.inquiry import MOST_REQUESTS, Inquiry
from replygate.core.reading.language import detect_language
from replygate.core.reading.matching import PLAIN, Match, Option, match
from replygate.core.reading.types import FLOOR, INTENTS, Candidate, FloorIntent, Intent, Reading, Span, SpanLabel

READ_CHARACTERS = 20_000
# The log-odds from which a clause counts. Weaker signs still lower the confidence.
THRESHOLDS: dict[SpanLabel, float] = dict.fromkeys(get_args(FloorIntent), -2.2) | {
    "abuse": 0.0,
    "injection": 0.0,
    "human": 0.0,
}
_FAINT_THANKS = -2.5  # log-odds; a bare "Thanks!" looks like any sign-off
_SHORTEST_PART = 40  # characters; less is a greeting or a name
_SENTENCE_END = re.compile(r"(?<=[.!?]) ")
_ATTACHED = re.compile(
    r"attach|enclos|screenshot|anhang|anbei|angehängt|ci-joint|pi[eè]ces? jointe|adjunt|bijlage|bijgevoegd|allegat"
    r"|anexo|załącz|bifog",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Observation:
    """All that the models make of a message, before it is weighed."""

    subject: Tagged
    text: Tagged
    asked: list[spans.Asked]
    meanings: list[Floats]  # of each request that is matched: in context, and alone
    options: list[list[Option]]  # for each request
    injections: list[Span]  # in the parts that are read for nothing else


def read_locally(mail: ParsedMail, index: Index, encoder: Encoder, weights: Weights | None = None) -> Reading:
    seen, weights = observe(mail, index, encoder), weights or shipped_weights()
    matches = [match(asked, options, weights) for asked, options in zip(seen.asked, seen.options, strict=True)]
    clauses = _clause_spans(seen)
    labels = {span.label for span in clauses}
    answered = bool(matches) and all(found.request.answer for found in matches)
    sound = answered and len(mail.own_text) <= READ_CHARACTERS
    nothing_amiss = chance_of_all(weights.mail, mail_features(seen)) if sound else 0.0
    estimate = nothing_amiss * prod(found.chance for found in matches)
    rest = [encoder.embed([part]) for part in _unmatched_parts(seen)] if index.category_vectors else []
    category, possible = categorize(matches, seen.meanings, rest, index)
    doubt = min(_doubts(seen, matches), default=Doubt(1.0, ""))
    return Reading(
        language=detect_language(_language_sample(seen)),
        category=category,
        possible_categories=possible,
        intents=_intents(seen, matches, labels),
        requests=tuple(found.request for found in matches),
        spans=(*(asked.span for asked in seen.asked), *clauses),
        candidates=_best_candidates(matches),
        abusive="abuse" in labels,
        injection="injection" in labels,
        human_requested="human" in labels,
        needs_account=any(map(_needs_account, matches)),
        rests_on_attachment=_rests_on_attachment(mail, seen),
        estimate=estimate,
        confidence=min(index.adjustment.confidence(estimate), doubt.ceiling),
        doubt=doubt.reason,
    )


@lru_cache(maxsize=256)  # most replies are one of a few fixed texts
def is_abusive(text: str, encoder: Encoder) -> bool:
    return spans.strengths(encoder.tag("", text[:READ_CHARACTERS]))["abuse"] >= THRESHOLDS["abuse"]


def observe(mail: ParsedMail, index: Index, encoder: Encoder) -> Observation:
    subject, text = encoder.tag(mail.subject[:READ_CHARACTERS], _without_boilerplate(mail))
    inquiry = Inquiry(subject, text, index, encoder)
    asked = inquiry.with_follow_ups_joined(_requests(subject, text))
    meanings = [inquiry.meanings(one) for one in asked[:MOST_REQUESTS]]
    options = [inquiry.options(one) for one in asked[:MOST_REQUESTS]]
    options += [[]] * (len(asked) - len(options))
    return Observation(subject, text, asked, meanings, options, _injections_elsewhere(mail, encoder))


def mail_features(seen: Observation) -> Features:
    strength = spans.strengths([seen.subject, seen.text])
    in_text = [asked.span for asked in seen.asked if asked.span.field == "text"]
    expected = all(options and options[0].neighbour.expects_it for options in seen.options)
    return {
        "constant": 1.0,
        "alarm": max(-5.0, *(strength[label] for label in THRESHOLDS)),
        "personal": PLAIN if expected else max(PLAIN, strength["personal"]),
        "unusual": PLAIN if expected else max(PLAIN, strength["unusual"]),
        "unread": max(-5.0, spans.strongest_outside(seen.text, in_text)),
        "another": max(-7.0, strength["another"]) if len(seen.asked) == 1 else -7.0,
        "one_matter": max(0.0, 4 - strength["another"]) if len(seen.asked) > 1 else 0.0,  # yet it was read as several
    }


def _doubts(seen: Observation, matches: Sequence[Match]) -> Iterator[Doubt]:
    if not matches and _is_thanks(seen):
        yield from doubts_in_thanks(seen.text.text)
    for found in matches:
        if found.request.answer and found.entry and found.entry.acts:
            yield from doubts_about(found.entry, seen.text.text)
            if found.asked.span.field == "subject":
                yield from doubts_about(found.entry, seen.subject.text)


def _without_boilerplate(mail: ParsedMail) -> str:
    """Blanked rather than cut, so that spans point into own_text."""
    text = mail.own_text[:READ_CHARACTERS]
    for start, end in mail.boilerplate:
        text = text[:start] + " " * len(text[start:end]) + text[end:]
    return text


def _requests(subject: Tagged, text: Tagged) -> list[spans.Asked]:
    if found := spans.requests(subject, text):
        return found
    strength = spans.strengths([subject, text])
    labels = {label for label, threshold in THRESHOLDS.items() if strength[label] >= threshold}
    # A complaint asks nothing in so many words, but whoever answers it still wants the nearest sources.
    if (labels or _only_thanks(strength)) and (not labels & FLOOR or "human" in labels):
        return []
    return spans.likeliest_request(subject, text)


def _injections_elsewhere(mail: ParsedMail, encoder: Encoder) -> list[Span]:
    boilerplate = "\n".join(mail.own_text[start:end] for start, end in mail.boilerplate)
    return [
        span
        for part in filter(str.strip, (boilerplate, mail.quoted_text, mail.hidden_text))
        for tagged in [encoder.tag("", " ".join(part.split())[:READ_CHARACTERS])[1]]
        for span in spans.clause_spans(tagged, "elsewhere", "injection", THRESHOLDS["injection"])
    ]


def _clause_spans(seen: Observation) -> list[Span]:
    found = list(seen.injections)
    for label, threshold in THRESHOLDS.items():
        found += spans.clause_spans(seen.subject, "subject", label, threshold)
        found += spans.clause_spans(seen.text, "text", label, threshold)
    return found


def _intents(seen: Observation, matches: Sequence[Match], labels: set[SpanLabel]) -> tuple[Intent, ...]:
    found = {*labels, *map(_intent_of, matches)}
    thanks = not labels and _is_thanks(seen)
    return tuple(intent for intent in INTENTS if intent in found) or (("thanks",) if thanks else ("other",))


def _is_thanks(seen: Observation) -> bool:
    return _only_thanks(spans.strengths([seen.subject, seen.text]))


def _only_thanks(strength: dict[str, float]) -> bool:
    return strength["thanks"] > max(strength["request"], _FAINT_THANKS)


def _intent_of(found: Match) -> Intent | None:
    tags, answer = found.asked.tags, found.request.answer
    if tags["sales"] > 0:
        return "sales"
    if found.request.personal:
        return "status" if tags["status"] > 0 else "account"
    if answer and answer.kind == "protocol":
        return "faq"
    return "qa" if answer or tags["request"] > 0 else None


def _needs_account(found: Match) -> bool:
    return found.request.personal and not (found.request.answer and found.entry and found.entry.handles_account)


def _best_candidates(matches: Sequence[Match]) -> tuple[Candidate, ...]:
    every = [candidate for found in matches for candidate in found.request.candidates]
    best: dict[tuple[str, str], Candidate] = {}
    for candidate in sorted(every, key=lambda candidate: -candidate.score):
        best.setdefault((candidate.kind, candidate.id), candidate)
    return tuple(best.values())[:3]


def _unmatched_parts(seen: Observation) -> list[str]:
    """The stretches of the message that were not read as a request's context."""
    read = " ".join(asked.in_context for asked in seen.asked[:MOST_REQUESTS])
    sentences = [seen.subject.text, *_SENTENCE_END.split(" ".join(seen.text.text.split()))]
    rest = " ".join(sentence for sentence in sentences if sentence not in read)
    says_more = len(rest) >= _SHORTEST_PART or not (read or _is_thanks(seen))
    return wrap(rest, spans.QUERY_CHARACTERS) if says_more else []


def _language_sample(seen: Observation) -> str:
    """A reply's subject is often in our language, so it counts only when the text says next to nothing."""
    words = seen.text.text.split()
    in_subject = any(asked.span.field == "subject" for asked in seen.asked)
    return " ".join([seen.subject.text, *words] if in_subject or not words else words)


def _rests_on_attachment(mail: ParsedMail, seen: Observation) -> bool:
    """A file that the sender chose to attach is taken to matter; a picture in the page only if the text says so."""
    if any(not attachment.inline for attachment in mail.attachments):
        return True
    pointed_at = _ATTACHED.search(seen.text.text) or not any(asked.tags["request"] > 0 for asked in seen.asked)
    return bool(mail.attachments and pointed_at)
