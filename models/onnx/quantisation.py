"""Choose how far a model can be quantised on this processor.

It runs as a process of its own, which gives back the gigabyte or two that building a graph takes.
"""

import json
import sys
from pathlib import Path
from typing import cast

import numpy as np
from safetensors.numpy import load_file

from .deberta import deberta_logits
from .graph import GraphBuilder, Head, Precision, bert_output
from .runtime import load_tokenizer, open_session, run_one

_PROBES = (
    "The ferry leaves at 07:40, so book a taxi the night before.",
    "def area(radius): return 3.14159 * radius ** 2",
    "She said the invoice had been paid twice, and asked whether the bank could return one payment.",
)
_MIN_COSINE = 0.99


def fastest_faithful_graph(origin: Path, head: Head) -> bytes:
    """Full-range int8 overflows on AVX2 without VNNI, so each choice is compared with full precision."""
    weights, config = load_file(origin / "model.safetensors"), json.loads((origin / "config.json").read_bytes())
    if config["model_type"] == "deberta-v2":
        # A few of DeBERTa's activations are so large that one scale for a whole text ruins its answers.
        graph = GraphBuilder(weights, config, "int8_blocks")
        return graph.serialise(deberta_logits(graph))
    tokenizer = load_tokenizer(origin)
    probes = [tokenizer.encode(text, _PROBES[0] if head == "classifier" else None) for text in _PROBES]

    def build(precision: Precision) -> bytes:
        graph = GraphBuilder(weights, config, precision)
        return graph.serialise(bert_output(graph, head))

    def outputs(graph: bytes) -> np.ndarray:
        session = open_session(graph)
        rows = np.array([run_one(session, probe.ids, probe.type_ids) for probe in probes])
        rows = rows.reshape(1, -1) if head == "classifier" else rows
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)

    expected = outputs(build("float32"))
    for precision in ("int8", "int7"):
        if (outputs(graph := build(precision)) * expected).sum(axis=1).min() >= _MIN_COSINE:
            return graph
    return build("float32")


if __name__ == "__main__":
    sys.stdout.buffer.write(fastest_faithful_graph(Path(sys.argv[1]), cast(Head, sys.argv[2])))
