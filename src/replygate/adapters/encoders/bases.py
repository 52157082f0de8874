"""The public models that ours are fine-tuned from, and how their weights are laid out."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

WEIGHTS, PIECES, WORD_LIST = "model.safetensors", "sentencepiece.bpe.model", "vocab.txt"
PROBE = "probe.onnx"
HEADS, EPSILON = 12, 1e-5
FIRST_POSITION = 2  # positions are counted from after the padding id
WIDTH = 768  # of both matchers
TAGGER_LAYERS = 9  # the base's last layers serve retrieval alone

# Each matrix that an adapter changes, and the base's matrices that it stacks.
MATRICES = {
    "attend": ("attention.self.query", "attention.self.key", "attention.self.value"),
    "mix": ("attention.output.dense",),
    "widen": ("intermediate.dense",),
    "narrow": ("output.dense",),
}
_MPNET_NAMES = {
    "self.query": "attn.q",
    "self.key": "attn.k",
    "self.value": "attn.v",
    "attention.output.dense": "attention.attn.o",
    "attention.output.LayerNorm": "attention.LayerNorm",
}


@dataclass(frozen=True)
class Base:
    repository: str
    revision: str
    digests: dict[str, str]  # the SHA-256 of each file that is needed
    prefix: str = ""  # of its tensors' names
    mpnet: bool = False  # else XLM-R; MPNet has no token types, and biases attention by distance

    @property
    def name(self) -> str:
        return self.repository.partition("/")[2]

    def tensor_name(self, name: str) -> str:
        """This model's name for what XLM-R calls `name`."""
        for theirs, ours in _MPNET_NAMES.items() if self.mpnet else ():
            name = name.replace(theirs, ours)
        return self.prefix + name

    def download(self, file: str) -> Path:
        from huggingface_hub import hf_hub_download

        return Path(hf_hub_download(self.repository, file, revision=self.revision))


MULTILINGUAL = Base(
    "ibm-granite/granite-embedding-278m-multilingual",
    "a9cb5338491faf32b73dd17b714a31821c021bbf",
    {
        WEIGHTS: "b522423ae15d1a6fd48c55ef4f599c0c2c0737603da94e4b4815760c2c06ebac",
        PIECES: "cfc8146abe2a0488e9e2a0c56de7952f7c11ab059eca145a0a727afce0db2865",
    },
)
ENGLISH = Base(
    "sentence-transformers/all-mpnet-base-v2",
    "e8c3b32edf5434bc2275fc9bab85f82640a19130",
    {
        WEIGHTS: "78c0197b6159d92658e319bc1d72e4c73a9a03dd03815e70e555c5ef05615658",
        WORD_LIST: "dbd90cb94e2247bd4d4ccaecbf616d2290e66691d7d5e5bb81f063c2d0649ada",
    },
    mpnet=True,
)
RERANKER = Base(
    "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1",
    "1427fd652930e4ba29e8149678df786c240d8825",
    {WEIGHTS: "5daeca2481a76b5976a2bdc32f0a78532b6716da4f8cd3ff59460ef8d2f359b4"},
    prefix="roberta.",
)
BASES = (MULTILINGUAL, ENGLISH, RERANKER)
# Each of our models, with its base and the number of layers that it keeps.
MODELS = {
    "tagger": (MULTILINGUAL, TAGGER_LAYERS),
    "multilingual": (MULTILINGUAL, 12),
    "english": (ENGLISH, 12),
    "verifier": (RERANKER, 12),
}


def distance_buckets(length: int) -> NDArray[np.intp]:
    """MPNet's row of attention biases for each two tokens: exact when near, logarithmic when far."""
    behind = np.arange(length)[:, None] - np.arange(length)
    distance = np.abs(behind)
    far = np.minimum(8 + (2 * np.log2(np.maximum(distance, 8) / 8)).astype(np.intp), 15)
    buckets: NDArray[np.intp] = np.where(distance < 8, distance, far) + 16 * (behind < 0)
    return buckets
