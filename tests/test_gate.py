import base64
import dataclasses
import json
import random

import dagster as dg
import polars as pl
import pytest

from memlens.assets.resources import HomeResource
from memlens.pipelines.assembly import build_definitions
from memlens.pipelines.instance import open_instance
from memlens.quality.gate import rules, suite
from memlens.store.errors import MemlensError
from memlens.store.stages import open_build

BLOB = base64.b64encode(random.Random(1).randbytes(300)).decode()


@pytest.fixture(scope="module")
def gate():
    return suite.Suite()


def reasons(gate, *texts):
    return gate.reasons(
        pl.DataFrame({"text": texts, "machine_reason": None}, {"text": pl.String, "machine_reason": pl.String})
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", ["empty"]),
        ("| --- | --- |", ["empty"]),
        ("<!-- later --> <br/>", ["empty"]),
        ("```json\n```", ["empty"]),
        ("[ ]", ["empty"]),
        ("Ð¿Ñ€Ð¸Ð²ÐµÑ‚ Ð¼Ð¸Ñ€", ["broken_encoding"]),
        ("ZoÃ«â€™s cafÃ© is closed", ["broken_encoding"]),
        ("\ufffd\ufffd\ufffd", ["broken_encoding", "empty"]),
        (BLOB, ["blob"]),
        (f"![x](data:image/png;base64,{BLOB})", ["blob"]),
        (random.Random(1).randbytes(200).hex(), ["blob"]),
        ('user: Conversation info (untrusted metadata):\n```json\n{"a": 1}', ["envelope"]),
        ("Sender: ⟦openclaw:ctx⟧", ["envelope"]),
        ('```json\n{"message_id": "4", "sender": "Ana"}\n```', ["envelope"]),
        (json.dumps(json.dumps({"city": "Ghent", "since": 2024})), ["double_encoded_json"]),
        (json.dumps({"content": json.dumps({"city": "Ghent"})}), ["double_encoded_json"]),
    ],
)
def test_each_rule_gives_its_reason(gate, text, expected):
    assert reasons(gate, text) == [expected]


def test_terse_and_technical_memories_pass(gate):
    good = [
        "42",
        "👍",
        "猫の名前はタマ",
        "SÃO PAULO à côté, ação",
        '{"port": 8140, "hosts": ["a", "b"]}',
        '```sh\ncurl -d "{\\"a\\": 1}" localhost\n```',
        "sha256: " + random.Random(2).randbytes(32).hex(),
        "https://example.com/d/" + BLOB[:90],
        "/srv/shop/releases/current/services/billing/templates/invoice_reminder",
        "Old transcripts start with `Sender (untrusted metadata):` and a fence.",
        "One bad byte \ufffd does not spoil a sentence this long.",
    ]
    assert reasons(gate, *good) == [[]] * len(good)


def test_all_failing_rows_are_reported_not_only_the_first_200(gate):
    assert reasons(gate, *["***"] * 1500) == [["empty"]] * 1500


def test_a_junk_heavy_corpus_is_a_success_with_counts_on_the_check(project):
    dream = "<!-- openclaw:dreaming:light:start -->\n- Candidate: User: hi confidence: 0.00\n<!-- openclaw:dreaming:light:end -->"
    project.write("2026-03-02.md", f"- The boat is named Petrel.\n{dream}\n\n" + f"{BLOB}\n\n" * 9)
    project.run()
    assert project.column("select text from chunks") == ["The boat is named Petrel."]
    assert "Candidate" not in project.memory().get("2026-03-02.md").text
    with open_instance(project.home) as instance:
        key = dg.AssetCheckKey(dg.AssetKey("chunks"), "gate_expectations")
        check = instance.get_latest_asset_check_evaluation_record(key).evaluation
    assert check.passed and check.metadata["blob"].value >= 9 and check.metadata["machine_text"].value == 1


def test_a_rule_that_stops_working_stops_publication(project, monkeypatch):
    project.write("a.md", "First.")
    project.run("index")
    project.write("a.md", "Second.")
    monkeypatch.setattr(
        rules,
        "RULES",
        [dataclasses.replace(r, measure=lambda *_: 0) if r.code == "blob" else r for r in rules.RULES],
    )
    with pytest.raises(MemlensError, match="gate is broken: the rule blob"):
        project.run("index")
    assert project.column("select text from chunks") == ["First."]


def test_a_broken_contract_stops_publication_however_the_snapshot_is_launched(project):
    project.write("a.md", "First.")
    project.run("index")
    with open_build(project.home) as build:
        build.warehouse.execute("update chunks set scope = 'everyone'")
    project.write("b.md", "Second.")
    with pytest.raises(MemlensError, match="chunks breaks its contract: scope is not an allowed value in 1 rows"):
        project.run("index")
    job = build_definitions(HomeResource(path=str(project.home.root))).resolve_job_def("index")
    rest = [dg.AssetKey(name) for name in ("embeddings", "search_index", "snapshot")]
    assert not job.execute_in_process(asset_selection=rest, raise_on_error=False).success
    assert project.column("select text from chunks") == ["First."]
    assert project.run("index", rebuild=True)["embeddings"]["embedded"] == 0
    assert project.column("select text from chunks order by 1") == ["First.", "Second."]
