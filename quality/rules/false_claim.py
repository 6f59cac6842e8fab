from collections.abc import Iterator

from ...analysis.usage.note_lines import SAVED_FROM
from ..linter.transcripts import Transcripts, place_of
from . import Finding, excerpt, rule

_CLAIMS = """select m.*, m.corpus || ':' || m.path || ':' || line as citation, coalesce(sent_at, event_time) as said_at, working_folder
    from messages m join documents using (document_id)
    where m.agent = $agent and role = 'assistant' and not is_machine and regexp_matches(m.text, '(?i)memory|notes|[A-Z]\\.md')
        and document_id in (select document_id from tool_calls where outcome != 'unknown') order by said_at"""


@rule("unsaved_instruction", "lead", weight=56, reads="transcripts")
def false_claim(record: Transcripts) -> Iterator[Finding]:
    """The agent said that it had saved something, and it had written nothing in that conversation."""
    from ...models.judges.instructions import claimed_save

    covered = {(one["document_id"], one["position"]) for one in record.instructions if one["status"] != "saved"}
    query = """select max(position) as position from messages
        where agent = $agent and document_id = $document and role = 'user' and position < $position"""
    for reply in record.rows(_CLAIMS):
        if not (claim := claimed_save(reply["text"])) or record.could_have_saved(reply):
            continue
        (asked,) = record.rows(query, document=reply["document_id"], position=reply["position"])
        is_about_earlier = any(
            event["action"] in ("write", "edit") and event["outcome"] == "ok" and event["position"] < reply["position"]
            for event in record.events
            if event["document_id"] == reply["document_id"]
        )
        if (reply["document_id"], asked["position"]) in covered or not record.files.covers(reply["working_folder"]):
            continue
        if record.notes.nearest(claim)[1] < SAVED_FROM and not is_about_earlier:
            yield Finding(
                cause="The agent said that it had saved something, and had not",
                evidence=f"On {reply['said_at']:%Y-%m-%d} it said {excerpt(claim)}, and wrote nothing in that turn.",
                suggested_fix=f"Read the turn with `memlens get {reply['citation']}`, and write down what it was about.",
                place=place_of(reply),
                turns=[reply["citation"]],
                about=reply["message_key"],
            )
