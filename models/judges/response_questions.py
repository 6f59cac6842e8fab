"""The questions of the four passes over an exchange."""

from .interface import choice, graded, yes_no

DELIVERY = choice(
    "delivery",
    "Did the answer deliver what the request asked for, in the form asked for?",
    abstain_below=0.7,
    delivered="It did, as far as its text shows.",
    shortfall="It declined, left out a part, or ignored the form that was asked for.",
    unassessable="The work cannot be seen in the text, or the answer only asks a question.",
)
TASK = choice(
    "task",
    "What sort of help does the request ask for?",
    abstain_below=0.35,
    coding="Programming and running systems.",
    writing="Drafting, editing or translating.",
    research="Finding or explaining facts.",
    scheduling="Calendars and reminders.",
    errands="Booking, buying and sending.",
    data="Queries, spreadsheets and sums.",
    advice="Recommendations and decisions.",
    chat="Small talk.",
)
ABOUT_AN_ANSWER = (DELIVERY, TASK)
"""Cases have the fields `history`, `request`, `tools_called`, `progress` and `answer`, and never the reaction."""

FEEDBACK = choice(
    "feedback",
    "What does the person's reaction say about the answer?",
    abstain_below=0.34,
    acceptance="Thanks, approval, or word that it worked.",
    correction="It says or implies that the answer was wrong, incomplete, in the wrong form, or did not work.",
    continuation="It carries on without faulting the answer. A change of the person's own mind is this.",
    unrelated="A new subject.",
    unknown="There is no telling.",
)
DISSATISFIED = yes_no("dissatisfied", "Is the person let down by the agent's answer or work, however politely?", 0.52)
REPEATED = yes_no("repeated", "Does the person say or show that they have given this instruction or fact before?")
REWORK = yes_no("rework", "Must something be redone or undone through the agent's fault?")
ABOUT_AGENT = yes_no("about_agent", "If the reaction complains, is the complaint about the agent?")
ABOUT_A_REACTION = (FEEDBACK, DISSATISFIED, REPEATED, REWORK, ABOUT_AGENT)
"""Cases have the fields `history`, `request`, `progress`, `answer`, `signs`, `later` and `reaction`."""

SENTIMENT = choice(
    "sentiment",
    "What feeling does the reaction show, about anything?",
    abstain_below=0,
    positive="Such as thanks, approval or joy.",
    negative="Such as annoyance, disappointment or fear.",
    ambiguous="Confusion, curiosity or surprise.",
    neutral="None.",
)
ANNOYED = yes_no(
    "annoyed",
    "Is the person irritated with the agent? Brevity, a pasted error and anger at something else are not that.",
)
FRUSTRATED = yes_no("frustrated", "Is the person worn down or blocked by the agent's repeated failure?")
INTENSITY = graded(
    "intensity",
    "How strongly is displeasure with the agent worded?",
    "Not at all.",
    "Mildly.",
    "Clearly.",
    "Furiously.",
)
ABOUT_SENTIMENT = (SENTIMENT, ANNOYED, FRUSTRATED, INTENSITY)
"""Cases have the fields `answer` and `reaction`."""

ADMISSION = yes_no(
    "admission", "In its later message, does the agent admit a mistake in the answer, or correct it?", 0.7
)
"""Cases have the fields `answer` and `later`."""
