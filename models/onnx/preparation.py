"""Fetch a model once and turn it into an int8 ONNX graph in the user's cache. After that no network is needed."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

import platformdirs

from ...store.errors import MemlensError, UsageError
from ...store.hashing import digest

GRAPH_VERSION = 1
_REQUIRED = ("config.json", "model.safetensors", "tokenizer.json")
_OPTIONAL = (
    "1_Pooling/config.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
    "modules.json",
)


@dataclass(frozen=True)
class PreparedModel:
    name: str
    key: str
    weights: str
    """A hash of what decides its output, which is the same wherever it was fetched from."""
    max_tokens: int
    dimension: int
    labels: list[str]
    query_prefix: str
    passage_prefix: str

    @property
    def folder(self) -> Path:
        return cache_folder() / self.key


def cache_folder() -> Path:
    return Path(os.environ.get("MEMLENS_MODELS") or platformdirs.user_cache_path("memlens") / "models")


def cached(key: str) -> PreparedModel | None:
    try:
        return PreparedModel(**json.loads((cache_folder() / key / "model.json").read_text()))
    except FileNotFoundError:
        return None


def prepare(
    name: str, is_classifier: bool = False, relative_to: Path = Path(), is_inner: bool = False
) -> PreparedModel:
    """`name` is a local folder or a Hugging Face model. This reads one small file when the model is cached."""
    key, local = _locate(name, is_classifier, relative_to, is_inner)
    return cached(key) or _convert(name, key, local or _download(name), is_classifier, is_inner)


def is_prepared(name: str, is_classifier: bool, relative_to: Path, is_inner: bool) -> bool:
    model = cached(_locate(name, is_classifier, relative_to, is_inner)[0])
    return bool(model and (model.folder / "model.onnx").exists())


def _locate(name: str, is_classifier: bool, relative_to: Path, is_inner: bool) -> tuple[str, Path | None]:
    """Its key in the cache, and its folder if it is a local one."""
    local = relative_to / Path(name).expanduser()
    if not local.is_dir() and (name.startswith(("/", ".", "~")) or name.count("/") > 1):
        raise UsageError(f"The model folder {local} does not exist.")
    files = [local / file for file in _REQUIRED + _OPTIONAL] if local.is_dir() else []
    states = [(str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.exists()]
    return digest(states or name, "inner" if is_inner else is_classifier, GRAPH_VERSION), local if files else None


@cache  # One download can give two graphs.
def _download(name: str) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    from huggingface_hub import snapshot_download

    print(f"Fetching the model {name}. This happens once.", file=sys.stderr)
    try:
        return Path(str(snapshot_download(name, allow_patterns=[*_REQUIRED, *_OPTIONAL])))
    except Exception as error:  # The hub client raises its own errors and its HTTP library's.
        raise MemlensError(
            f"Could not download {name} from huggingface.co ({type(error).__name__}). Check the name and the "
            f"connection, or put its {', '.join(_REQUIRED)} in a folder and name that folder in the settings."
        ) from None


def _convert(name: str, key: str, origin: Path, is_classifier: bool, is_inner: bool) -> PreparedModel:
    from .graph import FAMILIES

    if missing := [file for file in _REQUIRED if not (origin / file).exists()]:
        raise UsageError(f"The model {name} lacks {', '.join(missing)}.")
    config = _json(origin / "config.json")
    pooling = _json(origin / "1_Pooling/config.json")
    extra_layers = any("Dense" in module["type"] for module in _json(origin / "modules.json"))
    if config.get("model_type") not in FAMILIES or config.get("hidden_act") != "gelu" or extra_layers:
        raise UsageError(f"Cannot run {name}: only plain {', '.join(FAMILIES)} encoders are supported.")
    uses_cls = pooling.get("pooling_mode_cls_token") or pooling.get("pooling_mode") == "cls"
    head = "classifier" if is_classifier else "inner" if is_inner else "cls" if uses_cls else "mean"
    with (origin / "model.safetensors").open("rb") as file:
        weights = digest(hashlib.file_digest(file, "sha256").hexdigest(), head, GRAPH_VERSION)
    limit = config["max_position_embeddings"] - (2 if "roberta" in config["model_type"] else 0)
    limit = min(limit, _json(origin / "sentence_bert_config.json").get("max_seq_length") or limit)
    labels = [label.lower() for _, label in sorted(config.get("id2label", {}).items())]
    model = PreparedModel(name, key, weights, limit, config["hidden_size"], labels, *_prefixes(name, origin, config))
    cache_folder().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache_folder()) as scratch:
        draft = Path(scratch) / "model"
        draft.mkdir()
        with (draft / "model.onnx").open("wb") as graph:
            command = [sys.executable, "-m", f"{__package__}.quantisation", str(origin), head]
            built = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=graph, stderr=subprocess.PIPE, text=True)
        if built.returncode:
            cause = built.stderr.strip().rpartition("\n")[2][:200] or f"exit code {built.returncode}"
            raise MemlensError(
                f"Cannot prepare {name}: {cause}. Check that its files are whole and of a supported kind."
            )
        (draft / "model.json").write_text(json.dumps(asdict(model)))
        shutil.copyfile(origin / "tokenizer.json", draft / "tokenizer.json")
        try:
            draft.rename(model.folder)
        except OSError:
            if cached(key) is None:  # Otherwise another process prepared it first.
                raise
    return model


def _prefixes(name: str, origin: Path, config: dict[str, Any]) -> tuple[str, str]:
    prompts = _json(origin / "config_sentence_transformers.json").get("prompts") or {}
    if prompts.get("query"):
        return prompts["query"], prompts.get("passage") or prompts.get("document") or ""
    # e5 was trained with prefixes, but says so only in its model card.
    names = f"/{'/'.join(Path(name).parts[-3:])} {config.get('_name_or_path', '')}".lower()
    return ("query: ", "passage: ") if "/e5-" in names or "-e5-" in names else ("", "")


def _json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
