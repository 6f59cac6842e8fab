"""The ONNX graph of a DeBERTa-v3 classifier, whose attention adds terms for each pair's relative position."""

import numpy as np

from .graph import GraphBuilder


def deberta_logits(graph: GraphBuilder) -> str:
    config = graph.config
    words = graph.lookup("embeddings.word_embeddings.weight", "ids")
    x = graph.add_and_normalise(words, graph.constant(np.zeros(1, np.float32)), "embeddings.LayerNorm")
    positions = _RelativePositions(graph)
    scale = (3 * config["hidden_size"] / config["num_attention_heads"]) ** -0.5
    depth = config["num_hidden_layers"]
    for number in range(depth):
        layer = f"encoder.layer.{number}"
        names = [f"{layer}.attention.self.{part}_proj" for part in ("query", "key", "value")]
        query, key, value = (graph.dense(x, name) for name in names)
        to_position = positions.scores(query, names[1], scale, direction=-1)
        from_position = graph.node("Transpose", positions.scores(key, names[0], scale, direction=1), perm=[0, 1, 3, 2])
        bias = graph.node("Add", to_position, from_position)
        attended = graph.node(
            "MultiHeadAttention",
            query,
            key,
            value,
            "",
            "",
            bias,
            domain="com.microsoft",
            num_heads=config["num_attention_heads"],
            scale=scale,
        )
        if number == depth - 1:
            attended, x = graph.first_token(attended), graph.first_token(x)
        x = graph.after_attention(attended, x, layer)
    pooled = graph.dense(graph.node("ReduceMean", x, axes=[1], keepdims=0), "pooler.dense", exact=True)
    return graph.dense(graph.node("Gelu", pooled, domain="com.microsoft"), "classifier", exact=True)


class _RelativePositions:
    def __init__(self, graph: GraphBuilder) -> None:
        self.graph, config = graph, graph.config
        reach, buckets = config["max_position_embeddings"] - 1, config["position_buckets"]
        # Near distances have a bucket each, and far ones share buckets on a log scale.
        distances, half = np.arange(-reach, reach + 1), buckets // 2
        far = np.ceil(np.log(np.maximum(np.abs(distances), half) / half) / np.log(reach / half) * (half - 1)) + half
        rows = np.where(np.abs(distances) <= half, distances, np.sign(distances) * far).astype(int) + buckets
        table = graph.floats("encoder.rel_embeddings.weight")
        table = (table - table.mean(1, keepdims=True)) / np.sqrt(table.var(1, keepdims=True) + config["layer_norm_eps"])
        table = table * graph.floats("encoder.LayerNorm.weight") + graph.floats("encoder.LayerNorm.bias")
        self.by_distance = table[np.clip(rows, 0, 2 * buckets - 1)]

        self.count = graph.node("Shape", "ids", start=1)
        self.last = graph.node("Sub", self.count, graph.integers(1))
        self.window = (
            graph.node("Sub", graph.integers(reach), self.last),
            graph.node("Add", graph.integers(reach), self.count),
        )
        self.skewed_shape = graph.node("Concat", graph.integers(0, 0), self.count, graph.integers(-1), axis=0)

    def scores(self, x: str, projection: str, scale: float, direction: int) -> str:
        """For each token, a score against its distance to every other: [1, heads, tokens, tokens]."""
        graph, heads = self.graph, self.graph.config["num_attention_heads"]
        projected = self.by_distance[::direction] @ graph.floats(f"{projection}.weight").T + graph.floats(
            f"{projection}.bias"
        )
        table = graph.constant((scale * projected.T.reshape(heads, -1, len(projected))).astype(np.float32))
        by_head = graph.node("Transpose", graph.node("Reshape", x, graph.integers(0, 0, heads, -1)), perm=[0, 2, 1, 3])
        wide = graph.node("MatMul", by_head, graph.node("Slice", table, *self.window, graph.integers(2)))
        # Row i needs the columns from tokens-1-i on. Reading the rows one column shorter shifts each by one.
        flat = graph.node("Reshape", wide, graph.integers(0, 0, -1))
        shifted = graph.node("Slice", flat, self.last, graph.integers(-1), graph.integers(2))
        skewed = graph.node("Reshape", shifted, self.skewed_shape)
        return graph.node("Slice", skewed, graph.integers(0), self.count, graph.integers(3))
