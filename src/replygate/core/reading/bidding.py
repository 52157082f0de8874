"""Whether a message plainly bids a protocol act.

To the matchers, "do not cancel my order" is almost "cancel my order". A reply that misses the point can be followed
by another, but an action cannot be taken back, so for an action the very words are compared with the examples.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from textwrap import shorten
from typing import NamedTuple

from replygate.core.reading.types import Entry

REVERSED, UNSURE = 0.4, 0.79  # under the lowest threshold that a policy can set, and under the usual ones
_SHOWN_WORDS, _SHOWN_CHARACTERS = 4, 80


def _words_of(*lines: str) -> frozenset[str]:
    return frozenset(" ".join(lines).split())


# They add nothing to a request.
_EMPTY = _words_of(
    "a an the my our me us i we you it this that to for of please pls kindly can could would will d like want wish",
    "may have s need hi hello hey thanks thank now asap immediately today instead just",
    "bitte ich wir sie mein meine meinen meiner der die das den können könnten möchte würde gern gerne",
    "je j vous mon ma mes le la l de merci veuillez pouvez pourriez voudrais souhaite",
    "por favor mi mis el quiero quisiera pueden podrían ik u mijn het graag wil kunt per favore mio mia il vorrei",
    "meu minha o quero gostaria",
)
_NEGATIONS = _words_of(
    "not no never without neither nor nicht nie kein keine keinen keinesfalls ohne ne n pas jamais sans nunca sin",
    "niet nee geen nooit zonder non mai senza não sem inte ej aldrig",
)
_CONDITIONS = _words_of(
    "if unless whether provided otherwise once until only except but maybe might thinking considering wondering",
    "wenn falls ob sofern sonst sobald nur außer aber vielleicht si sauf seulement mais sinon solo sólo pero salvo",
    "als indien tenzij alleen behalve maar se tranne só mas jeśli jeżeli tylko ale om bara",
)
_SECOND_THOUGHTS = re.compile(
    r"\b(never ?mind|actually|ignore|disregard|scratch that|forget (?:it|that)|second thoughts?|changed my mind|wait"
    r"|doch nicht|ignorieren|erledigt|finalement|ignorez|oubliez|pensándolo|olvíd\w+|toch niet|laat maar)\b"
)
_COURTESY = re.compile(r"\b(?:if (?:at all |still )?possible|if you (?:can|could|would)|wenn möglich|si possible)\b")
_CONTRACTED = re.compile(r"n['\u2019]t\b|(?<=\bcan)not\b|(?<=\bdo)nt\b")
_REFERENCE = re.compile(
    r"(?:\b(?:on|for) (?:my |our )?(?:account |booking |order )?)?(?:\b(?:number|no\.?|ref\w{0,6}) )?"
    r"#?\b[a-z-]{0,6}\d[\w-]*"
)
_VALUE = re.compile(r"(?<= to )[A-Z\d].*")  # such as a new address
_CLAUSE_END = re.compile(r"[!?;:,](?:\s|$)|\.(?! #?\d)(?:\s|$)|\n[ \t]*\n| (?:because|since|as|so) | [-\u2013\u2014] ")
_WORD = re.compile(r"[^\W\d_]+")


class Doubt(NamedTuple):
    ceiling: float  # on the confidence
    reason: str


def doubts_about(entry: Entry, text: str) -> Iterator[Doubt]:
    listed = [_words(each) for each in (entry.title, *entry.examples)]
    known = {word for words in listed for word in words}
    known_pairs = {pair for words in listed for pair in _pairs(words)}
    clauses = [" ".join(clause.split()) for clause in _CLAUSE_END.split(text)]
    place = max(range(len(clauses)), key=lambda at: len(known.intersection(_words(clauses[at]))))
    asking = _words(_VALUE.sub("", clauses[place]))
    for at, clause in enumerate(clauses):
        turns = [pair for pair in _pairs(_words(clause)) if pair not in known_pairs]
        if any(word in _NEGATIONS and (at == place or following in asking) for word, following in turns):
            yield Doubt(REVERSED, f"The message may say not to do it: {_quoted(clause)}.")
        elif at > place and _SECOND_THOUGHTS.search(clause.lower()):
            yield Doubt(REVERSED, f"The message may take the request back: {_quoted(clause)}.")
        elif any(word in _NEGATIONS or word in _CONDITIONS for word, _ in turns):
            yield Doubt(UNSURE, f"The request may have a limit or a condition: {_quoted(clause)}.")
    if strange := [word for word in dict.fromkeys(asking) if word not in known]:
        yield Doubt(UNSURE, f"No example of {entry.id} has these words: {_quoted(', '.join(strange[:_SHOWN_WORDS]))}.")


def doubts_in_thanks(text: str) -> Iterator[Doubt]:
    """A "never mind, thanks" asks for nothing, but calls off what an earlier message asked for."""
    if _SECOND_THOUGHTS.search(text.lower()) or not _NEGATIONS.isdisjoint(_words(text)):
        yield Doubt(REVERSED, f"The message may take a request back: {_quoted(text)}.")


def _quoted(words: str) -> str:
    return f"“{shorten(words, _SHOWN_CHARACTERS, placeholder='…')}”"


def _words(text: str) -> list[str]:
    plain = _REFERENCE.sub(" ", _COURTESY.sub(" ", _CONTRACTED.sub(" not", " ".join(text.lower().split()))))
    return [word for word in _WORD.findall(plain) if word not in _EMPTY]


def _pairs(words: list[str]) -> Iterator[tuple[str, str]]:
    return pairwise([*words, ""])
