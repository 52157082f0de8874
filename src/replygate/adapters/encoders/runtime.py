"""The built models, run on onnxruntime."""

import ctypes
import os
import platform
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import onnxruntime
from safetensors.numpy import load_file
from scipy.special import ndtr

from replygate.adapters.encoders import bases
from replygate.adapters.encoders.tokens import Pieces, WordPieces, mail_ids
from replygate.core.reading.encoder import Floats, Tagged, unit
from replygate.core.reading.language import detect_language

WINDOW, OVERLAP = 224, 48  # in tokens; near the longest mails of training
_KEPT_WORDS = 8192  # of each vocabulary
_FEW = 16  # more texts than this are an import, which may take several cores


@cache
def _sums_overflow(probe: Path) -> bool:
    """Without VNNI, an x86 processor adds each two int8 products in 16 bits, which the largest values exceed."""
    session = onnxruntime.InferenceSession(probe, providers=["CPUExecutionProvider"])
    sums = session.run(None, {"ones": np.ones((1, 8, bases.WIDTH), np.float32)})[0]
    return not np.allclose(sums, bases.WIDTH, rtol=0.01)


class _Embeddings:
    def __init__(self, folder: Path, base: bases.Base) -> None:
        with np.load(folder / f"{base.name}.npz") as tables:
            self._scales, self._places, self._bias = tables["scales"], tables["places"], tables.get("distance_bias")
        self._file, self._width = folder / f"{base.name}.words", self._places.shape[1]
        self._word = lru_cache(_KEPT_WORDS)(self._read_word)

    def inputs(self, ids: list[int]) -> dict[str, Floats]:
        count = len(ids)
        words = np.frombuffer(b"".join(map(self._word, ids)), np.int8).reshape(count, self._width)
        inputs = {"embedded": (words * self._scales[ids, None] + self._places[:count])[None]}
        return inputs if self._bias is None else inputs | {"distance_bias": self._bias[None, :, :count, :count].copy()}

    def _read_word(self, word: int) -> bytes:
        """Read rather than mapped, or the whole table would come to count as this process's memory."""
        with self._file.open("rb", buffering=0) as file:
            file.seek(word * self._width)
            return file.read(self._width)


class _Model:
    """Takes one sequence at a time, so that no text's result depends on its neighbours."""

    def __init__(self, path: Path, embeddings: _Embeddings) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1  # workers are what runs in parallel
        # The cure halves the speed, also of processors that do not need it.
        if _sums_overflow(path.with_name(bases.PROBE)):
            options.add_session_config_entry("session.x64quantprecision", "1")
        self._session = onnxruntime.InferenceSession(path.with_suffix(".onnx"), options, ["CPUExecutionProvider"])
        self._embeddings = embeddings
        self.head = load_file(path.with_suffix(".head"))
        if platform.libc_ver()[0] == "glibc":
            # Loading frees a copy of the weights, which glibc would otherwise keep.
            ctypes.CDLL(None).malloc_trim(0)

    def states(self, ids: list[int]) -> Floats:
        states: Floats = self._session.run(None, self._embeddings.inputs(ids))[0][0]
        return states

    def linear(self, layer: str, inputs: Floats) -> Floats:
        outputs: Floats = inputs @ self.head[f"{layer}.weight"].T + self.head[f"{layer}.bias"]
        return outputs


class LocalEncoder:
    def __init__(self, folder: Path) -> None:
        self.version = folder.name
        self._pieces, self._word_pieces = Pieces(folder / bases.PIECES), WordPieces(folder / bases.WORD_LIST)
        embeddings = {base.name: _Embeddings(folder, base) for base in bases.BASES}
        models = {name: _Model(folder / name, embeddings[base.name]) for name, (base, _) in bases.MODELS.items()}
        self._tagger, self._verifier = models["tagger"], models["verifier"]
        self._multilingual, self._english = models["multilingual"], models["english"]

    def embed(self, texts: Sequence[str]) -> Floats:
        vectors = np.empty((len(texts), 2 * bases.WIDTH), np.float32)
        with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
            for row, vector in enumerate(
                pool.map(self._vector, texts) if len(texts) > _FEW else map(self._vector, texts)
            ):
                vectors[row] = vector
        return vectors

    def tag(self, subject: str, text: str) -> tuple[Tagged, Tagged]:
        heading, body = self._pieces.split(subject), self._pieces.split(text)
        if len(heading.ids) <= OVERLAP:
            heading_logits, body_logits = self._read(heading.ids, body.ids)
        else:
            heading_logits, body_logits = self._read([], heading.ids)[1], self._read([], body.ids)[1]
        return Tagged(subject, heading.offsets, heading_logits), Tagged(text, body.offsets, body_logits)

    def verify(self, scene: str, answer: str) -> Tagged:
        pair = self._pieces.pair(scene, answer)
        states = self._verifier.states(pair.ids)[: 1 + len(pair.offsets)]
        logits = self._verifier.linear("scores", np.tanh(self._verifier.linear("hidden", states)))
        return Tagged(scene, pair.offsets, (logits[0] + logits[1:]) / 2)  # the first token speaks for the whole

    def _vector(self, text: str) -> Floats:
        multilingual = self._multilingual.states(self._pieces.single(text))[0] - self._multilingual.head["centre"]
        english = np.zeros_like(multilingual)
        if detect_language(text) == "en":
            english = self._english.states(self._word_pieces.single(text)).mean(axis=0) - self._english.head["centre"]
        return unit(np.concatenate([unit(multilingual), unit(english)]))

    def _read(self, subject: list[int], text: list[int]) -> tuple[Floats, Floats]:
        """Windows overlap, and each token is taken from the one in which it has context on both sides."""
        starts, kept = range(0, max(len(text) - OVERLAP, 1), WINDOW - OVERLAP), []
        for start in starts:
            hidden = self._tagger.linear("hidden", self._tagger.states(mail_ids(subject, text[start : start + WINDOW])))
            logits = self._tagger.linear("scores", hidden * ndtr(hidden))  # GELU
            if start == 0:
                subject_logits = logits[1 : len(subject) + 1]
            window = logits[len(subject) + 2 : -1]
            kept.append(window[OVERLAP // 2 if start else 0 : None if start == starts[-1] else -OVERLAP // 2])
        return subject_logits, np.concatenate(kept)
