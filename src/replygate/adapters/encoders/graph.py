"""Merges an adapter into its base model, and writes the result as an int8 ONNX graph."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  (teaches numpy bfloat16, in which one base is stored)
import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from safetensors import safe_open

from replygate.adapters.encoders import bases
from replygate.adapters.encoders.tokens import TEXT_TOKENS
from replygate.core.reading.encoder import Floats

_WORDS = "embeddings.word_embeddings.weight"
_WORDS_AT_ONCE = 8192


class Checkpoint:
    """A base's weights. The file is opened for each tensor, so that it never counts as our memory as a whole."""

    def __init__(self, file: Path, base: bases.Base) -> None:
        self.file, self.base = file, base

    def tensor(self, name: str, rows: slice = slice(None)) -> Floats:
        with safe_open(self.file, "np") as file:
            return np.array(file.get_slice(self.base.tensor_name(name))[rows], np.float32)

    def length(self, name: str) -> int:
        with safe_open(self.file, "np") as file:
            return int(file.get_slice(self.base.tensor_name(name)).get_shape()[0])


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def add(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        output = f"node{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, values: NDArray[Any]) -> str:
        self.constants.append(numpy_helper.from_array(values, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def product(self, states: str, weight: Floats, bias: Floats) -> str:
        values, scales = _quantized(weight)
        return self.add("DynamicQuantizeMatMul", states, values.T, scales, "", bias, domain="com.microsoft")

    def save(self, inputs: list[onnx.ValueInfoProto], output: str, file: Path) -> None:
        body = helper.make_graph(self.nodes, file.stem, inputs, [_floats(output, 3)], self.constants)
        operators = [helper.make_opsetid("", 18), helper.make_opsetid("com.microsoft", 1)]
        onnx.save(helper.make_model(body, opset_imports=operators, ir_version=9), file)


class _Transformer(_Graph):
    def __init__(self, checkpoint: Checkpoint, adapter: Mapping[str, Floats]) -> None:
        super().__init__()
        self.tensor, self.adapter = checkpoint.tensor, adapter
        self.biases = ("", "", "distance_bias") if checkpoint.base.mpnet else ()

    def norm(self, states: str, name: str) -> str:
        weight, bias = self.tensor(f"{name}.LayerNorm.weight"), self.tensor(f"{name}.LayerNorm.bias")
        return self.add("LayerNormalization", states, weight, bias, epsilon=bases.EPSILON)

    def linear(self, states: str, layer: int, matrix: str) -> str:
        parts = [f"encoder.layer.{layer}.{part}" for part in bases.MATRICES[matrix]]
        weight, bias = (
            np.concatenate([self.tensor(f"{part}.{kind}") for part in parts]) for kind in ("weight", "bias")
        )
        if (name := f"layers.{layer}.{matrix}") + ".up" in self.adapter:
            weight += self.adapter[f"{name}.up"] @ self.adapter[f"{name}.down"]
        return self.product(states, weight, bias)

    def layer(self, states: str, number: int) -> str:
        name, parts = f"encoder.layer.{number}", [f"{part}{number}" for part in ("query", "key", "value")]
        stacked = self.linear(states, number, "attend")
        self.nodes.append(helper.make_node("Split", [stacked], parts, axis=-1, num_outputs=3))
        attended = self.add("MultiHeadAttention", *parts, *self.biases, num_heads=bases.HEADS, domain="com.microsoft")
        states = self.norm(self.add("Add", states, self.linear(attended, number, "mix")), f"{name}.attention.output")
        wide = self.add("Gelu", self.linear(states, number, "widen"), domain="com.microsoft")
        return self.norm(self.add("Add", states, self.linear(wide, number, "narrow")), f"{name}.output")


def write_graph(checkpoint: Checkpoint, adapter: Mapping[str, Floats], layers: int, file: Path) -> None:
    graph = _Transformer(checkpoint, adapter)
    states = graph.norm("embedded", "embeddings")
    for number in range(layers):
        states = graph.layer(states, number)
    inputs = [_floats("embedded", 3), *([_floats("distance_bias", 4)] if graph.biases else [])]
    graph.save(inputs, states, file)


def write_probe(file: Path) -> None:
    """Sums a row of ones, which int8 holds as its largest values."""
    graph, ones = _Graph(), np.ones((bases.WIDTH, bases.WIDTH), np.float32)
    graph.save([_floats("ones", 3)], graph.product("ones", ones, 0 * ones[0]), file)


def write_embeddings(checkpoint: Checkpoint, folder: Path) -> None:
    """Apart from the graph: most words are never met, so they stay on disk."""
    scales, count = [], checkpoint.length(_WORDS)
    with (folder / f"{checkpoint.base.name}.words").open("wb") as file:
        for start in range(0, count, _WORDS_AT_ONCE):
            values, scale = _quantized(checkpoint.tensor(_WORDS, slice(start, min(start + _WORDS_AT_ONCE, count))))
            file.write(values.tobytes())
            scales.append(scale)
    places = checkpoint.tensor("embeddings.position_embeddings.weight")[bases.FIRST_POSITION :]
    tables: dict[str, Any] = {"scales": np.concatenate(scales), "places": places}
    if checkpoint.base.mpnet:
        biases = checkpoint.tensor("encoder.relative_attention_bias.weight")
        tables["distance_bias"] = biases[bases.distance_buckets(TEXT_TOKENS + 2)].transpose(2, 0, 1)
    else:
        places += checkpoint.tensor("embeddings.token_type_embeddings.weight")[0]
    np.savez(folder / f"{checkpoint.base.name}.npz", **tables)


def _quantized(rows: Floats) -> tuple[NDArray[np.int8], Floats]:
    scales = np.maximum(np.abs(rows).max(axis=1), 1e-8) / np.float32(127)
    return np.rint(rows / scales[:, None]).astype(np.int8), scales


def _floats(name: str, dimensions: int) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [None] * dimensions)
