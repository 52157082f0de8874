"""From the tagger's scores for each token to the clauses and requests of a message."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.special import expit

from replygate.core.reading.encoder import CLAUSE_TOKENS, TAGS, Floats, Tagged
from replygate.core.reading.types import Span, SpanLabel

Field = Literal["subject", "text", "elsewhere"]
Tokens = NDArray[np.intp]
ABSENT = -12.0  # the log-odds of a tag in a text without tokens
QUERY_CHARACTERS = 330  # about what a matcher reads
_REQUEST, _ANOTHER, _PERSONAL, _STATUS = map(TAGS.index, ("request", "another", "personal", "status"))
_SENTENCE_END = re.compile(r"[.?!]\s")
_SUBJECT_CHARACTERS = 70
_LONGEST_GAP = 2  # untagged tokens inside one clause
_FAR_APART = 48  # tokens; requests further apart than this are never one
_CHANGE_OF_MATTER = 4.0  # the log-odds, summed over its tokens, that a further request must bring
# One request read as two is held at worst; two read as one would get half an answer.
_RATHER_TWO, _RATHER_TWO_QUESTIONS = 1.0, 3.0
_CLEAR = 1.0  # the log-odds from which a clause is a request beside a stronger one


@dataclass(frozen=True)
class Asked:
    """One request, as the tagger found it."""

    span: Span
    tokens: Tokens
    text: str
    in_context: str
    tags: dict[str, float]  # the mean log-odds over its tokens
    peaks: dict[str, float]  # the same over its strongest clause


def strengths(fields: Sequence[Tagged]) -> dict[str, float]:
    """The log-odds of each tag in its strongest clause."""
    return _by_tag(np.max([_clauses(field.logits).max(axis=0) for field in fields], axis=0))


def clause_spans(tagged: Tagged, field: Field, label: SpanLabel, threshold: float) -> list[Span]:
    clauses = _clauses(tagged.logits)[:, TAGS.index(label)]
    if clauses.max() < threshold:
        return []
    covered = np.convolve(clauses >= max(threshold, min(clauses.max() - 1, 0)), np.ones(CLAUSE_TOKENS)) > 0
    runs = _runs(np.flatnonzero(covered[: len(tagged.offsets)]), _LONGEST_GAP)
    return [_span(tagged, field, label, run, float(clauses[run[0] : run[-1] + 1].max())) for run in runs]


def requests(subject: Tagged, text: Tagged) -> list[Asked]:
    """Questions on one matter ("Can I pay by card, and does it cost extra?") are one request."""
    in_text, in_subject = _matters(text), _matters(subject)
    if in_text and text.logits[in_text[0], _ANOTHER].mean() < 0:
        # A subject that is only faintly a request announces what the text asks.
        in_subject = [run for run in in_subject if subject.logits[run, _REQUEST].mean() > _CLEAR]
    return _in_both(subject, text, in_subject, in_text)


def joined(asked: Sequence[Asked], place: int, subject: Tagged, text: Tagged) -> list[Asked]:
    """The same requests, with the one at this place and the next read as one."""
    matters = [(one.span.field, one.tokens) for one in asked]
    matters[place : place + 2] = [(matters[place][0], np.concatenate([one.tokens for one in asked[place : place + 2]]))]
    in_subject, in_text = ([run for field, run in matters if field == name] for name in ("subject", "text"))
    return _in_both(subject, text, in_subject, in_text)


def likeliest_request(subject: Tagged, text: Tagged) -> list[Asked]:
    """For a message in which nothing is clearly a request."""
    if not text.offsets:
        return _all_asked(subject, "subject", [np.arange(len(subject.offsets))] if subject.offsets else [], "")
    scores = text.logits[:, _REQUEST]
    run = max(_runs(np.flatnonzero(scores >= scores.max() - 2), _LONGEST_GAP), key=len)
    return _all_asked(text, "text", [run if len(run) > 2 * CLAUSE_TOKENS else np.arange(len(scores))], subject.text)


def strongest_outside(tagged: Tagged, spans: Sequence[Span]) -> float:
    """The log-odds that something else is asked, beside these spans."""
    logits = tagged.logits.copy()
    ends = np.array([end for _, end in tagged.offsets])
    for span in spans:
        logits[(span.start < ends) & (ends <= span.end)] = ABSENT
    return float(_clauses(logits)[:, _REQUEST].max())


def in_context(subject: str, before: str, request: str, after: str) -> str:
    """A request as it is matched: "How do I switch that on?" means nothing without the words around it."""
    subject, before, request, after = (" ".join(part.split()) for part in (subject, before, request, after))
    subject = f"{subject[:_SUBJECT_CHARACTERS].rstrip('.')}." if subject else ""
    room = max(QUERY_CHARACTERS - len(subject) - len(request), 0)
    if len(before) > room:
        before = before[len(before) - room :].partition(" ")[2]
    sentences = after[: room - len(before)].rpartition(". ")[0]  # whole ones, which leaves out the sender's name
    return " ".join(filter(None, (subject, before, request, sentences and f"{sentences}.")))


def _matters(tagged: Tagged) -> list[Tokens]:
    scores = tagged.logits[:, _REQUEST]
    runs = [run for run in _runs(np.flatnonzero(scores > 0), _LONGEST_GAP) if len(run) >= min(3, len(scores))]
    peaks = [_clauses(tagged.logits[run])[:, _REQUEST].max() for run in runs]
    kept = [run for run, peak in zip(runs, peaks, strict=True) if peak >= min(_CLEAR, max(peaks))]
    if not kept:
        return []
    tokens = np.concatenate(kept)
    marks = np.array(["?" in tagged.text[slice(*tagged.offsets[token])] for token in tokens])
    after_question = np.cumsum(marks) > marks
    sides = _sides(tagged.logits[tokens, _ANOTHER] + np.where(after_question, _RATHER_TWO_QUESTIONS, _RATHER_TWO))
    parts = np.split(tokens, np.flatnonzero(np.diff(sides)) + 1)
    return [one for part in parts for run in _runs(part, _FAR_APART) for one in _separate_questions(tagged, run)]


def _separate_questions(tagged: Tagged, tokens: Tokens) -> Iterator[Tokens]:
    """A question is a request of its own after another question, or after a request about an account.

    In the second case not if it asks for the status.
    """
    first, last_mark = 0, tagged.text.rfind("?", 0, tagged.offsets[tokens[-1]][1] + 1)
    for place in range(CLAUSE_TOKENS, len(tokens) - 1):
        before, after, start = tokens[first:place], tokens[place:], tagged.offsets[tokens[place]][0]
        begins_sentence = _SENTENCE_END.fullmatch(tagged.text, start - 1, start + 1)
        if not begins_sentence or len(before) < CLAUSE_TOKENS or start > last_mark:
            continue
        follows_account = tagged.logits[before, _PERSONAL].mean() > 0 > tagged.logits[after, _STATUS].mean()
        if tagged.text[start - 1] == "?" or follows_account:
            yield before
            first = place
    yield tokens[first:]


def _sides(log_odds: Floats) -> list[int]:
    """The likeliest 0 or 1 for each token when each change has a cost (Viterbi)."""
    leads = [0.0]  # how far the best path that ends in 1 is ahead of the best that ends in 0
    for value in log_odds.tolist():
        leads.append(min(max(leads[-1], -_CHANGE_OF_MATTER), _CHANGE_OF_MATTER) + value)
    sides = [int(leads[-1] > 0)]
    for lead in reversed(leads[1:-1]):
        sides.append(int(lead > 0) if abs(lead) > _CHANGE_OF_MATTER else sides[-1])
    return sides[::-1]


def _in_both(subject: Tagged, text: Tagged, in_subject: list[Tokens], in_text: list[Tokens]) -> list[Asked]:
    heading = subject.text if len(in_text) == 1 and not in_subject else ""
    return [*_all_asked(subject, "subject", in_subject, ""), *_all_asked(text, "text", in_text, heading)]


def _all_asked(tagged: Tagged, field: Field, matters: list[Tokens], subject: str) -> list[Asked]:
    spans = [_span(tagged, field, "request", run, float(tagged.logits[run, _REQUEST].mean())) for run in matters]
    text, found = tagged.text, []
    for place, (span, run) in enumerate(zip(spans, matters, strict=True)):
        words = " ".join(text[span.start : span.end].split())
        before = text[spans[place - 1].end if place else 0 : span.start]
        query = in_context(subject, before, words, text[span.end :] if span is spans[-1] else "")
        means, peaks = tagged.logits[run].mean(axis=0), _clauses(tagged.logits[run]).max(axis=0)
        found.append(Asked(span, run, words, query, _by_tag(means), _by_tag(peaks)))
    return found


def _by_tag(values: Floats) -> dict[str, float]:
    return dict(zip(TAGS, values.tolist(), strict=True))


def _clauses(logits: Floats) -> Floats:
    if not len(logits):
        return np.full((1, len(TAGS)), ABSENT, np.float32)
    means: Floats = sliding_window_view(logits, min(CLAUSE_TOKENS, len(logits)), axis=0).mean(axis=-1)
    return means


def _runs(tokens: Tokens, longest_gap: int) -> Iterator[Tokens]:
    return filter(len, np.split(tokens, np.flatnonzero(np.diff(tokens) > longest_gap + 1) + 1))


def _span(tagged: Tagged, field: Field, label: SpanLabel, tokens: Tokens, logit: float) -> Span:
    text, start, end = tagged.text, tagged.offsets[tokens[0]][0], tagged.offsets[tokens[-1]][1]
    start = end - len(text[start:end].lstrip())
    while start > 0 and _inside_word(text, start):
        start -= 1
    while end < len(text) and (_inside_word(text, end) or text[end] in "?!."):
        end += 1
    return Span(label=label, field=field, start=start, end=end, score=float(expit(logit)))


def _inside_word(text: str, place: int) -> bool:
    """Scripts without letter case, such as Chinese, may have no spaces either, and are cut where the tagger cuts."""
    return all(letter.lower() != letter.upper() for letter in text[place - 1 : place + 1])
