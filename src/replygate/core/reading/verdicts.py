"""What the verifier is shown, and what it makes of a request."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from replygate.core.reading.encoder import Tagged
from replygate.core.reading.types import Entry

SCENE_CHARACTERS = 480
_SUBJECT_CHARACTERS = 100
_EXAMPLE_CHARACTERS = 120
_TELLING_ANSWER = 80  # characters
_QUESTION_TOKENS = 6


class Verdict(NamedTuple):
    """Log-odds, for one request and one entry."""

    settled: float
    weakest: float  # the same, for the few words of the request that are least settled
    topical: float


UNREAD = Verdict(-6.0, -6.0, -6.0)


@dataclass(frozen=True)
class Scene:
    """The subject, and the text around a request. One detail there can change the right answer."""

    text: str
    subject_end: int
    shift: int  # from a place in the message's text to the same place here

    def places(self, in_subject: bool, start: int, end: int) -> range:
        """Where a stretch of the message lies. It is empty unless the scene holds the whole stretch."""
        first, last = (0, self.subject_end) if in_subject else (self.subject_end + 1, len(self.text))
        start, end = (start, end) if in_subject else (start + self.shift, end + self.shift)
        return range(start, end) if first <= start and end <= last else range(0)


def scene_of(subject: str, text: str, in_subject: bool, start: int, end: int) -> Scene:
    """The requests of a short message all get the same scene, so one verdict serves them all."""
    subject, text = subject[: max(_SUBJECT_CHARACTERS, end * in_subject)], text.rstrip()
    start, end = (0, 0) if in_subject else (start, end)
    room = max(SCENE_CHARACTERS - (end - start), 0)
    first = max(start - max(room * 2 // 3, room - (len(text) - end)), 0)
    last = max(first + SCENE_CHARACTERS, end)
    first = text.find(" ", first, start) + 1 or start if first else 0
    return Scene(f"{subject}\n{text[first:last]}", len(subject), len(subject) + 1 - first)


def offer(entry: Entry, example: str) -> str:
    """The verifier judges what the answer says. It gets an example only where that says too little by itself."""
    answer = "" if entry.handles_account else entry.answer  # that one is a template for a lookup's results
    needs_example = entry.kind == "thread" or len(answer) < _TELLING_ANSWER
    parts = entry.title, entry.heading, example[:_EXAMPLE_CHARACTERS] if needs_example else "", answer
    return ". ".join(filter(None, parts))


def verdict_on(places: range, judged: Tagged) -> Verdict:
    """A request that the verifier did not read to its end is not settled."""
    ends = np.array([end for _, end in judged.offsets])
    logits = judged.logits[(places.start < ends) & (ends <= places.stop)]
    if not len(logits) or judged.text[ends[-1] : places.stop].strip():
        return UNREAD
    settled, topical = logits.T
    weakest = sliding_window_view(settled, min(_QUESTION_TOKENS, len(settled))).mean(axis=1).min()
    return Verdict(float(settled.mean()), float(weakest), float(topical.mean()))
