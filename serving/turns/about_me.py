"""`/me`: a sender sees, corrects and deletes their own preferences, and nothing else."""

import re

from ...analysis.people.directory import Person, visible_people
from ...query import Memory
from ...query.memory import reader_of
from ...store.errors import MemlensError
from .audience import Context
from .sessions import Caller, Sessions

_MOST_SHOWN = 40
_HOW = "Send /me delete ID to remove one, or /me correct ID NEW TEXT to change it."


def about_me(sessions: Sessions, caller: Caller, context: Context, text: str) -> str:
    """Their words in a direct chat are private, so this reads as the owner would, and keeps to what is theirs."""
    allowed = sessions.settings.hosts.command_allow_list
    if context.chat_type() != "direct" or (allowed and not context.is_sender_in(allowed)):
        return "/me is refused: it works only in a direct chat, and for senders in `hosts.command_allow_list` if there is one."
    try:
        memory = sessions.memory(caller.agent, "owner")
        directory = reader_of(memory).view().derived(visible_people)
        person = directory.sender(caller.sender_id, caller.channel, None) if caller.sender_id else None
        return _answer(memory, person, text.strip()) if person else "I hold no preference of yours."
    except MemlensError as error:
        return str(error) if caller.audience == "owner" else "memlens cannot do that here."


def _answer(memory: Memory, person: Person, text: str) -> str:
    own = memory.preferences.list(person.person_id, only_their_own=True)
    if not text:
        lines = []
        for (category,), rows in own.head(_MOST_SHOWN).partition_by("category", as_dict=True).items():
            lines += [f"{str(category).capitalize()}:"]
            lines += [
                f'- "{row["text"]}" ({row["said_at"]:%Y-%m-%d}, {row["preference_id"]})' for row in rows.to_dicts()
            ]
        return "\n".join([*lines, _HOW]) if lines else "I hold no preference of yours."
    match = re.fullmatch(r"(?is)delete (\w+)|correct (\w+)\s+(.+)", text)
    if not match or (match[1] or match[2]) not in own["preference_id"]:
        return f"{_HOW} /me alone lists the ids."
    if match[1]:
        memory.preferences.delete(person.person_id, match[1])
        return "Deleted. memlens no longer serves it."
    memory.preferences.correct(person.person_id, match[2], match[3])
    return "Corrected."
