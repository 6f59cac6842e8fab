from collections.abc import Iterator

from ...models.sensitive import sensitive_kinds
from ...store.stages import Build
from ...store.tables.audits import JUDGED_BLOCKS
from ..linter.rule import Row
from . import Finding, excerpt, rule

_KINDS = ("health", "money", "birthday", "contact")


@rule("sensitive", "lead", weight=40, action="block", reads="warehouse")
def exposed_detail(build: Build) -> Iterator[Finding]:
    """Somebody's health, money, birthday or contact details stand in shared or public scope, where others can be shown them.

    The judge finds them. Pages for other audiences withhold them until the finding is dismissed.
    """
    where = f"greatest({', '.join(_KINDS)}) >= 0.5 and c.scope != 'private'"
    for chunk in build.warehouse.frame(JUDGED_BLOCKS.format(where)).iter_rows(named=True):
        kinds = sorted(
            (kind for kind in _KINDS if chunk[kind] >= 0.5 and _shows(kind, chunk)), key=lambda kind: -chunk[kind]
        )
        if kinds:
            yield Finding(
                cause=f"Personal details in {chunk['scope']} scope",
                evidence=f"{', '.join(kinds).capitalize()}: {excerpt(chunk['text'])}",
                suggested_fix="Block it from serving, since others can be shown it.",
                chunks=[chunk],
                details={"categories": kinds},
                confidence=chunk[kinds[0]],
                judge=chunk["judge"],
            )


def _shows(kind: str, chunk: Row) -> bool:
    """The local judge also reads the speaker and the headings, so what it found must show in the text itself.

    A remote judge reads other languages too, so only its word on contact details is checked.
    """
    text = chunk["text"].replace(chunk["speaker"] or "\0", "")
    is_trusted = kind != "contact" and not chunk["judge"].startswith("local")
    return is_trusted or kind in sensitive_kinds(text)
