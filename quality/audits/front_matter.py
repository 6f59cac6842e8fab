"""Front matter that is stacked or invalid."""

from collections.abc import Iterator

from ...store.hashing import digest
from ...store.stages import Build
from .finding import Finding, at_lines


def find_bad_front_matter(build: Build) -> Iterator[Finding]:
    query = """select d.*, reason, detail from documents d join sources using (source_id)
        where reason in ('double_front_matter', 'bad_front_matter') order by d.path"""
    for document in build.warehouse.frame(query).iter_rows(named=True):
        end = max(1, document["body_line"] - 1)
        yield Finding(
            kind="front_matter",
            rule=document["reason"],
            # What is not valid YAML is often a log's first entry between two rules, or is read by a more lenient tool.
            is_sure=document["reason"] == "double_front_matter",
            cause="Damaged front matter",
            action="repair",
            confidence=1,
            evidence=document["detail"],
            suggested_fix="Leave one valid YAML block at the top.",
            place=at_lines(document, 1, end),
            about=(document["path"], digest(document["text"].split("\n")[:end])),
        )
