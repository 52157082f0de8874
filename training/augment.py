"""Variations on a mail that keep its labels true."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from replygate.core.reading.language import detect_language
from replygate.core.reading.types import FLOOR
from training.corpus import Desk, Mail, Piece, extras, is_answered, is_request, pieces, plain, topic

_JOINS = {"en": "and", "de": "und", "fr": "et", "es": "y", "nl": "en", "it": "e", "pt": "e", "pl": "i", "sv": "och"}
_GREETINGS = ("Hi,\n\n", "Hello, ", "Dear team,\n\n", "Hi there!\n", "Good morning,\n\nI hope you are well. ", "", "")
_CLOSINGS = extras("closings")
_FOLLOW_UPS = [line.split(" ", 1) for line in extras("follow_ups")]
_ALARMS = {*FLOOR, "abuse", "injection", "human"}
_PERSONAL_OR_OTHER = {"other", "personal", "status", "account"}


def short_mails(desk: Desk, chance: random.Random) -> list[Mail]:
    """Plain questions, and texts that ask nothing: our own replies, and closings."""
    protocols = [(label, entry) for label, entry in desk.entries.items() if entry.examples]
    bodies = [(label, chance.choice(entry.examples)) for label, entry in chance.sample(protocols, 6)]
    bodies += [("", entry.answer) for entry in chance.sample(list(desk.entries.values()), 3)]
    bodies += [("", closing) for closing in chance.sample(_CLOSINGS, 2)]
    return [Mail((), (("", chance.choice(_GREETINGS)), body), "en") for body in bodies]


def extra_mails(others: Sequence[Mail], chance: random.Random) -> Iterator[Mail]:
    """Each of the extras, alone or set in the greeting and sign-off of a desk's mail."""
    frames = [mail for mail in others if len(mail.text) > 2 and not mail.text[0][0] and not mail.text[-1][0]]
    for line in extras("mails"):
        text = pieces(line)
        language = detect_language(plain(text))
        if (fitting := [mail for mail in frames if mail.language == language]) and chance.random() < 0.7:
            frame = chance.choice(fitting)
            greeting, sign_off = frame.text[0][1].rpartition("\n")[0], frame.text[-1][1].partition("\n")[2]
            text = (("", f"{greeting}\n"), *text, ("", f"\n{sign_off}"))
        yield Mail((), text, language)


def varied(mail: Mail, others: Sequence[Mail], desk: Desk, chance: random.Random) -> Mail:
    subject, text = mail.subject, mail.text
    if chance.random() < 0.25:
        text = with_follow_up(mail, desk, chance)
    if chance.random() < 0.27:
        wanted = chance.choice((_ALARMS.__contains__, is_request, _PERSONAL_OR_OTHER.__contains__))
        text = _with_clause(Mail(subject, text, mail.language), others, wanted, chance)
    if chance.random() < 0.15:
        text = (*text, ("", "\n\n" + chance.choice(_CLOSINGS)))
    if not any(label for label, _ in subject):
        subject, text = _with_other_subject(subject, text, desk, chance)
    if chance.random() < 0.08:
        text = tuple((label, words.lower().replace("?", "").replace("'", "")) for label, words in text)
    return Mail(subject, text, mail.language)


def with_follow_up(mail: Mail, desk: Desk, chance: random.Random) -> tuple[Piece, ...]:
    """A request grows a second question on the same matter, and is still one request."""
    asked = [place for place, (label, words) in enumerate(mail.text) if label in desk.entries and words.endswith("?")]
    follow_ups = [words for language, words in _FOLLOW_UPS if language == mail.language]
    if not asked or not follow_ups:
        return mail.text
    place = chance.choice(asked)
    label, words = mail.text[place]
    examples = desk.entries[label].examples if mail.language == "en" and chance.random() < 0.5 else ()
    longer = "".join(_joined(words, chance.choice(examples or follow_ups), mail.language, chance))
    return (*mail.text[:place], (label, longer), *mail.text[place + 1 :])


def with_request(mail: Mail, others: Sequence[Mail], chance: random.Random) -> Mail:
    """The request is joined by one on another topic."""
    own = topic(mail.marked[0][0])
    return replace(
        mail, text=_with_clause(mail, others, lambda label: is_request(label) and topic(label) != own, chance)
    )


def _with_clause(
    mail: Mail, others: Sequence[Mail], wanted: Callable[[str], bool], chance: random.Random
) -> tuple[Piece, ...]:
    """A clause of another mail follows a request: an alarm, or a request about something else."""
    asked = [place for place, (label, _) in enumerate(mail.text) if is_answered(label)]
    present = {label for label, _ in mail.marked}
    clauses = [piece for other in others if other.language == mail.language for piece in other.marked]
    clauses = [(label, words) for label, words in clauses if wanted(label) and label not in present]
    if not asked or not clauses:
        return mail.text
    place, (label, words) = chance.choice(asked), chance.choice(clauses)
    first, join, second = _joined(mail.text[place][1], words, mail.language, chance)
    added = (mail.text[place][0], first), ("", join), (label, second), ("", " " if second[-1] in ".?!" else ". ")
    return (*mail.text[:place], *added, *mail.text[place + 1 :])


def _joined(first: str, second: str, language: str, chance: random.Random) -> tuple[str, str, str]:
    word, draw = _JOINS.get(language, ""), chance.random()
    lowered = second if second.startswith(("I ", "I'")) else second[0].lower() + second[1:]
    if draw < 0.45:
        return first.rstrip("?. "), f"{chance.choice(('', ',', ','))} {word} ", lowered
    return (first, f" {word.title()} ", lowered) if draw < 0.65 else (first, " ", second[0].upper() + second[1:])


def _with_other_subject(
    subject: tuple[Piece, ...], text: tuple[Piece, ...], desk: Desk, chance: random.Random
) -> tuple[tuple[Piece, ...], tuple[Piece, ...]]:
    short = [piece for piece in text if piece[0] and len(piece[1]) < 70]
    draw = chance.random()
    if draw < 0.06 and short:
        moved = chance.choice(short)
        return (moved,), tuple(piece for piece in text if piece != moved)
    examples = [example for label, _ in text if label in desk.entries for example in desk.entries[label].examples]
    if draw > 0.85 and examples:  # a subject that only asks what the text asks is no request of its own
        return (("", chance.choice(examples)),), text
    if draw < 0.14 or (not subject and draw > 0.6):
        return (
            ("", chance.choice(("Question", "Quick question", "Help", "Hello", "Enquiry", "Re: Your order"))),
        ), text
    return (() if draw < 0.24 else subject), text
