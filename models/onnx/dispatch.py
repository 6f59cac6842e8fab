"""Choose where a model runs."""

from collections.abc import Sequence

import numpy as np

from . import cluster
from .preparation import PreparedModel
from .runtime import load

_FEWEST_TO_SEND = 8


def run(model: PreparedModel, inputs: Sequence[str] | Sequence[tuple[str, str]], threads: int | None) -> np.ndarray:
    """On the cluster that this run is attached to, or else here. A few inputs are not worth sending."""
    attached = cluster.current() if len(inputs) >= _FEWEST_TO_SEND else None
    return attached.run(model, inputs) if attached else load(model, threads).run(inputs)
