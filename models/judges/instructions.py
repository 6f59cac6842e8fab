"""Find the sentences in which a person sets a lasting rule, and those in which the agent says that it saved something."""

import re
from dataclasses import dataclass
from typing import Literal

from ..words import content_words, sentences

_MEMORY = (
    r"(?:(?:CLAUDE|AGENTS|MEMORY|USER|SOUL|TOOLS|GEMINI)(?:\.local)?\.md|(?:your|long[- ]term|project) (?:own )?memory"
    r"|(?:to|in|into) memory(?=\W*$| (?:that|so|please|for)\b)|your (?:[\w-]+ )?(?:instructions|notes|rules|skill)"
    r"|memory (?:file|bank))"
)
_OPENING = r"(?:^|[,;:–—-] |\b(?:and|but|so|also|please|just|ok|okay|oh|btw|hey),? )"
# After a condition, "always" is more often about what a program is to do.
_START = r"(?:^(?:(?:and|but|so|also|no|oh|ok|okay|btw|hey)\W+)*|[;:–—] |\bplease,? )"
_ASKS_TO_REMEMBER = re.compile(
    rf"{_OPENING}(?:(?:can|could|will) you (?:please )?)?"
    r"(?:remember(?::|,| that\b| this\b| (?:i|i'm|my|we|our|to always|to never|not to|for)\b)|make a (?:mental )?note"
    r"|keep in mind,?(?: that)? (?:i|i'm|my)\b|(?:note|write|jot) (?:this|that|it) down"
    r"|(?:don't|do not|never) forget (?:that|this|i|my|we|our)\b|for future reference\b)"
    r"|\bso (?:that )?you (?:remember|(?:don't|do not|won't)(?: just)? forget)|\b(?:want|need) you to remember"
    r"|\b(?:lembre-se|recuerda que|merk dir|souviens-toi|retiens)\b|记住|記住|覚えて(?:おいて|て)",
    re.IGNORECASE,
)
_ASKS_TO_WRITE = re.compile(
    rf"(?<!\bI )\b(?:add|update|put|write|save|store|note|record|document|mention|ma[dk]e clear)\b[^.?!]{{0,80}}?{_MEMORY}"
    rf"|{_MEMORY}[^.?!]{{0,30}}\b(?:updates|should (?:say|mention))\b|\badd (?:a|the|this) (?:rule|reminder) (?:that|so|for you)",
    re.IGNORECASE,
)
_FROM_NOW_ON = re.compile(
    r"\b(?:from now on|from here on|going forward|moving forward|henceforth|as a (?:general )?rule|new rule:|rule of thumb"
    r"|(?:in (?:the )?future|next time),? (?:please|you|can you|could you|let's|just|always|don't|do not|make sure|ask|use)"
    r"|(?:every time|each time|whenever|any ?time) (?:you|i (?:ask|say|send))\b.{3,80}(?:,|\b(?:please|make sure|should|always)\b)"
    r"|(?:ensure|make sure)\b.{3,50}\b(?:every time|each time)"
    r"|a partir de agora|de ahora en adelante|ab (?:jetzt|sofort)|désormais|à partir de maintenant|d'ora in poi)"
    r"|以后(?:都|不要|请)|从现在|今後は",
    re.IGNORECASE,
)
_RULE = re.compile(
    rf"{_START}(?:always|never|(?:don't|do not) ever) (?!mind|been|seen|had|was|heard|good|nice|the\b|a\b)"
    r"(?!\w+(?:[^e]ed|[^r]ing|[^s]s)\b)\w"
    r"|\b(?:you|we|the team) (?:should|must|need to|have to|are to) (?:\w+ )?(?:always|never)\b"
    r"|\byou (?:should|must|need to) .{3,60}\b(?:even (?:if|when)|every time|by default|in general)\b"
    r"|\bmake sure (?:to |you |that you |we )(?:always|never)|\bi (?:always|generally|usually|never) (?:want|prefer|like)\b"
    rf"|{_START}(?:don't|do not|never|stop) (?:\w+ ){{1,8}}(?:any ?more|ever again)\b|(?<!'m )(?<!\bam )\bnever (?:\w+ ){{1,6}}again\b"
    rf"|{_OPENING}(?:call me|address me as) (?!back|when|if|at|on|in|later|tomorrow)\w"
    r"|^when(?:ever)? (?:\w+ing|you)\b[^,?]{3,80}, (?:please |always |never |(?:we|you) (?:should|must) )",
    re.IGNORECASE,
)
# "I prefer the second" chooses between what was just offered.
_PREFERENCE = re.compile(
    r"(?:^(?:i )?|[,;] i )prefer (?!the\b|this\b|that\b|it\b|option|\d|[a-d]\b|to\b|if\b)\w.{5,}", re.IGNORECASE
)
_LEAD_IN = re.compile(
    r"^(?:\W*(?:and|but|so|also|please|ok|okay|oh|btw|hey|no|yes|yeah|from now on|from here on|going forward|in (?:the )?future"
    r"|for future reference|(?:can you |could you )?(?:remember|keep in mind|(?:don't|do not) forget|make a note)"
    r"(?: that| this| to)?)\b)+\W*",
    re.IGNORECASE,
)
_POINTS_ELSEWHERE = re.compile(
    r"(?i)\b(?:this|that|these|those|it|them)\b(?:\W*$| (?:again|way|any ?more|down|to|in)\b)"
    r"|^(?:this|that|it)\b"
)
_PASTED = re.compile(r"```.*?(?:```|\Z)|\"\"\".*?\"\"\"|^(?:>|\s{4}|\t|[+⏺❯]).*?$", re.DOTALL | re.MULTILINE)
_SAVED = re.compile(
    rf"(?:^|\bI(?:'ve| have)? (?:just |now |also )?|[,—–-] )(?:saved|added|written|wrote|recorded|stored|noted|logged|updated|put)\b"
    rf"[^.?!\n]{{0,60}}?(?:{_MEMORY}|\b(?:my|to|in) (?:long-term )?(?:memory|notes)\b(?! (?:cache|usage|map|buffer)))",
    re.IGNORECASE,
)
_ACKNOWLEDGED = re.compile(
    r"(?i)^\W*(?:\w+[,.!] )?(?:noted|saved|remembered)\b|\bI(?:'ll| will) (?:remember|keep (?:that|this|it) in mind)|\bmade a note\b"
)
_MAY_INSTRUCT = re.compile(
    r"(?i)rememb|in mind|note|jot|write|forget|future|\.md|memory|instructions|skill|rule|remind|now on|here on|forward|hencef|time"
    r"|always|ever\b|more|call me|address me|prefer|when|generally|usually|you (?:should|must|need)"
    r"|partir|ahora|ab |sormais|ora in|lembre|recuerda|merk|iens|[\u3040-\u9fff]"
)
_LONGEST_MESSAGE, _LONGEST_SENTENCE = 4000, 400


@dataclass(frozen=True)
class Instruction:
    text: str
    kind: Literal["remember", "write_down", "rule", "preference"]

    @property
    def statement(self) -> str | None:
        """Return it as a line for a note, or None if it cannot be understood without its conversation."""
        said = _LEAD_IN.sub("", " ".join(one for one in sentences(self.text) if _LEAD_IN.sub("", one))).rstrip(" .!")
        if self.kind == "write_down" or said.endswith("?") or _POINTS_ELSEWHERE.search(said):
            return None
        return f"{said[0].upper()}{said[1:]}." if len(content_words(said)) >= 2 else None


def instructions_in(message: str) -> list[Instruction]:
    """In a long message, such as a brief or a pasted log, only the ends are the person's own asides."""
    if not _MAY_INSTRUCT.search(message):
        return []
    own = _PASTED.sub("", message.replace("’", "'"))
    own = own if len(own) <= _LONGEST_MESSAGE else f"{own[:1000]}\n{own[-1000:]}"
    said = [re.sub(r"^\W*(?:\d+[.)] )?|\*", "", sentence) for sentence in sentences(own)]
    found = []
    for previous, sentence, following in zip(["", *said], said, [*said[1:], ""], strict=False):
        if len(sentence) <= _LONGEST_SENTENCE and (kind := _kind(sentence)):
            # "Remember this:" says nothing without what comes next, nor "Remember that." without what came before.
            is_a_fragment = len(content_words(_LEAD_IN.sub("", sentence))) < 2
            parts = (
                (sentence, following)
                if sentence.endswith(":")
                else (previous or following, sentence)
                if is_a_fragment
                else (sentence,)
            )
            if not (found and found[-1].text == previous and is_a_fragment):
                found.append(Instruction(" ".join(filter(None, parts)), kind))
    return found


def _kind(sentence: str) -> Literal["remember", "write_down", "rule", "preference"] | None:
    unquoted = re.sub(r'"[^"]{12,}"', '""', sentence)
    is_question = unquoted.endswith("?") and not re.search(
        r"(?i)\b(?:can|could|will|would) (?:you|we)\b|should", unquoted
    )
    if _ASKS_TO_WRITE.search(unquoted) and not re.match(r"(?i)(?:did|have|why|what)\b", unquoted):
        return "write_down"
    if is_question:
        return None
    if _ASKS_TO_REMEMBER.search(unquoted):
        return "remember"
    if _FROM_NOW_ON.search(unquoted) or _RULE.search(unquoted):
        return "rule"
    return "preference" if _PREFERENCE.search(unquoted) else None


def claimed_save(reply: str) -> str | None:
    """Return the sentence in which the agent says that it has written something to its memory."""
    said = sentences(_PASTED.sub("", reply[:_LONGEST_MESSAGE].replace("’", "'").replace("`", "").replace("*", "")))
    is_earlier = re.compile(r"(?i)\b(?:earlier|already|yesterday|last|previously|ago|not|if)\b|n't\b|\?")
    return next((one for one in said if _SAVED.search(one) and not is_earlier.search(one)), None)


def promises_to_remember(reply: str) -> bool:
    return bool(claimed_save(reply) or _ACKNOWLEDGED.search(reply[:600].replace("’", "'")))
