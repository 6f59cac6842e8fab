"""Turn what the owner said into cards, where the owner allows that."""

from ...query.memory import reader_of
from .sessions import Sessions


def capture_cards(sessions: Sessions) -> None:
    """Accept the proposals that a run made from the owner's own words. Anybody else's stay proposals."""
    if sessions.settings.hosts.capture != "cards":
        return
    for agent in {agent for agent, _ in list(sessions.owners_words)}:
        said = [" ".join(text.split()) for to, text in list(sessions.owners_words) if to == agent]
        memory = sessions.memory(agent, "owner")
        for proposal in memory.cards.proposals().filter(origin="chat").to_dicts():
            chunks = reader_of(memory).view().chunks(proposal["chunk_ids"][:1])
            if chunks and any(" ".join(chunks[0]["text"].split()) in text for text in said):
                memory.cards.accept(proposal["proposal_id"], author="capture")
