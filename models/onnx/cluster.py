"""Run the local models on a Ray cluster. Each node is sent the prepared model, so it needs no download."""

import importlib.util
import logging
import os
import socket
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...store.errors import MemlensError
from ...store.settings.declared import Ray
from .preparation import PreparedModel

if TYPE_CHECKING:
    import numpy as np

_FILES = ("model.onnx", "tokenizer.json")
_TASKS_PER_CORE, _FEWEST_PER_TASK = 4, 8
_ATTEMPTS = 5
_current: ContextVar["Cluster | None"] = ContextVar("cluster", default=None)
_loaded_on_this_worker: dict[str, Any] = {}


def current() -> "Cluster | None":
    return _current.get()


def batch_size(on_one_machine: int) -> int:
    """Work is saved batch by batch, and a batch must be large enough to keep every core busy."""
    cluster = current()
    return max(on_one_machine, 64 * cluster.cores) if cluster else on_one_machine


def require_reachable(settings: Ray) -> None:
    if not settings.address:
        return
    if not importlib.util.find_spec("ray"):
        raise MemlensError("`ray.address` is set, but Ray is not installed. Run `pip install 'memlens[ray]'`.")
    host, _, port = settings.address.rpartition(":")
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=5).close()
    except OSError as error:
        raise MemlensError(
            f"No Ray cluster answers at {settings.address} ({error.strerror or 'timed out'}). Start one there with "
            f"`ray start --head --port {port}`, and join each other machine, this one too, with "
            f"`ray start --address {settings.address}`. Or remove `ray.address` from the settings."
        ) from None


@contextmanager
def attached(settings: Ray) -> Iterator[None]:
    """Inside it, this thread's models run on the cluster, if the settings name one."""
    require_reachable(settings)
    cluster = Cluster(settings.address, settings.wait_seconds) if settings.address else None
    earlier = current()
    _current.set(cluster)
    try:
        yield
    finally:
        _current.set(earlier)
        if cluster:
            cluster.leave()


class Cluster:
    """It connects at its first work, so a run with nothing to embed or judge never loads Ray."""

    def __init__(self, address: str, wait_seconds: float) -> None:
        self._address, self._wait_seconds = address, wait_seconds
        self._sent: dict[str, Any] = {}

    @cached_property
    def _ray(self) -> Any:
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        import ray

        try:
            ray.init(self._address, log_to_driver=False, logging_level=logging.ERROR, ignore_reinit_error=True)
        except Exception as error:  # Ray raises its own, gRPC's and built-in ones.
            raise MemlensError(
                f"Cannot join the Ray cluster at {self._address}: {_last_line(error)} This machine must be one of its "
                f"nodes (`ray start --address {self._address}`), with the same Ray, Python and token."
            ) from None
        return ray

    @cached_property
    def _task(self) -> Any:
        # By default Ray would prefer the nodes that already hold the model.
        return self._ray.remote(num_cpus=1, max_retries=_ATTEMPTS, scheduling_strategy="SPREAD")(_run_on_worker)

    @property
    def cores(self) -> int:
        return max(1, int(self._ray.cluster_resources().get("CPU", 0)))

    def run(self, model: PreparedModel, inputs: Sequence[Any]) -> "np.ndarray":
        import numpy as np

        if model.key not in self._sent:
            # As arrays, the files are copied to each node once, and its tasks see them without another copy.
            self._sent[model.key] = self._ray.put([np.fromfile(model.folder / name, np.uint8) for name in _FILES])
        step = max(_FEWEST_PER_TASK, -(-len(inputs) // (self.cores * _TASKS_PER_CORE)))
        tasks = pending = [
            self._task.remote(model.weights, model.max_tokens, self._sent[model.key], inputs[start : start + step])
            for start in range(0, len(inputs), step)
        ]
        try:
            while pending:
                done, pending = self._ray.wait(pending, timeout=self._wait_seconds)
                if not done:
                    raise TimeoutError(f"nothing finished in {self._wait_seconds:g} s (`ray.wait_seconds`).")
            return np.concatenate(self._ray.get(tasks))
        except (self._ray.exceptions.RayError, TimeoutError) as error:
            raise MemlensError(
                f"The Ray cluster at {self._address} failed: {_last_line(error)} "
                "Check with `ray status` that it has free cores, and that each node has this version of memlens."
            ) from None

    def leave(self) -> None:
        if "_ray" in vars(self):
            self._ray.shutdown()


def _last_line(error: Exception) -> str:
    return str(error).strip().rpartition("\n")[2][:200].rstrip(".") + "."


def _run_on_worker(weights: str, max_tokens: int, files: list[Any], inputs: Sequence[Any]) -> "np.ndarray":
    from .runtime import Transformer

    if weights not in _loaded_on_this_worker:
        with tempfile.TemporaryDirectory() as folder:
            for name, content in zip(_FILES, files, strict=True):
                (Path(folder) / name).write_bytes(content)
            _loaded_on_this_worker[weights] = Transformer(Path(folder), max_tokens, threads=1)
    return _loaded_on_this_worker[weights].run(inputs)
