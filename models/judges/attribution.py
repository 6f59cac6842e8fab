"""The sentences of a passage that could tell of a person, with the names masked so that a model can judge whom each is about."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from ..words import sentences

_NAME = re.compile(r"(?<![\w'])[^\W\d_a-z][^\W\d_]+(?:[ -][^\W\d_a-z][^\W\d_]+)*")
_FIRST_PERSON = re.compile(r"(?i)\b(?:i|me|my|we|our)\b")
_CARRIES_ON = re.compile(r"(?i)\W*(?:he|she|his|her)\b")
_LEADING_WORDS = 4
PERSON, NAMESAKE = "Alex", "Morgan"
"""What the model reads in place of the person's names, and of a name that only shares a part with them."""


@dataclass(frozen=True)
class Setting:
    names: Sequence[str]
    """The person's full name, then their other names."""
    speaker: Literal["person", "other", "agent"]
    """A note is in the agent's voice."""
    addressee: Literal["person", "other", "agent"] = "other"
    agent_name: str = ""
    heading: str = ""

    @cached_property
    def _words(self) -> set[str]:
        return {word for name in self.names for word in re.split("[ -]", name.casefold())}

    def masked(self, text: str) -> str:
        def mask(match: re.Match[str]) -> str:
            words = re.split("([ -])", match[0])
            own = [at for at, word in enumerate(words) if word.casefold() in self._words]
            if not own:
                return match[0]
            # A word before a first name may only open the sentence, as in "Ask Ana".
            has_a_surname = any(" " in name for name in self.names)
            is_first_name = any(name.casefold().startswith(words[own[0]].casefold()) for name in self.names)
            is_another = (has_a_surname and own[-1] < len(words) - 1) or (own[0] > 0 and not is_first_name)
            return NAMESAKE if is_another else "".join([*words[: own[0]], PERSON, *words[own[-1] + 1 :]])

        return _NAME.sub(mask, text.replace(PERSON, "Sam") if PERSON.casefold() not in self._words else text)


@dataclass(frozen=True)
class Excerpt:
    text: str
    """One sentence, word for word."""
    masked: str
    """It, after the sentence before it if it needs that."""
    voice: str
    """Whose words they are, and how the person comes into them."""

    @property
    def is_led_by_them(self) -> bool:
        """Whether it is their own, or names them in its first words. Further on they are seldom its subject."""
        return self.voice.startswith("own") or PERSON in " ".join(self.masked.split()[:_LEADING_WORDS])


def excerpts_about(text: str, setting: Setting) -> Iterator[Excerpt]:
    is_under_their_name, previous = PERSON in setting.masked(setting.heading), ""
    for sentence in sentences(text):
        masked = setting.masked(sentence.replace("’", "'"))
        carries_on = PERSON in previous and bool(_CARRIES_ON.match(masked))
        if PERSON in masked or carries_on or is_under_their_name or setting.speaker == "person":
            is_headed = is_under_their_name and PERSON not in masked
            voice = "own" if setting.speaker == "person" or is_headed else "reported"
            needs_context = carries_on or (voice == "own" and previous.endswith(":"))
            yield Excerpt(
                sentence,
                f"{previous} {masked}" if needs_context else masked,
                voice + "_i" * bool(_FIRST_PERSON.search(masked)),
            )
        previous = masked
