"""Comparing text without regard to case, accents or spacing."""

import re
import unicodedata

_PLAIN = str.maketrans(
    {"’": "'", "‘": "'", "“": '"', "”": '"', "–": "-", "—": "-", "‑": "-", "ł": "l", "ø": "o", "æ": "ae"}
)


def fold(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.casefold().translate(_PLAIN))
    return " ".join("".join(char for char in letters if unicodedata.category(char) not in ("Mn", "Cf")).split())


def sentences(text: str) -> list[str]:
    """A full stop ends a sentence only before a capital, and not after a day of the month, as in "5. Mai"."""
    parts = re.split(r"(?<=[.!?])(?<!\b\d\.)(?<!\b\d\d\.) +(?=[^\sa-zà-ÿ\d])|\n", text)
    return [part.strip() for part in parts if part.strip()]


def mentions(folded_text: str, phrase: str) -> bool:
    """Whether the phrase occurs, also inflected or in a compound: allergy finds allergic and Nussallergie."""
    phrase = fold(phrase.replace("_", " ")).strip(".!?\"'") or phrase
    if len(phrase) < 5 and phrase.isascii():
        return re.search(rf"(?<!\w){re.escape(phrase)}(?:s|es|ed|ing)?(?!\w)", folded_text) is not None
    stem = re.sub(r"(?<=\w{5})(?:ies|es|[yes])$", "", phrase)
    boundary = r"(?<!\w)" if len(stem) < 6 and stem.isascii() else ""
    return re.search(boundary + re.escape(stem), folded_text) is not None


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())
