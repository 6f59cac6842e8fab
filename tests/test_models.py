import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from huggingface_hub import snapshot_download
from safetensors.numpy import load_file
from scipy.special import erf, softmax

from memlens.models.encoder import Encoder
from memlens.models.onnx.preparation import cache_folder, prepare
from memlens.store.errors import UsageError
from memlens.store.home import Home
from memlens.store.settings.declared import Embedding, Settings

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def encoder_for(model):
    return Encoder.from_settings(Home.locate(), Settings(embedding=Embedding(model=str(model))))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    files = ["config.json", "model.safetensors", "tokenizer.json"]
    return shutil.copytree(snapshot_download(MINILM, allow_patterns=files), tmp_path_factory.mktemp("model") / "mine")


def reference_vector(folder, ids):
    """BERT in plain NumPy at full precision, written apart from the ONNX graph."""
    weights, config = (
        load_file(folder / "model.safetensors"),
        json.loads((folder / "config.json").read_text()),
    )

    def dense(x, name):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(x, name):
        return (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True) * weights[f"{name}.weight"] + weights[
            f"{name}.bias"
        ]

    word, place, kind = (weights[f"embeddings.{name}_embeddings.weight"] for name in ("word", "position", "token_type"))
    x = norm(word[ids] + place[: len(ids)] + kind[0], "embeddings.LayerNorm")
    for layer in (f"encoder.layer.{number}" for number in range(config["num_hidden_layers"])):
        q, k, v = (
            dense(x, f"{layer}.attention.self.{p}").reshape(len(ids), 12, -1).swapaxes(0, 1)
            for p in ("query", "key", "value")
        )
        mixed = (softmax(q @ k.swapaxes(1, 2) / q.shape[-1] ** 0.5, -1) @ v).swapaxes(0, 1).reshape(x.shape)
        x = norm(x + dense(mixed, f"{layer}.attention.output.dense"), f"{layer}.attention.output.LayerNorm")
        wide = dense(x, f"{layer}.intermediate.dense")
        x = norm(
            x + dense(wide * (1 + erf(wide / 2**0.5)) / 2, f"{layer}.output.dense"),
            f"{layer}.output.LayerNorm",
        )
    return x.mean(0) / np.linalg.norm(x.mean(0))


def test_a_local_folder_matches_full_precision(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("MEMLENS_MODELS", str(tmp_path))
    encoder, text = encoder_for(folder), "Mira fires her kiln at cone 6 every other Friday."
    assert encoder.embed_passages([text])[0] @ reference_vector(folder, encoder.tokenizer().encode(text).ids) > 0.99


def test_a_vector_does_not_depend_on_its_neighbours():
    encoder = encoder_for("intfloat/e5-small-v2")
    assert (encoder.query_prefix, encoder.passage_prefix) == ("query: ", "passage: ")
    assert (encoder.embed_passages(["one"])[0] == encoder.embed_passages(["LOUD " * 80, "one"])[1]).all()


def test_the_multilingual_model_matches_across_languages():
    encoder = encoder_for("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")
    cat, katze, tax = encoder.embed_passages(["The cat is asleep.", "Die Katze schläft.", "The tax is due."])
    assert cat @ katze > 0.8 > 0.4 > cat @ tax


def test_a_folder_that_is_no_model_says_what_it_lacks(tmp_path):
    with pytest.raises(UsageError, match="does not exist"):
        encoder_for(tmp_path / "nothing")
    (tmp_path / "config.json").write_text("{}")
    with pytest.raises(UsageError, match=r"lacks model\.safetensors, tokenizer\.json"):
        encoder_for(tmp_path)


def test_offline_a_cached_model_works_and_another_says_what_to_do():
    encoder_for(MINILM)
    script = "import sys; from memlens.models.onnx.preparation import prepare; prepare(sys.argv[1])"

    def offline(name):
        environment = os.environ | {"HF_HUB_OFFLINE": "1"}
        return subprocess.run([sys.executable, "-c", script, name], env=environment, capture_output=True, text=True)

    assert offline(MINILM).returncode == 0
    assert "name that folder in the settings" in offline("nobody/nothing").stderr


def test_running_a_model_leaves_no_device_id_for_telemetry(tmp_path):
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_", "CI"))}
    environment |= {"HOME": str(tmp_path), "MEMLENS_MODELS": str(cache_folder())}
    prepare(MINILM)
    program = f"from memlens.models.onnx.dispatch import run; from memlens.models.onnx.preparation import prepare; run(prepare({MINILM!r}), ['a'], 1)"
    subprocess.run([sys.executable, "-c", program], env=environment, check=True)
    assert list(tmp_path.iterdir()) == []
