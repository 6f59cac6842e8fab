"""Build an ONNX graph for a BERT-family model straight from its safetensors, without PyTorch."""

import re
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from onnx import TensorProto, helper, numpy_helper

Head = Literal["mean", "cls", "classifier", "inner"]
Precision = Literal["int8", "int7", "int8_blocks", "float32"]
_BLOCK = 128
INNER_LAYERS = (4, 6, 8)
"""The last layers of a search model keep the subject and drop the tone. The head `inner` stops before them."""
FAMILIES = ("bert", "roberta", "xlm-roberta", "deberta-v2")
_FUSED = "com.microsoft"


class GraphBuilder:
    """Collects nodes and weights. Every method returns the name of the value it computes."""

    def __init__(self, weights: Mapping[str, np.ndarray], config: Mapping[str, Any], precision: Precision) -> None:
        self.weights = {re.sub(r"^(?:bert|roberta|deberta)\.", "", name): value for name, value in weights.items()}
        self.config = config
        self.precision = precision
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def constant(self, value: np.ndarray) -> str:
        name = f"c{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value, order="C"), name))
        return name

    def integers(self, *values: int) -> str:
        return self.constant(np.array(values, np.int64))

    def floats(self, name: str) -> np.ndarray:
        return self.weights[name].astype(np.float32)

    def node(self, operator: str, *inputs: str, domain: str = "", **attributes: Any) -> str:
        output = f"v{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [output], domain=domain, **attributes))
        return output

    def lookup(self, name: str, ids: str) -> str:
        # Half precision halves a multilingual vocabulary and moves a cosine by less than 1e-6.
        table = self.constant(self.weights[name].astype(np.float16))
        return self.node("Cast", self.node("Gather", table, ids), to=TensorProto.FLOAT)

    def dense(self, x: str, name: str, exact: bool = False) -> str:
        matrix, bias = self.floats(f"{name}.weight").T, self.constant(self.floats(f"{name}.bias"))
        if exact or self.precision == "float32":
            return self.node("Add", self.node("MatMul", x, self.constant(matrix)), bias)
        if self.precision == "int8_blocks":
            return self.node("Add", self._by_blocks(x, matrix), bias)
        scale = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / (63 if self.precision == "int7" else 127)
        quantised = self.constant(np.round(matrix / scale).astype(np.int8))
        scales = self.constant(scale.astype(np.float32))
        return self.node("DynamicQuantizeMatMul", x, quantised, scales, "", bias, domain=_FUSED)

    def _by_blocks(self, x: str, matrix: np.ndarray) -> str:
        """Each run of activations gets its own scale, so one huge value spoils only its own run."""
        blocks = matrix.T.reshape(matrix.shape[1], -1, _BLOCK)
        scale = np.maximum(np.abs(blocks).max(axis=2), 1e-12) / 127
        quantised = self.constant((np.round(blocks / scale[..., None]) + 128).astype(np.uint8))
        sizes = {"K": matrix.shape[0], "N": matrix.shape[1], "bits": 8, "block_size": _BLOCK, "accuracy_level": 4}
        return self.node("MatMulNBits", x, quantised, self.constant(scale.astype(np.float32)), domain=_FUSED, **sizes)

    def add_and_normalise(self, x: str, skip: str, name: str) -> str:
        gain, bias = (self.constant(self.floats(f"{name}.{part}")) for part in ("weight", "bias"))
        epsilon = float(self.config.get("layer_norm_eps", 1e-12))
        # The fused SkipLayerNormalization is not vectorised on CPUs and is seven times slower.
        return self.node("LayerNormalization", self.node("Add", x, skip), gain, bias, epsilon=epsilon)

    def first_token(self, x: str) -> str:
        return self.node("Gather", x, self.integers(0), axis=1)

    def after_attention(self, attended: str, x: str, layer: str) -> str:
        mixed = self.dense(attended, f"{layer}.attention.output.dense")
        x = self.add_and_normalise(mixed, x, f"{layer}.attention.output.LayerNorm")
        wide = self.node("Gelu", self.dense(x, f"{layer}.intermediate.dense"), domain=_FUSED)
        return self.add_and_normalise(self.dense(wide, f"{layer}.output.dense"), x, f"{layer}.output.LayerNorm")

    def serialise(self, output: str) -> bytes:
        inputs = [
            helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"])
            for name in ("ids", "types", "positions")
        ]
        result = helper.make_tensor_value_info(output, TensorProto.FLOAT, None)
        graph = helper.make_graph(self._nodes, "transformer", inputs, [result], self._constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString()


def bert_output(graph: GraphBuilder, head: Head) -> str:
    """One text in, one vector (or one row of logits) out."""
    config = graph.config
    x = _embed(graph)
    depth, inner = max(INNER_LAYERS) if head == "inner" else config["num_hidden_layers"], []
    for number in range(depth):
        layer = f"encoder.layer.{number}"
        # Only the first token is read after the last layer, so only it is computed there.
        asking = graph.first_token(x) if head in ("cls", "classifier") and number == depth - 1 else x
        query = graph.dense(asking, f"{layer}.attention.self.query")
        key, value = (graph.dense(x, f"{layer}.attention.self.{part}") for part in ("key", "value"))
        heads = config["num_attention_heads"]
        attended = graph.node("MultiHeadAttention", query, key, value, domain=_FUSED, num_heads=heads)
        x = graph.after_attention(attended, asking, layer)
        if number + 1 in INNER_LAYERS:
            inner.append(x)
    pooled = graph.node(
        "ReduceMean", graph.node("Concat", *inner, axis=2) if head == "inner" else x, axes=[1], keepdims=0
    )
    return _classify(graph, pooled) if head == "classifier" else pooled


def _embed(graph: GraphBuilder) -> str:
    is_bert = graph.config["model_type"] == "bert"
    first_position = 0 if is_bert else graph.config["pad_token_id"] + 1
    positions = graph.node("Add", "positions", graph.integers(first_position))
    types = "types" if is_bert else graph.node("Mul", "types", graph.integers(0))
    words = graph.lookup("embeddings.word_embeddings.weight", "ids")
    places = graph.node(
        "Add",
        graph.lookup("embeddings.position_embeddings.weight", positions),
        graph.lookup("embeddings.token_type_embeddings.weight", types),
    )
    return graph.add_and_normalise(words, places, "embeddings.LayerNorm")


def _classify(graph: GraphBuilder, x: str) -> str:
    is_bert = graph.config["model_type"] == "bert"
    hidden, output = ("pooler.dense", "classifier") if is_bert else ("classifier.dense", "classifier.out_proj")
    return graph.dense(graph.node("Tanh", graph.dense(x, hidden, exact=True)), output, exact=True)
