"""An encoder that computes nothing twice, for runs that read the same mail against several catalogs."""

from collections.abc import Sequence

import numpy as np

from replygate.core.reading.encoder import Encoder, Floats, Tagged


class Remembering:
    def __init__(self, encoder: Encoder) -> None:
        self.encoder, self.version = encoder, encoder.version
        self.vectors: dict[str, Floats] = {}
        self.tags: dict[tuple[str, str], tuple[Tagged, Tagged]] = {}
        self.verdicts: dict[tuple[str, str], Tagged] = {}

    def embed(self, texts: Sequence[str]) -> Floats:
        new = [text for text in dict.fromkeys(texts) if text not in self.vectors]
        self.vectors.update(zip(new, self.encoder.embed(new), strict=True))
        return np.array([self.vectors[text] for text in texts])

    def tag(self, subject: str, text: str) -> tuple[Tagged, Tagged]:
        if (subject, text) not in self.tags:
            self.tags[subject, text] = self.encoder.tag(subject, text)
        return self.tags[subject, text]

    def verify(self, scene: str, answer: str) -> Tagged:
        if (scene, answer) not in self.verdicts:
            self.verdicts[scene, answer] = self.encoder.verify(scene, answer)
        return self.verdicts[scene, answer]
