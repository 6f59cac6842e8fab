import json

import pytest

from memlens.analysis.people.senders import FIND_PEOPLE
from memlens.query import UsageError

SAID = [
    "Hi everyone, I'm Ida Brandt and I run the kiln.",
    "Tomas, can you order the clay?",
    "Yes, on Friday.",
    "Okay, that is all.",
]
VTT = "WEBVTT\n\n" + "".join(
    f"00:00:{10 * n:02}.000 --> 00:00:{10 * n + 9:02}.000\n{text}\n\n" for n, text in enumerate(SAID)
)
TURNS = [(0, 20.5, "SPEAKER_00"), (19, 11, "SPEAKER_01"), (31, 1, "SPEAKER_01"), (32, 8, "SPEAKER_02")]
RTTM = "".join(f"SPEAKER call 1 {start} {length} <NA> <NA> {who} <NA> <NA>\n" for start, length, who in TURNS)
SPEAKERS = "select speaker from messages order by path, position"


def test_either_file_may_come_first(project):
    project.write("call.rttm", RTTM)
    assert project.ingest("select reason from sources") == [("no_transcript",)]
    project.write("call.vtt", VTT)
    project.write("other.vtt", VTT.replace("kiln", "wheel"))
    assert project.ingest(SPEAKERS) == [("SPEAKER_00",), ("SPEAKER_01",), ("SPEAKER_02",), (None,)]
    words = [{"word": "a", "start": start, "end": start + length, "speaker": who} for start, length, who in TURNS[:2]]
    project.write(
        "other.json",
        json.dumps({"segments": [{"start": 0, "end": 30, "text": "a", "speaker": "SPEAKER_00", "words": words}]}),
    )
    assert project.ingest(SPEAKERS)[3:] == [("SPEAKER_00",), ("SPEAKER_01",), (None,)]
    project.write("call.rttm", "SPEAKER call 1 soon 3 <NA> <NA> A\n")
    assert project.ingest("select status, reason from sources where path like 'call.%' order by path") == [
        ("failed", "bad_diarization"),
        ("read", "bad_diarization"),
    ]


def test_endings_in_capitals_pair_up_too(project):
    project.write("call.RTTM", RTTM)
    project.write("call.VTT", VTT)
    assert project.ingest(SPEAKERS) == [("SPEAKER_00",), ("SPEAKER_01",), ("SPEAKER_02",)]


def test_whisperx_otter_and_granola_are_read_alone(project):
    project.write(
        "a.json",
        json.dumps({"segments": [{"start": 0.0, "end": 2.0, "text": " We fire on Monday.", "speaker": "SPEAKER_00"}]}),
    )
    project.write(
        "b.txt",
        "Ida Brandt  0:01\r\nThe glaze ran.\r\n\r\nSpeaker 2  1:02:10  \r\nUse less.\r\n\r\nTranscribed by https://otter.ai\r\n",
    )
    said = [
        {"speaker": {"source": side}, "text": side, "start_time": f"2026-03-02T09:0{n}:00Z"}
        for n, side in enumerate(("microphone", "speaker"))
    ]
    project.write(
        "c.json",
        json.dumps(
            {"id": "not_1", "object": "note", "title": "Clay", "transcript": said, "summary_text": "Order more clay."}
        ),
    )
    project.write("d.txt", "Oven log\n\n10:30\nOpened it.\n")
    assert project.ingest("select format from sources order by path") == [
        ("whisper",),
        ("otter",),
        ("granola",),
        ("text",),
    ]
    assert project.ingest("select message_id, speaker, text from messages order by path, position") == [
        ("0:00:00", "SPEAKER_00", "We fire on Monday."),
        ("0:00:01", "Ida Brandt", "The glaze ran."),
        ("1:02:10", "Speaker 2", "Use less."),
        ("0:00:00", "Me", "microphone"),
        ("0:01:00", "Them", "speaker"),
    ]
    assert project.ingest("select text from documents where path = 'c.json#summary'") == [("Order more clay.",)]


def test_a_name_is_proposed_and_holds_only_when_given_and_only_for_that_recording(project):
    for name in ("call", "other"):
        project.write(f"{name}.vtt", VTT.replace("Friday", name))
        project.write(f"{name}.rttm", RTTM)
    project.build(later=[FIND_PEOPLE])
    memory = project.memory()
    first, second, third = project.json("meetings")[:3]
    assert [row["proposed_name"] for row in (first, second, third)] == ["Ida Brandt", "Tomas", None]
    assert "can you order the clay" in second["evidence"][0] and memory.people.proposals().is_empty()
    assert "Ida Brandt" not in project.column(SPEAKERS)
    with pytest.raises(UsageError, match="Unknown speaker"):
        memory.meetings.name_speaker("call.vtt", "SPEAKER_07", "Ida Brandt")
    project.json("meetings", "name", "call.vtt", "SPEAKER_00", "Ida Brandt")
    project.build(later=[FIND_PEOPLE])
    assert project.column(SPEAKERS)[::3] == ["Ida Brandt", "SPEAKER_00"]
    assert memory.people.list().filter(name="Ida Brandt")["messages"].to_list() == [1]
    memory.people.erase("Ida Brandt")
    project.build(later=[FIND_PEOPLE])
    assert project.column("select path from messages where text like '%run the kiln%'") == ["other.vtt"]
