"""Hide card numbers, passwords and keys before a message leaves the machine."""

import re

from replygate.core.policy.words import fold, word_set

MASK = "[[hidden]]"  # the form of a gap, so a reply that repeats it is held

# A mail client may wrap a line between two of a card number's groups, and then quote it.
_DIGIT_GROUPS = re.compile(r"(?<!\d)\d+(?:(?:[^\S\n]|[.–-]){1,3}\d+|[ -]?\n[> ]{0,6}\d{4,6}(?!\d))*")
_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----.*?(?:-----END [A-Z ]{0,50}-----|\Z)"
    r"|(?<![\w-])(?:(?:sk|pk|rk|whsec|gh[pousr]|github_pat|glpat|xox[a-z]|hf|shpat)[-_][\w-]{16,}"
    r"|(?:AKIA|ASIA)[A-Z\d]{16}|AIza[\w-]{30,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
    re.DOTALL,
)
_LONG_TOKEN = re.compile(r"[A-Za-z\d+_=]{32,}")
_INTRODUCED = re.compile(
    r"(?P<lead>://[^\s/:@]{1,100}:)[^\s/@]{1,200}(?=@)"
    r"|(?P<lead_query>[?&](?:\w{0,20}(?:token|key|secret|password)|pwd|sig|signature|code)=)[^\s&]+"
    r"|(?P<lead_bearer>\bbearer )[\w.~+/=-]{16,}"
    r"|(?P<lead_code>\b(?:cvv2?|cvc2?|security code|prüfziffer|cryptogramme|pin(?:[ -]?code)?"
    r"|puk)\b[^\d\n]{0,12})\d{3,8}\b",
    re.IGNORECASE,
)
_NAMED = re.compile(
    r"(?P<name>(?:pass(?:word|wort|phrase|code)|\bpwd?|\bpass(?=:)|kennwort|mot de passe|\bmdp|contrase[ñn]a"
    r"|\bclave|wachtwoord|\bsenha"
    r"|palavra-passe|has[łl]o|lösenord(?:et)?|adgangskode|(?:api|secret|access|licen[cs]e)[ _-]?(?:key|token)"
    r"|secret|token)\b[\"']?"
    r"(?:(?: [\w'@.-]{1,40}){0,4}?(?P<link> ?[:=]| (?:is|was|to|ist|war|lautet|est|était|es|era|è|é|är"
    r"|er)\b:?))?\s{1,4}"
    r"|(?:password|pwd|secret|token|key)[:=])(?P<value>\"[^\"\n]{1,100}\"|'[^'\n]{1,100}'"
    r"|\S{1,200})(?P<end>[ \t]*(?:\n|\Z))?",
    re.IGNORECASE,
)
_ABOUT_A_PASSWORD = word_set(
    "wrong incorrect invalid expired lost forgotten correct right rejected refused required gone missing "
    "blocked locked "
    "reset changed broken working weak falsch abgelaufen weg ungultig gesperrt incorrecte invalide expire refuse perdu "
    "incorrecta invalida caducada onjuist verlopen fout kwijt errata work"
)


def mask_secrets(text: str) -> str:
    text = _KEY.sub(MASK, text)
    text = _DIGIT_GROUPS.sub(lambda found: _mask_cards(found[0]), text)
    text = _INTRODUCED.sub(lambda found: found[found.lastgroup or 0] + MASK, text)
    text = _LONG_TOKEN.sub(lambda found: MASK if _is_random(found[0]) else found[0], text)
    return _NAMED.sub(_mask_named, text)


def _mask_cards(run: str) -> str:
    """A card number may stand among other numbers, such as its expiry date."""
    groups = list(re.finditer(r"\d+", run))
    pieces, copied_to = [], 0
    for index, first in enumerate(groups):
        digits, end = "", None
        for group in groups[index : index + 19] if first.start() >= copied_to else ():
            digits += group[0]
            if len(digits) > 19:
                break
            if len(digits) >= 13 and _is_card(digits):
                end = group.end()
        if end:
            pieces += [run[copied_to : first.start()], MASK]
            copied_to = end
    return "".join(pieces) + run[copied_to:]


def _is_card(digits: str) -> bool:
    luhn = sum(sum(divmod(int(digit) * (1 + place % 2), 10)) for place, digit in enumerate(reversed(digits)))
    return digits[0] in "23456" and luhn % 10 == 0


def _is_random(token: str) -> bool:
    return sum(map(str.isdigit, token)) >= 2 and sum(map(str.isalpha, token)) >= 6


def _mask_named(found: re.Match[str]) -> str:
    """Tell "my password is hunter2" from "my password is not accepted"."""
    value, link = found["value"], found["link"] or ""
    word = value.rstrip(".,;!?)")
    is_odd = len(word) >= 4 and (re.search(r"[\d_@#$%&*!]|[a-z][A-Z]", word) is not None or word[0] in "\"'")
    is_assigned = link.endswith((":", "=")) or found["name"].endswith((":", "="))
    ends_the_clause = bool(link) and (word != value or found["end"] is not None) and len(word) >= 4
    is_secret = is_odd or ((is_assigned or ends_the_clause) and fold(word) not in _ABOUT_A_PASSWORD)
    if is_secret and not value.startswith(MASK):
        return found["name"] + MASK + (found["end"] or "")
    return found[0]
