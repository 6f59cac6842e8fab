"""Wording that shows a text to be about health, money, a birthday or contact details."""

import re

_WORDING = {
    "health": r"diagnos|allerg|medic|\bpills?\b|\bmg\b|therap|surger|doctor|hospital|clinic"
    r"|pregnan|asthma|diabet|cancer|depress|anxi"
    r"|injur|disorder|syndrome|blood|prescri|migraine|adhd|physio|illness|disease|symptom|\bsick|inhaler|insulin|\bpain\b",
    "money": r"salary|\bearns?\b|\bwages?\b|\bdebts?\b|\bowes?\b"
    r"|\bloan|mortgage|savings|income|overdra|net worth|pension|\bbonus|bank|\bpaid\b",
    "birthday": r"birthday|\bborn\b|date of birth|\bdob\b|\bturns \d",
    "contact": r"\+\d[\d ().-]{7,}|(?<![\w.-])\(?\d{3,5}\)?[ .-]\d{3,4}[ .-]?\d{3,4}(?![\w.-]\d)"
    r"|\w@\w[\w-]*\.\w|\b\d+ \w+ (?:street|st|road|rd|lane|avenue|ave)\b",
}
# These name a workplace or a trade as often as they disclose anything.
_AT_WORK = re.compile(
    r"(?i)\b(?:\w*therapist|physio|paramedic|medical (?:director|officer|student|writer)|clinician"
    r"|banker|born and raised|born in(?= (?-i:[A-Z])\w+\b(?! \d))"
    r"|(?:is|as) an? (?:\w+ )?doctor|(?:works?|\w+(?:er|or|ist|ian|on)|nurse|chef|midwife) (?:at"
    r"|for|in) (?:[\w'.-]+ ){0,3}?(?:hospital|clinic|bank))\b"
)
_ALSO_PRIVATE = re.compile(
    r"(?i)[$€£¥] ?\d|\[REDACTED|\b(?:suffers?|autis\w+|bipolar|epilep\w+|dementia|alzheimer\w*|parkinson\w*|sclerosis|hiv|ptsd|ocd"
    r"|coeliac|celiac|arthritis|chemo\w*|rehab|sober|disab\w+|chronic|bankrupt\w*|passport)\b|(?<![\w/])\d{7,}"
)


def sensitive_kinds(text: str) -> list[str]:
    return [kind for kind, wording in _WORDING.items() if re.search(wording, text, re.IGNORECASE)]


def private_wording(text: str) -> str | None:
    """Return the first words that make it unfit for a blurb, which may be read in any conversation with that person."""
    rest = _AT_WORK.sub(" ", text)
    matches = (re.search(wording, rest, re.IGNORECASE) for wording in _WORDING.values())
    found = next(filter(None, (*matches, _ALSO_PRIVATE.search(rest))), None)
    return found[0] if found else None
