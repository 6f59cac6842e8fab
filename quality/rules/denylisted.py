import re
from collections.abc import Iterator

from ...store.access import literal
from ...store.stages import Build
from ...store.warehouse.packs import ACCEPTED_BLOCKS
from . import Finding, excerpt, rule


@rule("denylist", "sure", weight=25, action="repair", reads="warehouse")
def denylisted(build: Build) -> Iterator[Finding]:
    """A note or a message holds a retired string of `audit.denylist`, in any letter case."""
    for retired in dict.fromkeys(build.settings.audit.denylist):
        words = retired.split() or [retired]
        pattern = re.compile(r"\s+".join(map(re.escape, words)), re.IGNORECASE)
        query = f"from {ACCEPTED_BLOCKS} where contains(lower(context || ' ' || text), lower({literal(words[0])})) order by path, position"
        for chunk in build.warehouse.frame(query).iter_rows(named=True):
            text = chunk["text"] if pattern.search(chunk["text"]) else f"{chunk['context']}: {chunk['text']}"
            if match := pattern.search(text):
                yield Finding(
                    cause=f"The retired string {excerpt(retired, 60)}",
                    evidence=excerpt(text[max(0, match.start() - 100) :]),
                    suggested_fix="Replace or remove the string.",
                    chunks=[chunk],
                    about=retired,
                )
