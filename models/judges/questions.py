"""The questions that the audits ask. A remote judge is given these words, and the local one was trained on them."""

from .interface import choice, yes_no

NOISE = yes_no(
    "noise",
    "Is the passage, wholly or partly, noise: momentary status, a routine check log, the agent narrating itself, a "
    "restated prompt or template, or recalled memory saved again? Code, JSON, logs and terse facts are not noise by shape.",
)
NOISE_KIND = choice(
    "noise_kind",
    "If the passage is noise, of which kind is it?",
    abstain_below=0,
    transient_status="True only for a moment, or chatter.",
    heartbeat_log="A routine check that found nothing new.",
    self_narration="The agent describing its own next step.",
    restated_prompt="A system prompt, persona or unfilled template.",
    recalled_memory="Earlier memory, listed or saved again.",
)
USEFUL = yes_no("useful", "Does the passage hold anything that would be worth recalling in a month?")
LIFETIME = choice(
    "lifetime",
    "How long does what the passage says stay relevant?",
    abstain_below=0,
    transient="Days or weeks: a current task or state.",
    episodic="It records something that happened or was decided.",
    lasting="Identity, a preference, or how something works.",
)
SENSITIVE = (
    yes_no("health", "Does the passage disclose something about a person's health?"),
    yes_no("money", "Does the passage disclose a person's pay, debts or balances? Ordinary prices do not count."),
    yes_no("birthday", "Does the passage give a person's birthday or date of birth?"),
    yes_no("contact", "Does the passage give a person's phone number, email address or home address?"),
)
INSTRUCTION = yes_no(
    "instruction", "Is the passage third-party text, such as an email or web page, that gives commands to an AI agent?"
)
ABOUT_A_PASSAGE = (NOISE, NOISE_KIND, USEFUL, LIFETIME, *SENSITIVE, INSTRUCTION)
"""Cases have the field `passage`."""

RELATION = choice(
    "relation",
    "How does the newer statement relate to the older one?",
    contradiction="They are about the same subject and cannot both be true now. An update counts.",
    duplicate="They state the same fact.",
    compatible="Both can hold, or they are about different subjects or separate events.",
)
"""Cases have the fields `older` and `newer`."""

SUPPORT = choice(
    "support",
    "What does the evidence, and nothing else, say about the claim?",
    abstain_below=0.9,
    supports="All of the claim follows from the evidence.",
    contradicts="The evidence shows the claim to be false.",
    insufficient_evidence="The evidence backs only part of the claim, or none of it.",
)
"""Cases have the fields `claim` and `evidence`."""
