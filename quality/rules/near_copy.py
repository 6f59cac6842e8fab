import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from ..notes.budget import estimate_tokens
from ..notes.hosts import reaches_all_who_get
from ..notes.wordings import exact
from . import AgentNotes, Finding, Line, counted, excerpt, removable, removals, rule

_ALIKE_FROM, _FEWEST_TOKENS, _PIECES_LOOKED_UP, _MOST_HOLDERS, _PAIRS_SHOWN = 0.6, 9, 16, 40, 2
_NOT_A_LETTER = re.compile(r"[\s!-/:-@\[-`{-~。、，：；（）「」—–]+")
_FIGURE = re.compile(r"https?://[^\s)>]+|`[^`]+`|[\w-]+\.md\b|\d+(?:\.\d+)*|(?<![\w-])[A-Z][+#-]*(?![\w'’])")


@rule("duplicate", "lead", weight=4, action="merge", fix="review")
def near_copy(memory: AgentNotes) -> Iterator[Finding]:
    """Two lines of the prompt say the same thing in nearly the same letters, which costs tokens in every turn.

    Lines are compared by their runs of three characters, so it works in any script. Lines with different figures or
    names in code, dated entries and neighbours in a series are passed over.
    All the copies between two sections are one finding. The fix takes out
    only exact copies.
    """
    lines = [line for line in memory.standing_lines() if line.note.role == "prompt" and _is_statement(line)]
    found: dict[object, list[tuple[Line, Line]]] = defaultdict(list)
    for first, copy in _alike(lines):
        if first.note.hosts & copy.note.hosts and _may_be_the_same(first, copy):
            found[first.section, copy.section].append((first, copy))
    for pairs in found.values():
        first, copy = pairs[0]
        spare = {two: one for one, two in pairs if exact(one) == exact(two) and reaches_all_who_get(one.note, two.note)}
        shown = (f"{line.place}: {excerpt(line.text, 200)}" for pair in pairs[:_PAIRS_SHOWN] for line in pair)
        more = [f"And {counted(len(pairs) - _PAIRS_SHOWN, 'more pair')}."] if len(pairs) > _PAIRS_SHOWN else []
        yield Finding(
            cause=f"Lines of {copy.note.path} that say again what the prompt already holds",
            evidence="\n".join([*shown, *more]),
            suggested_fix="Keep one line that has the details of both. If they disagree, keep the right one.",
            lines=[two for _, two in pairs],
            others=[one for one, _ in pairs],
            edits=removals(removable(spare), spare),
            details={"is_exact": False, "merged_text": first.text, "sources": [first.place, copy.place]},
            exposure=min(sum(estimate_tokens(two.text) for _, two in pairs) / 25, 9) ** 0.5,
        )


def _is_statement(line: Line) -> bool:
    is_said = line.shape in ("item", "text") and line.is_prose and not line.text.endswith((":", "："))
    is_said = is_said and not (line.marked_block or line.is_dated_entry)
    return (
        is_said and not (line.is_marked_outdated or line.is_numbered) and estimate_tokens(line.text) >= _FEWEST_TOKENS
    )


def _letters(line: Line) -> str:
    return _NOT_A_LETTER.sub("", line.text.casefold())


def _alike(lines: Sequence[Line]) -> Iterator[tuple[Line, Line]]:
    """Yield each line after the earlier one that is most like it. Only its rarest runs are looked up."""
    pieces = {line: {text[at : at + 3] for at in range(len(text) - 2)} for line in lines for text in [_letters(line)]}
    counts = Counter(piece for own in pieces.values() for piece in own)
    holders: dict[str, list[Line]] = defaultdict(list)
    for line, own in pieces.items():
        shared = sorted((counts[piece], piece) for piece in own if counts[piece] > 1)
        if len(shared) < _ALIKE_FROM * len(own):
            continue
        near = Counter(other for _, piece in shared[:_PIECES_LOOKED_UP] for other in holders[piece][:_MOST_HOLDERS])
        shares = {other: len(own & pieces[other]) / len(own | pieces[other]) for other, _ in near.most_common(4)}
        if shares and shares[best := max(shares, key=shares.__getitem__)] >= _ALIKE_FROM:
            yield best, line
            continue
        for _, piece in shared:
            holders[piece].append(line)


def _may_be_the_same(first: Line, copy: Line) -> bool:
    figures = [set(_FIGURE.findall(line.text)) for line in (first, copy)]
    if figures[0] - figures[1] and figures[1] - figures[0]:
        return False
    fields = [line.key_and_value for line in (first, copy)]
    is_same_field = fields[0] and fields[1] and fields[0][0] == fields[1][0]
    # The same field under two headings of one rank is about two things.
    are_records = first.section.above is copy.section.above and first.context()[:1] != copy.context()[:1]
    if is_same_field and are_records and fields[0] and len(fields[0][0].split()) <= 2 and len(first.text) < 120:
        return False
    if first.section is not copy.section:
        return True
    short, long = sorted((_letters(first), _letters(copy)), key=len)
    return short != long and short in long
