"""Text as token ids."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sentencepiece import SentencePieceProcessor

START, END, UNKNOWN = 0, 2, 3
TEXT_TOKENS = 224  # of a text that is embedded or verified: about one passage
SCENE_TOKENS = 192
_WORD = re.compile(r"[^\W_]{1,40}|\S")


@dataclass(frozen=True)
class Tokens:
    ids: list[int]
    offsets: list[tuple[int, int]]


class Pieces:
    """XLM-R's vocabulary, which the multilingual models share."""

    def __init__(self, file: Path) -> None:
        self._pieces = SentencePieceProcessor(model_proto=file.read_bytes())

    def split(self, text: str) -> Tokens:
        found = self._pieces.encode(text.encode(errors="replace").decode(), return_type="offset_mapping")
        # XLM-R puts one more special token before the vocabulary than sentencepiece does.
        return Tokens([piece + 1 if piece else UNKNOWN for piece in found["ids"]], found["offsets"])

    def single(self, text: str) -> list[int]:
        return [START, *self.split(text).ids[:TEXT_TOKENS], END]

    def pair(self, scene: str, answer: str) -> Tokens:
        """The offsets are those of the scene's tokens, which follow the first id."""
        asked, answered = self.split(scene), self.split(answer).ids[:TEXT_TOKENS]
        return Tokens([START, *asked.ids[:SCENE_TOKENS], END, END, *answered, END], asked.offsets[:SCENE_TOKENS])


class WordPieces:
    """The English model's vocabulary: lower case, no accents, and the longest known piece first."""

    def __init__(self, file: Path) -> None:
        self._ids = {piece: place for place, piece in enumerate(file.read_text("utf-8").split("\n"))}

    def single(self, text: str) -> list[int]:
        letters = unicodedata.normalize("NFD", text.lower())
        words = _WORD.findall("".join(letter for letter in letters if not unicodedata.combining(letter)))
        return [START, *[piece for word in words[:TEXT_TOKENS] for piece in self._split(word)][:TEXT_TOKENS], END]

    def _split(self, word: str) -> Iterator[int]:
        prefix = ""
        while word:
            size = next((size for size in range(len(word), 0, -1) if prefix + word[:size] in self._ids), len(word))
            yield self._ids.get(prefix + word[:size], self._ids["[UNK]"])
            word, prefix = word[size:], "##"


def mail_ids(subject: list[int], text: list[int]) -> list[int]:
    return [START, *subject, END, *text, END]
