"""Give hints within a deadline, and remember in the journal what each conversation was told."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from datetime import datetime

from ..analysis.knowledge.strength import record_uses
from ..analysis.people.introductions import Sender, introduction
from ..analysis.search.hints import Hints, Turn, choose_hints, only_person, subjects_of
from ..analysis.view import View
from ..store.access import Access
from ..store.errors import MemlensError
from ..store.hashing import digest
from ..store.home import Home
from ..store.journal.database import Journal, insert, timestamp
from ..store.settings.file import load_settings


def hints_for_turn(
    home: Home,
    access: Access,
    open_view: Callable[[], View],
    turn: Turn,
    turn_id: str | None,
    sender: Sender | None,
) -> Hints:
    """Never raises: a host calls this before every turn, and a fault here must not cost it the turn."""
    thread, journal = digest(access.agent, access.audience, turn.conversation_id), Journal(home, wait_seconds=0.5)

    def work() -> tuple[int, Hints]:
        view = open_view()
        number, last_turn_at = _place_in_thread(journal, thread, turn_id)
        query = "select subject from hints_given where thread = ? and number < ? and number >= ?"
        cooling = {
            row["subject"] for row in journal.rows(query, thread, number, number - view.settings.hints.cooldown_turns)
        }
        if last_turn_at is None:
            query = (
                "select max(sent_at) from messages where conversation_id = ? and role = 'assistant' and not is_machine"
            )
            last_turn_at = view.frame(query, [turn.conversation_id]).item()
        return number, choose_hints(view, replace(turn, last_turn_at=last_turn_at, cooling=cooling, blurb=blurb))

    blurb = ""
    try:
        # It needs no model, so it does not wait on the deadline, and is given even if the rest fails.
        blurb = introduction(open_view(), journal, thread, sender, turn_id) if sender else ""
        number, hints = _within(load_settings(home).hints.deadline_seconds, work)
        with journal.writing() as connection:
            row = {
                "thread": thread,
                "number": number,
                "turn_id": turn_id and digest(turn_id),
                "at": timestamp(turn.now),
            }
            insert(connection, "hint_turns", row, "insert or ignore")
            connection.execute("delete from hint_turns where thread = ? and number < ?", (thread, number - 20))
            for subject in subjects_of(hints):
                insert(
                    connection,
                    "hints_given",
                    {"thread": thread, "subject": subject, "number": number},
                    "replace",
                )
        record_uses(home, (hit.item_id for hit in hints.memories))
    except TimeoutError:
        return only_person(blurb, "No hint: the deadline passed.")
    except Exception as error:
        return only_person(blurb, f"No hint: {error if isinstance(error, MemlensError) else type(error).__name__}")
    return hints


def _place_in_thread(journal: Journal, thread: str, turn_id: str | None) -> tuple[int, datetime | None]:
    """This turn's number, and the time of the one before. A retry keeps its number."""
    turns = journal.rows("select * from hint_turns where thread = ? order by number", thread)
    retried = next((turn["number"] for turn in turns if turn_id and turn["turn_id"] == digest(turn_id)), None)
    number = retried or (turns[-1]["number"] + 1 if turns else 1)
    earlier = [turn["at"] for turn in turns if turn["number"] < number]
    return number, datetime.fromisoformat(earlier[-1]) if earlier else None


def _within(seconds: float, work: Callable[[], tuple[int, Hints]]) -> tuple[int, Hints]:
    """Work that is late goes on in the background, so a slow first call still warms the models for the next."""
    outcome: Future[tuple[int, Hints]] = Future()

    def attempt() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=attempt, name="memlens-hints").start()
    return outcome.result(seconds)
