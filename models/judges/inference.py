"""The NLI cross-encoder: does one text entail or contradict another?"""

from collections.abc import Sequence

import numpy as np

from ..onnx.preparation import prepare

# Four times the size of nli-deberta-v3-xsmall, but that one tells conflicts from look-alikes far less well.
NLI_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"


def inference_margins(pairs: Sequence[tuple[str, str]], threads: int | None) -> np.ndarray:
    """For each premise and hypothesis: the log-odds of entailment, and of contradiction, against the rest."""
    from ..onnx.dispatch import run

    model = prepare(NLI_MODEL, is_classifier=True)
    distinct = {pair: number for number, pair in enumerate(dict.fromkeys(pairs))}
    logits = run(model, list(distinct), threads).reshape(-1, 3)[[distinct[pair] for pair in pairs]]
    entails, contradicts, neutral = (
        logits[:, model.labels.index(name)] for name in ("entailment", "contradiction", "neutral")
    )
    return np.stack(
        [entails - np.logaddexp(contradicts, neutral), contradicts - np.logaddexp(entails, neutral)], axis=1
    )
