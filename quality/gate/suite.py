"""Validate passages with Great Expectations. Only this module imports it, which takes seconds."""

import pkgutil
import re
import sys
from collections.abc import Mapping, Sequence
from math import isfinite
from numbers import Real
from pathlib import Path
from typing import Any

import polars as pl

from ...store.errors import UsageError, require_choice
from .rules import RULES, BrokenGateError
from .user_expectations import UserExpectation

# jsonschema would spend over a second compiling a grammar for IRIs, which nothing here validates.
_is_masked = sys.modules.setdefault("rfc3987_syntax", None) is None  # pyright: ignore[reportArgumentType]
try:
    import great_expectations as gx
    from great_expectations import expectations
    from great_expectations.core import RunIdentifier
    from great_expectations.data_context.types.base import ProgressBarsConfig
    from great_expectations.expectations.expectation import Expectation
    from great_expectations.util import camel_to_snake
finally:
    if _is_masked:
        del sys.modules["rfc3987_syntax"]

# Data Docs load their scripts and styles from the web. Without them the pages need a plain style of their own.
_FROM_THE_WEB = re.compile(
    r"""<script[^>]*\bsrc=["']https?:[^>]*>\s*</script>|<(?:link|img)[^>]*["']https?://[^>]*>|url\(["']?https?:[^)]*\)"""
)
_STYLE = """<style>body { font: 15px system-ui; margin: 2em } td, th { padding: .3em .8em; text-align: left }
table { border-collapse: collapse } tr { border-bottom: 1px solid #ddd } .modal, button { display: none }</style>"""


def _built(code: str, kind: str, arguments: Mapping[str, Any]) -> Any:
    names = {camel_to_snake(name): name for name in dir(expectations) if name.startswith("Expect")}
    if ":" not in kind:
        require_choice(f"type in [{code}]", kind, names)
    try:
        build = pkgutil.resolve_name(kind) if ":" in kind else getattr(expectations, names[kind])
        if not (isinstance(build, type) and issubclass(build, Expectation)):
            raise TypeError(f"{kind} is no expectation")
        return build(**arguments, meta={"code": code})
    except (ValueError, TypeError, ImportError, AttributeError) as error:
        raise UsageError(f"The expectation [{code}] is not valid: {' '.join(str(error).split())}") from None


def _batches(name: str) -> tuple[Any, Any]:
    """Return a context that writes nothing, and what makes batches of frames in it."""
    context: Any = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("memlens").add_dataframe_asset(name)
    return context, asset.add_batch_definition_whole_dataframe("chunks")


def outcome_on_table(own: UserExpectation, rows: pl.DataFrame) -> str | None:
    """None if the table meets it. Otherwise what was observed, where that is a number."""
    frame = rows.to_pandas().astype({name: object for name in rows.columns if rows[name].dtype == pl.String})
    batch = _batches(own.table)[1].get_batch({"dataframe": frame})
    outcome = batch.validate(_built(own.code, own.type, own.arguments))
    if outcome.success:
        return None
    if not outcome.result:
        raise UsageError(f"The expectation [{own.code}] could not be evaluated on {own.table}. Check its columns.")
    if "unexpected_count" in outcome.result:
        return f"Rows at fault: {outcome.result['unexpected_count']:,}."
    observed = outcome.result.get("observed_value")
    return f"It observed {observed:,g}." if isinstance(observed, Real) else ""


class Suite:
    def __init__(self, own: Sequence[UserExpectation] = ()) -> None:
        self._context, self._batches = _batches("candidate_chunks")
        self._own_columns = sorted({expectation.arguments["column"] for expectation in own})
        self._suite = gx.ExpectationSuite("gate")
        for rule in RULES:
            self._add(
                rule.code,
                "expect_column_values_to_be_between",
                column=rule.code,
                min_value=rule.at_least or None,
                max_value=rule.at_most if isfinite(rule.at_most) else None,
                description=f"No chunk is {rule.code}: {rule.meaning}",
            )
        for expectation in own:
            self._add(expectation.code, expectation.type, **expectation.arguments)

    def _add(self, code: str, kind: str, **arguments: Any) -> None:
        self._suite.expectations.append(_built(code, kind, arguments))

    def write_data_docs(self, passages: pl.DataFrame, folder: Path) -> dict[str, int]:
        """Returns the count of chunks that break each expectation. The pages hold counts, and no chunk's text."""
        site = {
            "class_name": "SiteBuilder",
            "show_how_to_buttons": False,
            "store_backend": {"class_name": "TupleFilesystemStoreBackend", "base_directory": str(folder)},
            "site_index_builder": {"class_name": "DefaultSiteIndexBuilder"},
        }
        self._context.add_data_docs_site("memlens", site)
        definition = gx.ValidationDefinition(
            name="gate", data=self._batches, suite=self._context.suites.add(self._suite)
        )
        outcome = self._context.validation_definitions.add(definition).run(
            batch_parameters={"dataframe": self._measured(passages)},
            result_format={"result_format": "BASIC", "partial_unexpected_count": 0},
            run_id=RunIdentifier("latest"),
        )
        self._context.build_data_docs(["memlens"])
        for page in folder.rglob("*.html"):
            page.write_text(
                _FROM_THE_WEB.sub("", page.read_text("utf-8")).replace("</head>", f"{_STYLE}</head>"), "utf-8"
            )
        return {r.expectation_config.meta["code"]: r.result.get("unexpected_count", 0) for r in outcome.results}

    def _measured(self, passages: pl.DataFrame) -> Any:
        rows = passages.select("text", "machine_reason").rows()
        measures = pl.DataFrame(
            pl.Series(rule.code, [float(rule.measure(*row)) for row in rows], pl.Float64) for rule in RULES
        )
        frame = measures.hstack(passages.select(self._own_columns).get_columns()).to_pandas()
        # As objects, so that a user's regex means what it does in Python and not what it does in Arrow.
        return frame.astype({name: object for name in self._own_columns if passages[name].dtype == pl.String})

    def reasons(self, passages: pl.DataFrame) -> list[list[str]]:
        """For each passage, the code of every expectation it breaks. Raises BrokenGateError."""
        batch = self._batches.get_batch({"dataframe": self._measured(passages)})
        found: list[list[str]] = [[] for _ in range(len(passages))]
        for result in batch.validate(self._suite, result_format="COMPLETE").results:
            code = result.expectation_config.meta["code"]
            # An expectation that could not run reports failure with no rows, which must not read as "all good".
            rows = result.result.get("unexpected_index_list")
            if rows is None or len(rows) != result.result["unexpected_count"]:
                raise BrokenGateError(f"the rule {code} could not be evaluated")
            for row in rows:
                found[row].append(code)
        return [sorted(codes) for codes in found]
